#include "core/output/compare/run_profile.h"

#include "core/findings/owners/memory_account.h"
#include "core/trace/events/event.h"
#include "core/trace/file/history_chunk.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>
#include <set>
#include <unordered_map>

namespace loaderscope::inline output {
namespace {

double quantileOf(std::vector<double>& values, double share) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

class Profiler {
public:
    void observe(const Event& event, const RuleSet& rules) {
        const State& state = rules.state();
        if (const auto* delivered = event.as<event::BatchDelivered>()) {
            waitsNs_.push_back(static_cast<double>(delivered->waitNs));
            stagedDeliveries_ += staged_.erase(delivered->batch);
            deliveredNs_[delivered->batch] = state.now.timeNs;
        } else if (const auto* consumed = event.as<event::BatchConsumed>()) {
            if (const auto began = deliveredNs_.extract(consumed->batch))
                stepsNs_.push_back(static_cast<double>(state.now.timeNs - began.mapped()));
        } else if (const auto* stage = event.as<event::StageEnded>()) {
            stagesNs_[stage->stage] += static_cast<double>(stage->durationNs);
            staged_.insert(stage->batch);
        } else if (const auto* allocated = event.as<event::Allocated>()) {
            Site& site = siteOf(state.now.stack, rules.catalog());
            site.peakBytes = std::max(site.peakBytes, site.bytes += allocated->bytes);
        } else if (event.as<event::CensusTaken>()) {
            noteOwners(rules);
        } else if (const auto* freed = event.as<event::Freed>()) {
            if (const BlockState* block = state.block(freed->block); block && block->releases.size() == 1)
                siteOf(block->allocated.stack, rules.catalog()).bytes -= block->allocation.bytes;
        }
        visitChangedSpaces(event, state, [&](SpaceId space) {
            peaks_[space] = std::max(peaks_[space], state.usage(space).allocatedBytes);
        });
    }

    RunProfile finish(Report report) && {
        RunProfile profile{std::move(report)};
        const event::SpanSummarised& middle = profile.report.catalog.summarised;
        if (profile.report.batches > 0)
            profile.totalWaitNs = std::accumulate(waitsNs_.begin(), waitsNs_.end(), static_cast<double>(middle.waitNs));
        profile.peakOfAnyBytes = static_cast<double>(middle.peakHostBytes);
        if (!waitsNs_.empty()) {
            profile.loopNs = {{"Median wait", quantileOf(waitsNs_, 0.5)},
                              {"Wait at the 95th percentile", quantileOf(waitsNs_, 0.95)}};
            for (const auto& [stage, ns] : stagesNs_)
                profile.stageNs[stage] = ns / static_cast<double>(std::max<std::size_t>(stagedDeliveries_, 1));
        }
        if (!stepsNs_.empty()) profile.loopNs["Median step"] = quantileOf(stepsNs_, 0.5);
        for (const auto& [id, bytes] : peaks_) {
            const event::SpaceDeclared* space = profile.report.catalog.space(id);
            profile.peakBytes[space ? space->name : "Memory"] += static_cast<double>(bytes);
            profile.peakOfAnyBytes = std::max(profile.peakOfAnyBytes, static_cast<double>(bytes));
        }
        for (const auto& [name, site] : sites_) profile.siteBytes[name] = static_cast<double>(site.peakBytes);
        profile.ownerBytes = std::move(ownerBytes_);
        return profile;
    }

private:
    struct Site {
        std::uint64_t bytes = 0;
        std::uint64_t peakBytes = 0;
    };

    void noteOwners(const RuleSet& rules) {
        const Censuses censuses = rules.censuses().standingAt(rules.state().now);
        AccountBuilder builder(rules.catalog());
        builder.addHost(censuses);
        builder.addNamedGpuBlocks(censuses);
        const MemoryAccount account = std::move(builder).finish();
        const auto note = [&](const std::string& name, std::uint64_t bytes) {
            if (bytes > 0) ownerBytes_[name] = std::max(ownerBytes_[name], static_cast<double>(bytes));
        };
        note("All host memory", account.hostBytes);
        // What the recorder counts from outside has no names yet, as while a dataset is being read.
        if (std::ranges::any_of(account.roots,
                                [&](std::size_t root) { return !account.owners[root].remark.empty(); })) {
            for (const std::size_t root : account.roots) {
                const AccountOwner& owner = account.owners[root];
                note(owner.remark.empty() ? owner.name : fmt::format("{} ({})", owner.name, nameOf(owner.role)),
                     owner.bytes());
            }
        }
    }

    Site& siteOf(StackId stack, const Catalog& catalog) {
        Site*& site = siteByStack_[stack];
        if (!site) {
            const std::string name = lastingNameOf(catalog, stack);
            site = &sites_[name.empty() ? "Unknown site" : name];
        }
        return *site;
    }

    std::vector<double> waitsNs_;
    std::vector<double> stepsNs_;
    std::unordered_map<BatchId, std::int64_t> deliveredNs_;
    std::set<BatchId> staged_;  ///< In the middle of a thinned trace, batches have no stages.
    std::size_t stagedDeliveries_ = 0;
    std::map<std::string, double> stagesNs_;
    std::map<SpaceId, std::uint64_t> peaks_;
    std::map<std::string, double> ownerBytes_;
    std::map<std::string, Site> sites_;
    std::unordered_map<StackId, Site*> siteByStack_;
};

}  // namespace

RunProfile profileOfTrace(const TraceReader& trace, const std::filesystem::path& path) {
    Profiler profiler;
    Report report = reportOnTrace(trace, path, std::bind_front(&Profiler::observe, &profiler));
    return std::move(profiler).finish(std::move(report));
}

std::string lastingNameOf(const Catalog& catalog, StackId stack) {
    const StackFrame* frame = catalog.site(stack);
    if (!frame) return {};
    const std::string file = std::filesystem::path(frame->file).filename();
    return frame->function + (frame->function.empty() || file.empty() ? "" : " in ") + file;
}

}  // namespace loaderscope::inline output
