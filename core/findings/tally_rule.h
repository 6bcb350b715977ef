#pragma once

#include "core/findings/rule.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {

/// How many of a loader's samples have one flaw, and the first batch that shows it.
class FlawTally {
public:
    /// For a sample that is being loaded.
    void addSample(bool isFlawed, BatchId batch, std::optional<std::uint64_t> sample, const RunSoFar& run);
    /// For a delivered batch, of whose `rows` it was possible to judge `judgedRows`.
    void addRows(const std::vector<std::uint64_t>& flawedRows, std::uint64_t judgedRows, std::uint64_t rows,
                 BatchId batch, const RunSoFar& run);
    /// Call it for each event.
    void noteDelivery(const RunSoFar& run);

    std::uint64_t judged() const { return judged_; }
    std::uint64_t flawed() const { return flawed_; }
    double share() const;
    /// "54 of 160 rows"
    std::string ratio(std::string_view noun) const;
    /// Points the finding at the samples and their first batch. It blames `stage`, where one is given, and the code
    /// that reads and collates.
    Finding pointAt(Finding finding, const RunSoFar& run, LoaderId loader, const std::string& stage = {}) const;

private:
    void noteFlaw(BatchId batch, std::optional<std::uint64_t> sample, const RunSoFar& run);

    std::uint64_t judged_ = 0;
    std::uint64_t flawed_ = 0;
    std::vector<std::uint64_t> samples_;
    BatchId batch_{};
    Moment seen_;
    std::optional<Moment> delivered_;
};

/// For a flaw that shows in a share of each loader's samples. `Tally` has `flaws`, `add(sighting, run)`,
/// `finding(run, loader)` and a constant `whyUndecided`. One with further tallies has `noteDelivery(run)` too.
template <class Sighting, class Tally> class TallyRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* sighting = event.as<Sighting>()) tallies_[sighting->loader].add(*sighting, run);
        const Delivery* delivery = run.deliveries.now();
        const auto tally = delivery ? tallies_.find(delivery->batch.start.loader) : tallies_.end();
        if (tally == tallies_.end()) return;
        tally->second.flaws.noteDelivery(run);
        if constexpr (requires { tally->second.noteDelivery(run); }) tally->second.noteDelivery(run);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement{.whyUndecided = std::string(Tally::whyUndecided)};
        for (const auto& [loader, tally] : tallies_) {
            if (tally.flaws.judged() > 0) judgement.whyUndecided.clear();
            if (std::optional<Finding> finding = tally.flaws.flawed() > 0 ? tally.finding(run, loader) : std::nullopt)
                run.loaders.report(loader, *std::move(finding), judgement.findings);
        }
        return judgement;
    }

private:
    std::map<LoaderId, Tally> tallies_;
};

}  // namespace loaderscope::inline findings
