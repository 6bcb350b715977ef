#include "core/engine/loader/memory_needs.h"

#include "core/engine/loader/loaded_batch.h"
#include "core/engine/loader/training_run.h"
#include "core/engine/memory/caching_allocator.h"
#include "core/engine/memory/power_of_two_allocator.h"
#include "core/engine/memory/simulated_segments.h"
#include "core/trace/events/event.h"
#include "core/trace/events/sink.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <vector>

namespace loaderscope::inline engine {
namespace {

constexpr std::uint64_t leastBatchesMeasured = 4;
constexpr std::uint64_t mostBatchesMeasured = 64;
constexpr std::uint64_t samplesWorthMeasuring = 1024;

using BatchRequests = std::vector<std::uint64_t>;

/// Serves `count` batches, going round the measured ones, and frees each as late as `atOnce` allows.
SpaceNeed serveBatches(BlockCache& cache, const std::vector<BatchRequests>& batches, std::uint64_t count,
                       std::uint64_t atOnce) {
    SpaceNeed need{.batchesAtOnce = std::min(atOnce, count)};
    for (const BatchRequests& batch : batches)
        need.largestBatchBytes = std::max(need.largestBatchBytes, std::reduce(batch.begin(), batch.end()));
    std::deque<std::vector<CachedBlock>> live;
    for (std::uint64_t number = 0; number < count && !need.runsOut; ++number) {
        for (; live.size() >= atOnce; live.pop_front()) {
            for (const CachedBlock& block : live.front()) cache.free(block);
        }
        live.emplace_back();
        for (const std::uint64_t bytes : batches[number % batches.size()]) {
            const Result<CachedBlock> block = cache.allocate(bytes);
            need.runsOut = !block;
            if (!block) break;
            live.back().push_back(*block);
        }
    }
    need.stats = cache.stats();
    return need;
}

}  // namespace

Result<LoaderNeeds> predictLoaderNeeds(std::shared_ptr<const Dataset> dataset, const LoaderSettings& settings,
                                       const AllocatorSettings& allocator, std::optional<std::uint64_t> capacityBytes) {
    LS_TRY(validate(settings));
    LoaderSettings measured = settings;
    measured.workers = 0;
    measured.epochs = 1;
    measured.pinMemory = true;
    measured.stepMs = 0;
    measured.device = "simulated";
    measured.simulatedGpuBytes = 1024 * GiB;
    if (settings.transformOn == "auto" && fitsGpuKernel(settings)) measured.transformOn = "gpu";

    // With no workers, all events of one batch come before those of the next.
    std::map<SpaceId, SpaceKind> kinds;
    std::map<SpaceKind, std::vector<BatchRequests>> requests;
    EventSink sink([&](const Event& event) {
        if (const auto* space = event.as<event::SpaceDeclared>()) kinds[space->space] = space->kind;
        if (event.as<event::BatchBegan>()) {
            for (const auto& [space, kind] : kinds) requests[kind].emplace_back();
        }
        if (const auto* block = event.as<event::Allocated>())
            requests[kinds[block->space]].back().push_back(block->requestedBytes);
    });
    LoaderNeeds needs{.wholeEpoch = true};
    const auto count = [&](const LoadedBatch&) -> Result<void> {
        const std::uint64_t wanted =
            std::clamp(samplesWorthMeasuring / settings.batchSize, leastBatchesMeasured, mostBatchesMeasured);
        if (++needs.batchesMeasured < wanted) return {};
        needs.wholeEpoch = false;
        return fail({.kind = ErrorKind::Cancelled});
    };
    LS_ASSIGN(auto run, TrainingRun::start(dataset, measured, sink, {.onBatch = count}));
    LS_TRY(run->wait());
    run.reset();
    if (needs.batchesMeasured == 0)
        return fail(
            {.cause = "these settings give no batch", .fix = "use a smaller batch size", .file = dataset->info().path});

    // The loop still holds its batch when the queue is refilled.
    const std::uint64_t pinnedAtOnce = std::uint64_t{settings.workers} * settings.prefetch + 1;
    const std::uint64_t served = needs.batchesMeasured + (needs.wholeEpoch ? 0 : pinnedAtOnce);
    SimulatedSegments gpu(capacityBytes);
    CachingAllocator gpuCache(gpu, allocator);
    needs.device = serveBatches(gpuCache, requests[SpaceKind::Gpu], needs.batchesMeasured, 1);
    SimulatedSegments host;
    PowerOfTwoAllocator pinnedCache(host);
    needs.pinned = serveBatches(pinnedCache, requests[SpaceKind::Pinned], served, pinnedAtOnce);
    return needs;
}

}  // namespace loaderscope::inline engine
