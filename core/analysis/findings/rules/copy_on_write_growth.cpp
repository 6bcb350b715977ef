#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/wording.h"
#include "core/events/event.h"

namespace loaderscope {
namespace {

/// A forked worker turns the pages that it shares with its parent into copies of its own, more with each sample.
///
/// A copied page raises the private bytes and leaves the anonymous ones level. A new page raises both.
class CopyOnWriteGrowthRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (event.as<event::ProcessEnded>()) {
            workers_.erase(event.stamp.process);
            loaderOfWorker_.erase(event.stamp.process);
        }
        if (const auto* seen = event.as<event::ContainerSeen>()) containers_[seen->loader] = {*seen, run.state.now};
        if (const auto* began = event.as<event::BatchBegan>(); began && began->worker) {
            const ProcessRecord* process = run.processes.find(event.stamp.process);
            hasForkedWorkers_ |= process && process->start.isForked;
            loaderOfWorker_[event.stamp.process] = began->loader;
        }
        const auto* read = event.as<event::ProcessRead>();
        const ProcessRecord* process =
            read && read->privateDirtyBytes ? run.processes.find(event.stamp.process) : nullptr;
        if (!process || !process->worker) return;

        Worker& worker = workers_.try_emplace(process->id, Worker{*read, process->samplesLoaded}).first->second;
        const auto riseOf = [](std::uint64_t now, std::uint64_t before) { return now - std::min(now, before); };
        const std::uint64_t copied = riseOf(riseOf(*read->privateDirtyBytes, *worker.first.privateDirtyBytes),
                                            riseOf(read->anonymousBytes, worker.first.anonymousBytes));
        worker.largestStepBytes = std::max(worker.largestStepBytes, riseOf(copied, worker.copiedBytes));
        worker.copiedBytes = copied;
        hasReadPages_ = true;
        // One jump is the collector's first pass, or the parent letting go.
        if (copied >= minCopiedBytes && riseOf(copied, worker.largestStepBytes) >= minCopiedBytes / 4 &&
            copied > worstBytes_) {
            worstBytes_ = copied;
            worst_ = describe(*process, worker, *read, run);
            if (const auto container = containers_.find(loaderOfWorker_[process->id]); container != containers_.end())
                blame(container->second, copied, worst_);
        }
    }

    Judgement judge(const RunSoFar&) const override {
        if (worstBytes_ > 0) return {{worst_}};
        return {{},
                hasForkedWorkers_ && !hasReadPages_
                    ? "no worker lived long enough for its pages to be read; run for longer"
                    : ""};
    }

private:
    static constexpr std::uint64_t minCopiedBytes = 32 * MiB;

    struct Worker {
        event::ProcessRead first;
        std::uint64_t firstSamples = 0;
        std::uint64_t copiedBytes = 0;
        std::uint64_t largestStepBytes = 0;
    };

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
        if (!explainsIt) return;
        finding.fix = fmt::format(
            "keep {} as NumPy arrays that hold no objects, as Arrow, or as one byte buffer with offsets", seen.path);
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
            .fix = "keep the dataset's large containers as NumPy arrays that hold no objects, as Arrow, or as one byte "
                   "buffer with offsets",
            .figures = {{"Copied by this worker", withThreshold(copied, formatBytes(minCopiedBytes))},
                        {fmt::format("If all {} do the same", formatCount(workers, "worker")),
                         formatBytes(workers * worker.copiedBytes)},
                        {"Still shared", formatBytes(read.sharedDirtyBytes.value_or(0))}},
            .at = run.state.now};
    }

    std::map<std::uint32_t, Worker> workers_;
    std::map<std::uint32_t, LoaderId> loaderOfWorker_;
    std::map<LoaderId, Container> containers_;
    std::uint64_t worstBytes_ = 0;
    Finding worst_;
    bool hasForkedWorkers_ = false;
    bool hasReadPages_ = false;
};

}  // namespace

std::unique_ptr<Rule> makeCopyOnWriteGrowthRule() {
    return std::make_unique<CopyOnWriteGrowthRule>();
}

}  // namespace loaderscope
