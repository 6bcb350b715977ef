#include "core/findings/owners/named_holders.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <set>

namespace loaderscope::inline findings {
namespace {

/// A forked worker turns the pages that it shares with its parent into copies of its own, more with each sample.
///
/// A copied page raises the private bytes and leaves the anonymous ones level. A new page raises both.
class CopyOnWriteGrowthRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (event.as<event::ProcessEnded>()) workers_.erase(event.stamp.process);
        if (const auto* seen = event.as<event::ContainerSeen>()) containers_[seen->loader] = {*seen, run.state.now};
        if (const auto* began = event.as<event::BatchBegan>(); began && began->worker) {
            const ProcessRecord* process = run.processes.find(event.stamp.process);
            if (process && process->worker && process->start.isForked)
                forking_.insert(run.loaders[began->loader].group);
        }
        const auto* read = event.as<event::ProcessRead>();
        const ProcessRecord* process =
            read && read->privateDirtyBytes ? run.processes.find(event.stamp.process) : nullptr;
        if (!process || !process->worker) return;

        Worker& worker = workers_.try_emplace(process->id, Worker{*read, process->samplesLoaded}).first->second;
        worker.note(*read, process->samplesLoaded);
        followed_.insert(run.loaders[process->loader].group);
        const std::uint64_t copied = worker.copiedBytes;
        if (copied > worstBytes_ && worker.copiesAsItReads()) {
            worstBytes_ = copied;
            worst_ = describe(*process, worker, *read, run);
            if (const auto container = containers_.find(process->loader); container != containers_.end())
                blame(container->second, copied, worst_);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        if (worstBytes_ > 0) judgement.findings = {worst_};
        if (const auto holder = worstBytes_ > 0 ? mostCopied(run.censuses) : std::nullopt)
            blame(*holder, judgement.findings.front());
        if (!forking_.empty() && followed_.empty())
            judgement.whyUndecided = "no worker lived long enough for its pages to be read; run for longer";
        for (const LoaderId group : forking_) {
            if (!followed_.contains(group) && run.deliveries.batchesOf(group) >= GrowthSeries::minReadings)
                judgement.gaps.push_back({.why = "the pages of no worker were read", .loader = group});
        }
        return judgement;
    }

private:
    static constexpr std::uint64_t minCopiedBytes = 32 * MiB;

    static std::uint64_t riseOf(std::uint64_t now, std::uint64_t before) { return now - std::min(now, before); }

    struct Worker {
        void note(const event::ProcessRead& read, std::uint64_t samples) {
            const std::uint64_t copied =
                riseOf(riseOf(read.privateDirtyBytes.value_or(0), first.privateDirtyBytes.value_or(0)),
                       riseOf(read.anonymousBytes, first.anonymousBytes));
            if (std::exchange(lastSamples, samples) != samples) stepBeforeBytes = std::exchange(stepBytes, 0);
            stepBytes += riseOf(copied, std::exchange(copiedBytes, copied));
            jumpBytes = std::max(jumpBytes, stepBeforeBytes + stepBytes);
        }
        bool copiesAsItReads() const {
            return copiedBytes >= minCopiedBytes &&
                   riseOf(copiedBytes, jumpBytes) >= std::min(copiedBytes / 4, minCopiedBytes);
        }

        event::ProcessRead first;
        std::uint64_t firstSamples = 0;
        std::uint64_t lastSamples = 0;
        std::uint64_t copiedBytes = 0;
        // A step begins at each reading that follows new samples.
        std::uint64_t stepBytes = 0;
        std::uint64_t stepBeforeBytes = 0;
        /// The most in two steps running. One pass of the collector loads no sample, so it lies within two however
        /// many readings it outlasts. The parent letting go is such a jump too.
        std::uint64_t jumpBytes = 0;
    };

    /// Traces of release 0.1 have this in the place of a census.
    struct Container {
        event::ContainerSeen seen;
        Moment at;
    };

    static void blame(const Container& container, std::uint64_t copiedBytes, Finding& finding) {
        const event::ContainerSeen& seen = container.seen;
        const std::string contents = fmt::format("{} of {} {}", seen.type, formatCount(seen.items),
                                                 seen.itemType.empty() ? "items" : seen.itemType);
        const bool explainsIt = seen.bytes >= copiedBytes / 4;
        finding.message = fmt::format("The dataset's largest container is {} ({}), of about {}{}. {}", seen.path,
                                      contents, formatBytes(seen.bytes),
                                      explainsIt ? "" : ", too little to explain this alone", finding.message);
        finding.figures.insert(finding.figures.begin(), {"Largest container", seen.path});
        finding.node = seen.object;
        if (container.at.stack != StackId::None) finding.sites.push_back({"Container set", container.at});
        if (explainsIt) finding.fix = fixFor(seen.path);
    }

    static void blame(const NamedHolder& holder, Finding& finding) {
        // Any worker copies a little of everything.
        if (holder.bytes < minCopiedBytes / 4) return;
        finding.message = fmt::format("The workers copy {} ({}): {} of it when that was last counted. {}", holder.name,
                                      holder.remark, formatBytes(holder.bytes), finding.message);
        finding.figures.insert(finding.figures.begin(), {"Largest container", holder.name});
        if (holder.set.stack != StackId::None) finding.sites.push_back({"Container set", holder.set});
        finding.fix = fixFor(holder.name);
        finding.owner = holder.key;
    }

    static std::string fixFor(const std::string& container) {
        return fmt::format("keep {} as NumPy arrays that hold no objects, as Arrow, or as one byte buffer with offsets",
                           container);
    }

    static Finding describe(const ProcessRecord& process, const Worker& worker, const event::ProcessRead& read,
                            const RunSoFar& run) {
        const auto isFellow = [&](const auto& entry) { return entry.second.worker && entry.second.start.isForked; };
        const auto workers = static_cast<std::uint64_t>(std::ranges::count_if(run.processes.all(), isFellow));
        const std::string copied = formatBytes(worker.copiedBytes);
        return {
            .title = fmt::format("Each worker copies {} of its parent's memory", copied),
            .message = fmt::format(
                "Over {}, {} turned {} that it shared with its parent into pages of its own, without allocating "
                "them. Reading a Python object writes its reference count, so a large list or dict in the dataset is "
                "copied as it is read. Resident sizes do not show this.",
                formatCount(process.samplesLoaded - worker.firstSamples, "sample"), process.name(), copied),
            .fix = fixFor("the dataset's large containers"),
            .figures = {{"Copied by this worker", withThreshold(copied, formatBytes(minCopiedBytes))},
                        {fmt::format("If all {} do the same", formatCount(workers, "worker")),
                         formatBytes(workers * worker.copiedBytes)},
                        {"Still shared", formatBytes(read.sharedDirtyBytes.value_or(0))}},
            .at = run.state.now};
    }

    std::map<std::uint32_t, Worker> workers_;
    std::map<LoaderId, Container> containers_;
    std::uint64_t worstBytes_ = 0;
    Finding worst_;
    std::set<LoaderId> forking_;  ///< Groups, like `followed_`.
    std::set<LoaderId> followed_;
};

}  // namespace

extern const FindingKind copyOnWriteGrowthKind{.name = "copy-on-write-growth",
                                               .makeRule = makeRule<CopyOnWriteGrowthRule>,
                                               .needs = Evidence::Batches | Evidence::Processes,
                                               .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
