#pragma once

#include "core/output/compare/run_profile.h"

namespace loaderscope::inline output {

struct FindingChange {
    enum class Fate { Came, Went, Stayed, Unjudged, PartlyJudged };

    /// "came", "went", "stayed", "not measured", "partly measured"
    std::string_view fateName() const;

    /// Where the second run lacks it, Unjudged if that could not have found it, and PartlyJudged if it may have missed
    /// it.
    Fate fate = Fate::Stayed;
    std::string kind;
    Severity severity = Severity::Note;
    std::string title;
    std::string place;
    std::string doubt;  ///< Why the run that lacks it may have had it all the same; else empty.
};

struct FigureChange {
    std::string name;
    std::optional<double> before;
    std::optional<double> after;
    bool isPartial = false;  ///< For one run at least, it is of only the stretches that the trace keeps in detail.

    /// With an asterisk if it is partial, which a caveat explains.
    std::string label() const { return isPartial ? name + " *" : name; }
};

struct FigureGroup {
    enum class Unit { Count, Nanoseconds, Bytes };

    /// "12 ms", or a dash.
    std::string text(std::optional<double> value) const;
    /// "+35%", "3.2×", "same"; empty unless both are known.
    static std::string changeText(const FigureChange& figure);

    std::string key;  ///< For JSON.
    std::string title;
    Unit unit = Unit::Count;
    std::vector<FigureChange> figures;
};

struct RunComparison {
    std::string before;
    std::string after;
    std::vector<FindingChange> findings;  ///< By fate.
    std::vector<FigureGroup> groups;      ///< Of sites and stages, those that changed most.
    std::vector<std::string> caveats;     ///< Whole sentences.
};

RunComparison compareRuns(const RunProfile& before, const RunProfile& after);

}  // namespace loaderscope::inline output
