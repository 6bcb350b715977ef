#include "core/datasets/survey/scan.h"

#include <algorithm>

namespace loaderscope::inline datasets {
namespace {

/// The charts are chosen from this many readable samples, if the first ones hold them.
constexpr std::uint64_t samplesToPlanFrom = 32;
constexpr std::uint64_t mostProbedSamples = 10'000;

}  // namespace

void Scan::setFilter(std::string text) {
    found_.filter = std::move(text);
    parseFilter();
}

void Scan::parseFilter() {
    filter_.reset();
    found_.filterError.reset();
    found_.matches.reset();
    found_.filtered = 0;
    for (Chart& chart : charts_) chart.clearMatches();
    if (found_.filter.find_first_not_of(" \t\r\n") == std::string::npos) return;
    if (memory_) {
        auto parsed = Filter::parse(found_.filter, found_.scanned < probed_ ? planner_.schema() : found_.schema,
                                    dataset_.info().classes);
        if (!parsed) {
            found_.filterError = std::move(parsed.error());
            return;
        }
        filter_ = std::move(*parsed);
    }
    found_.matches.emplace();
}

bool Scan::probe() {
    const bool enough = planner_.schema().samples() == samplesToPlanFrom || probed_ == mostProbedSamples;
    if (!enough && probed_ < index_.samples) {
        planner_.add(SampleFacts::read(dataset_, probed_++));
        return true;
    }
    if (!enough && !index_.complete) return false;
    charts_ = planner_.plan();
    memory_.emplace(charts_.size(), mostRememberedBytes_);
    row_.resize(charts_.size());
    parseFilter();
    return true;
}

bool Scan::step() {
    if (!index_.complete && std::max(found_.scanned, probed_) >= index_.samples) index_ = dataset_.progress();
    if (!memory_) return probe();
    if (filter_ && found_.filtered < found_.scanned) {
        tryFilter(std::nullopt);
        return true;
    }
    if (found_.scanned == index_.samples) return false;
    SampleFacts facts = SampleFacts::read(dataset_, found_.scanned);
    const std::size_t fieldsBefore = found_.schema.fields().size();
    survey(facts);
    if (filter_)
        tryFilter(std::move(facts));
    else if (found_.filterError && found_.schema.fields().size() > fieldsBefore)
        parseFilter();
    return true;
}

void Scan::survey(const SampleFacts& facts) {
    ++found_.scanned;
    found_.schema.add(facts);
    if (facts.error && ++found_.damagedCount <= SurveyResult::mostDamagedListed) found_.damaged.push_back(*facts.error);
    for (std::size_t column = 0; column < charts_.size(); ++column) {
        row_[column] = charts_[column].cellOf(evaluate(charts_[column].measure(), facts));
        charts_[column].add(row_[column]);
    }
    memory_->append(row_);
}

void Scan::tryFilter(std::optional<SampleFacts> facts) {
    const std::uint64_t index = found_.filtered++;
    const bool hasRow = facts || memory_->recall(index, row_);
    const auto read = [&](const Measure& measure) {
        if (!facts) facts = SampleFacts::read(dataset_, index);
        return evaluate(measure, *facts);
    };
    const auto recallOrRead = [&](const Measure& measure) -> Value {
        if (measure.property == Property::Index) return Number{static_cast<long double>(index)};
        const auto chart = hasRow ? std::ranges::find(charts_, measure, &Chart::measure) : charts_.end();
        std::optional<Value> recalled =
            chart == charts_.end() ? std::nullopt : chart->recall(row_[chart - charts_.begin()]);
        return recalled ? std::move(*recalled) : read(measure);
    };
    if (!filter_->matches(std::ref(recallOrRead))) return;
    found_.matches->append(index);
    for (std::size_t column = 0; column < charts_.size(); ++column) {
        Chart& chart = charts_[column];
        chart.addMatch(hasRow ? row_[column] : chart.cellOf(read(chart.measure())));
    }
}

bool Scan::complete() const {
    return memory_ && index_.complete && found_.scanned == index_.samples &&
           (!filter_ || found_.filtered == found_.scanned);
}

SurveyResult Scan::result() const {
    SurveyResult result = found_;
    result.complete = complete();
    if (found_.scanned < probed_) result.schema = planner_.schema();
    for (const Chart& chart : charts_) {
        if (std::optional<Histogram> histogram = chart.histogram(result.schema, dataset_.info().classes))
            result.histograms.push_back(std::move(*histogram));
    }
    return result;
}

}  // namespace loaderscope::inline datasets
