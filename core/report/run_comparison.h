#pragma once

#include "core/report/run_profile.h"

namespace loaderscope {

struct FindingChange {
    enum class Fate { Came, Went, Stayed, Unjudged };

    /// "came", "went", "stayed", "not measured"
    std::string_view fateName() const;

    Fate fate = Fate::Stayed;  ///< Unjudged if the second run lacks it, but could not have found it.
    std::string kind;
    Severity severity = Severity::Note;
    std::string title;
    std::string place;
};

struct FigureChange {
    std::string name;
    std::optional<double> before;
    std::optional<double> after;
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
};

RunComparison compareRuns(const RunProfile& before, const RunProfile& after);

}  // namespace loaderscope
