#pragma once

#include "core/datasets/survey/histogram.h"
#include "core/datasets/survey/schema.h"

namespace loaderscope::inline datasets {

/// The running count behind one histogram. A sample's value is packed into one double, its cell.
class Chart {
public:
    enum class Kind { Ranges, NumberedClasses, NamedClasses };

    /// `unit` follows each number; "B" is scaled to KiB and so on.
    Chart(Measure measure, Kind kind, std::string unit = {});

    const Measure& measure() const { return measure_; }

    double cellOf(const Value& value);
    /// Absent where the cell could not hold the value exactly.
    std::optional<Value> recall(double cell) const;

    void add(double cell);
    void addMatch(double cell);
    void clearMatches() { tally_.clearMatches(); }

    /// Absent while there is nothing to compare.
    std::optional<Histogram> histogram(const Schema& schema, const std::vector<std::string>& classNames) const;

private:
    void addRanges(Histogram& histogram, const std::string& name) const;
    void addClasses(Histogram& histogram, const std::string& name, const std::vector<std::string>& classNames) const;
    std::string quantity(double value) const;
    std::string literal(double value) const;

    Measure measure_;
    Kind kind_;
    std::string unit_;
    Tally tally_;
    std::optional<bool> single_;
    bool cellsAreExact_ = true;
    std::vector<std::string> names_;
    std::map<std::string, std::size_t, std::less<>> namePositions_;
    bool namesLeftOut_ = false;
};

/// Chooses what to chart from the first samples: labels, the record's size, shapes, lengths, then other values.
class ChartPlanner {
public:
    void add(const SampleFacts& facts);
    const Schema& schema() const { return schema_; }
    std::vector<Chart> plan() const;

private:
    struct Texts {
        std::vector<std::string> distinct;
        bool allShort = true;
        bool allNumbers = true;
        bool allReadable = true;
    };

    Schema schema_;
    std::map<std::string, Texts> texts_;
};

}  // namespace loaderscope::inline datasets
