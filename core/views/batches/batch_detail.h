#pragma once

#include "core/trace/events/input_events.h"
#include "core/views/index/history.h"

namespace loaderscope::inline views {

class RunIndex;

struct StageTime {
    std::string name;
    std::uint32_t number = 0;  ///< Into History::stageNames().
    std::int64_t totalNs = 0;
    bool perSample = false;
    bool afterQueue = false;  ///< Run by the consumer, on a batch that it has taken.
    bool hasLines = true;     ///< It is a part of loading, whose stacks are sampled.
};

struct SlotDetail {
    event::SampleRead read;
    Sequence readAt = 0;
    std::vector<StageTime> stages;
};

/// One block that holds some of a field's samples.
struct FieldBlock {
    NodeId id{};
    std::uint64_t bytes = 0;
    std::string space;
};

struct FieldDetail {
    event::TensorDescribed tensor;   ///< Its newest description, with a placement for every slot.
    std::vector<FieldBlock> blocks;  ///< In order of first use.
    std::vector<std::string> route;  ///< The spaces it has been in: "Host", "Pinned", "GPU 0".
    std::uint64_t dataBytes = 0;
    std::uint64_t largestSlotBytes = 0;
    std::uint64_t paddingBytes = 0;
    std::uint64_t spareBytes = 0;  ///< Of its blocks, outside every slot.
};

/// Everything recorded about one batch, up to its consumption.
struct BatchDetail {
    BatchLife record;
    std::vector<SlotDetail> slots;
    std::vector<event::SampleFailed> failures;
    std::vector<StageTime> stages;  ///< In pipeline order.
    std::vector<FieldDetail> fields;
    std::shared_ptr<const std::string> keptValues;  ///< See ContentsKept, also for the next.
    std::shared_ptr<const std::string> keptStages;
    std::vector<event::PictureProbed> probes;
    std::vector<event::ClipRead> clips;

    const SlotDetail* slotOf(std::uint64_t sample) const;
};

/// Absent for an unknown batch.
std::optional<BatchDetail> queryBatch(const RunIndex& run, BatchId batch);

/// How full the pipeline is at the cursor.
struct QueueDepth {
    std::uint32_t loading = 0;
    std::uint32_t ready = 0;
    std::uint32_t limit = 0;
};
QueueDepth queryQueueDepth(const RunIndex& run, LoaderId loader);

}  // namespace loaderscope::inline views
