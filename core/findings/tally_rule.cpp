#include "core/findings/tally_rule.h"

#include "core/findings/evidence/statistics.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {

void FlawTally::noteFlaw(BatchId batch, std::optional<std::uint64_t> sample, const RunSoFar& run) {
    if (flawed_++ == 0) {
        batch_ = batch;
        seen_ = run.state.now;
        if (const RecentBatches::Batch* known = run.recent.find(batch)) delivered_ = known->delivered;
    }
    if (sample && samples_.size() < Rule::maxListedSamples && std::ranges::count(samples_, *sample) == 0)
        samples_.push_back(*sample);
}

void FlawTally::addSample(bool isFlawed, BatchId batch, std::optional<std::uint64_t> sample, const RunSoFar& run) {
    ++judged_;
    if (isFlawed) noteFlaw(batch, sample, run);
}

void FlawTally::addRows(const std::vector<std::uint64_t>& flawedRows, std::uint64_t judgedRows, std::uint64_t rows,
                        BatchId batch, const RunSoFar& run) {
    judged_ += std::max<std::uint64_t>(judgedRows, flawedRows.size());
    const RecentBatches::Batch* known = flawedRows.empty() ? nullptr : run.recent.find(batch);
    // Packed rows belong to no one sample.
    const bool isBySlot = known && known->samples.size() == rows;
    for (const std::uint64_t row : flawedRows)
        noteFlaw(batch, isBySlot && row < rows ? std::optional(known->samples[row]) : std::nullopt, run);
}

void FlawTally::noteDelivery(const RunSoFar& run) {
    if (const Delivery* delivery = run.deliveries.now(); delivery && delivery->batch.start.batch == batch_)
        delivered_ = run.state.now;
}

double FlawTally::share() const {
    return shareOf(flawed_, judged_);
}

std::string FlawTally::ratio(std::string_view noun) const {
    return fmt::format("{} of {}", formatCount(flawed_), formatCount(judged_, noun));
}

Finding FlawTally::pointAt(Finding finding, const RunSoFar& run, LoaderId loader, const std::string& stage) const {
    const Moment unplaced{seen_.sequence, seen_.timeNs};
    if (!stage.empty() && stage != "Read") finding.sites.push_back(stageSite(run.catalog, loader, stage, unplaced));
    if (finding.sites.empty() || seen_.stack != StackId::None)
        finding.sites.push_back(stageSite(run.catalog, loader, "Read", seen_));
    if (stage.empty()) finding.sites.push_back(stageSite(run.catalog, loader, "Collate", unplaced));
    finding.samples = samples_;
    finding.batch = batch_;
    finding.at = delivered_.value_or(seen_);
    return finding;
}

}  // namespace loaderscope::inline findings
