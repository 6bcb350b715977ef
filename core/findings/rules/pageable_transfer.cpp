#include "core/base/units.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace loaderscope::inline findings {
namespace {

/// Copies from pageable memory hold up the loop. A copy counts once the step that it is part of proves steady.
class PageableTransferRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* copy = event.as<event::Transferred>(); copy && !copy->pinned && copy->bytes >= minCopyBytes)
            noteCopy(*copy, event.stamp, run);
        const Delivery* delivery = run.deliveries.now();
        if (!delivery) return;
        loopThreads_[event.stamp.process].insert(event.stamp.thread);
        if (delivery->timed) {
            ++steps_;
            loopNs_ += delivery->loopNs;
            for (const auto& [line, copies] : inStep_)
                byLine_[line].add({copies.bytes, copies.ns, copies.untimedBytes, 1, copies.largest, copies.at});
        }
        inStep_.clear();
    }

    Judgement judge(const RunSoFar& run) const override {
        if (steps_ < minSteps) return {{}, tooShort(steps_, minSteps)};
        Copies all;
        const Copies* worst = nullptr;
        for (const auto& [line, copies] : byLine_) {
            // A checkpoint or a model that is uploaded once is no part of a step.
            if (copies.steps < minSteps / 2) continue;
            all.add(copies);
            if (!worst || copies.bytes > worst->bytes) worst = &copies;
        }
        if (!worst) return {};
        if (all.untimedBytes > 0 && timedCopies_ < minTimedCopies)
            return {{}, "the copies from pageable memory also waited for earlier kernels, so too few could be timed"};
        all.ns += static_cast<std::uint64_t>(leastNsPerByte_ * static_cast<double>(all.untimedBytes));
        if (shareOf(all.ns, loopNs_) < minShare) return {};
        Finding finding = describe(all, *worst);
        if (run.catalog.isBuiltInLoader())
            finding.fix = "pin batches with --pin-memory, and measure again, since pinning has its own cost";
        if (isInBackground_) {
            finding.severity = Severity::Note;
            finding.message += " That loop is on a background thread, which may be working ahead of the training.";
        }
        return {{finding}};
    }

private:
    static constexpr std::uint64_t minCopyBytes = 1 * MiB;
    static constexpr std::uint64_t minSteps = 20;
    /// The first ones also pay for setting up.
    static constexpr std::uint64_t minTimedCopies = 3;
    static constexpr double minShare = 0.05;

    struct Copies {
        std::uint64_t bytes = 0;
        std::uint64_t ns = 0;
        std::uint64_t untimedBytes = 0;
        std::uint64_t steps = 0;
        event::Transferred largest;
        Moment at;

        void add(const Copies& more) {
            bytes += more.bytes;
            ns += more.ns;
            untimedBytes += more.untimedBytes;
            steps += more.steps;
            if (more.largest.bytes <= largest.bytes) return;
            largest = more.largest;
            at = more.at;
        }
    };

    void noteCopy(const event::Transferred& copy, const Stamp& stamp, const RunSoFar& run) {
        const double nsPerByte = shareOf(copy.durationNs, copy.bytes);
        if (nsPerByte > 0 && (timedCopies_++ == 0 || nsPerByte < leastNsPerByte_)) leastNsPerByte_ = nsPerByte;
        if (run.catalog.measured(Evidence::Processes)) {
            // A worker's or a prefetching thread's copy does not hold up the loop.
            const auto loop = loopThreads_.find(stamp.process);
            if (loop == loopThreads_.end() || !loop->second.contains(stamp.thread)) return;
            isInBackground_ |= stamp.thread != stamp.process;
        }
        inStep_[lineOf(run.catalog, run.state.now.stack)].add(
            {copy.bytes, copy.durationNs, copy.durationNs == 0 ? copy.bytes : 0, 1, copy, run.state.now});
    }

    Finding describe(const Copies& all, const Copies& worst) const {
        const event::Transferred& copy = worst.largest;
        const std::string share = formatPercent(std::min(1.0, shareOf(all.ns, loopNs_)));
        const auto bytesPerSecond = static_cast<std::uint64_t>(std::min(shareOf(all.bytes, all.ns) * 1e9, 1e18));
        return {.title = "Batches are copied from pageable memory",
                .message =
                    fmt::format("Copies to the GPU from memory that is not pinned hold up the loop for {} of its "
                                "time. The largest is {}{}{}.{}",
                                share, formatBytes(copy.bytes),
                                copy.field.empty() ? "" : fmt::format(", of the field \"{}\"", copy.field),
                                copy.whyPageable.empty() ? "" : ", which is pageable because " + copy.whyPageable,
                                all.untimedBytes == 0 ? ""
                                                      : " Copies that also waited for earlier kernels are estimated, "
                                                        "at the best rate that was measured."),
                .fix = "pin batches (pin_memory=True, and a pin_memory method on a custom batch type), copy them with "
                       "non_blocking=True, and measure again, since pinning has its own cost",
                .figures = {{"Share of step time", withThreshold(share, formatPercent(minShare))},
                            {"Per step", formatBytes(all.bytes / steps_) + " in " +
                                             formatDuration(static_cast<std::int64_t>(all.ns / steps_))},
                            {"Rate", formatBytes(bytesPerSecond) + "/s"}},
                .sites = {{"Copied", worst.at}},
                .at = worst.at,
                .batch = copy.batch};
    }

    std::map<std::string, Copies> inStep_;
    std::map<std::string, Copies> byLine_;
    std::uint64_t steps_ = 0;
    std::uint64_t loopNs_ = 0;
    double leastNsPerByte_ = 0;
    std::uint64_t timedCopies_ = 0;
    std::map<std::uint32_t, std::set<std::uint32_t>> loopThreads_;  ///< By process.
    bool isInBackground_ = false;
};

}  // namespace

extern const FindingKind pageableTransferKind{.name = "pageable-transfer",
                                              .makeRule = makeRule<PageableTransferRule>,
                                              .needs = Evidence::Batches | Evidence::Transfers};

}  // namespace loaderscope::inline findings
