#include "core/views/batches/batch_detail.h"

#include "core/findings/pace/loader_times.h"
#include "core/trace/events/event.h"
#include "core/trace/state/tensor_layout.h"
#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>

namespace loaderscope::inline views {
namespace {

void addStageTime(std::vector<StageTime>& stages, const event::StageEnded& ended, const History& history) {
    auto stage = std::ranges::find(stages, ended.stage, &StageTime::name);
    if (stage == stages.end()) {
        stage = stages.insert(
            stage, {ended.stage, history.stageNumber(ended.stage), 0, ended.sample.has_value(), !ended.worker});
    }
    stage->totalNs += static_cast<std::int64_t>(ended.durationNs);
}

/// The times of a recorded program's batch between its loading and the model.
class LaterStageTimes {
public:
    void note(const Event& event, BatchId batch) {
        if (const auto* ready = event.as<event::BatchReady>(); ready && ready->batch == batch) {
            ready_ = event.stamp;
        } else if (const auto* pinned = event.as<event::BatchPinned>(); pinned && pinned->batch == batch) {
            timesNs_[Stage::pinning] = static_cast<std::int64_t>(pinned->durationNs);
        } else if (const auto* copy = event.as<event::Transferred>();
                   copy && copy->batch == batch && copy->durationNs > 0) {
            timesNs_[Stage::copy] += static_cast<std::int64_t>(copy->durationNs);
        } else if (const auto* delivered = event.as<event::BatchDelivered>();
                   delivered && delivered->batch == batch && ready_ && ready_->process != event.stamp.process) {
            timesNs_[Stage::handOver] =
                static_cast<std::int64_t>(handOverNsOf(*delivered, event.stamp.timeNs - ready_->timeNs));
        }
    }

    /// Those that matter for the loader as a whole, so that the same ones stand there for batch after batch.
    void addTo(BatchDetail& detail, const RunIndex& run) const {
        const LoaderTimes* loader = run.loading().loaderOrBusiest(detail.record.start.loader);
        if (!loader || detail.stages.empty()) return;
        auto number = static_cast<std::uint32_t>(run.history().stageNames().size());
        for (const Stage& stage : loader->laterStages()) {
            if (const auto time = timesNs_.find(stage.name); time != timesNs_.end())
                detail.stages.push_back({.name = std::string(stage.name),
                                         .number = number,
                                         .totalNs = time->second,
                                         .afterQueue = true,
                                         .hasLines = false});
            ++number;
        }
    }

private:
    using Stage = LoaderTimes::LaterStage;

    std::optional<Stamp> ready_;
    std::map<std::string_view, std::int64_t> timesNs_;
};

/// Finds a batch's blocks, also in a long run whose detail is elsewhere for now.
class BatchBlocks {
public:
    explicit BatchBlocks(const RunIndex& run) : run_(run) {}

    void note(Sequence sequence, const event::Allocated& allocated) {
        if (sequence < run_.range().first() || sequence >= run_.range().end()) seen_[allocated.block] = sequence;
    }

    FieldBlock find(NodeId id) const {
        const std::optional<NodeRecord> record = run_.node(id);
        const Event creation = seen_.contains(id) ? run_.eventAt(seen_.at(id))
                               : record           ? run_.eventAt(record->created)
                                                  : Event();
        const auto* block = creation.as<event::Allocated>();
        return block ? FieldBlock{id, block->bytes, spaceName(run_.catalog(), block->space)} : FieldBlock{id};
    }

private:
    const RunIndex& run_;
    std::unordered_map<NodeId, Sequence> seen_;
};

void measureField(FieldDetail& field, const BatchBlocks& blocks) {
    std::unordered_map<NodeId, std::size_t> positions;
    std::uint64_t slotBytes = 0;
    for (SamplePlacement& sample : field.tensor.samples) {
        sample.slotBytes = std::max(sample.slotBytes, sample.dataBytes);
        field.dataBytes += sample.dataBytes;
        slotBytes += sample.slotBytes;
        field.largestSlotBytes = std::max(field.largestSlotBytes, sample.slotBytes);
        if (sample.block == NodeId::None) continue;
        const auto [position, isNew] = positions.emplace(sample.block, field.blocks.size());
        if (isNew) field.blocks.push_back(blocks.find(sample.block));
        std::uint64_t& bytes = field.blocks[position->second].bytes;
        bytes = std::max(bytes, sample.offsetBytes + sample.slotBytes);
    }
    std::uint64_t blockBytes = 0;
    for (const FieldBlock& block : field.blocks) blockBytes += block.bytes;
    field.paddingBytes = slotBytes - field.dataBytes;
    field.spareBytes = blockBytes - std::min(blockBytes, slotBytes);
}

void addDescription(std::vector<FieldDetail>& fields, const event::TensorDescribed& tensor, const BatchBlocks& blocks) {
    auto field =
        std::ranges::find_if(fields, [&](const FieldDetail& known) { return known.tensor.field == tensor.field; });
    if (field == fields.end()) field = fields.emplace(field);
    redescribe(field->tensor, tensor);
    const bool scattered = tensor.block == NodeId::None && !tensor.samples.empty();
    const std::string space = blocks.find(scattered ? tensor.samples.front().block : tensor.block).space;
    if (!space.empty() && (field->route.empty() || field->route.back() != space)) field->route.push_back(space);
}

}  // namespace

const SlotDetail* BatchDetail::slotOf(std::uint64_t sample) const {
    const auto found = std::ranges::find_if(slots, [&](const SlotDetail& slot) { return slot.read.sample == sample; });
    return found == slots.end() ? nullptr : &*found;
}

std::optional<BatchDetail> queryBatch(const RunIndex& run, BatchId batch) {
    const BatchLife* record = run.history().batch(batch);
    if (!record) return std::nullopt;
    BatchDetail detail{*record};
    BatchBlocks blocks(run);
    LaterStageTimes later;
    std::unordered_map<std::uint64_t, std::vector<StageTime>> stagesBySample;
    const Sequence last = record->consumed.value_or(run.history().head()).sequence;
    run.visit(record->began.sequence, last, [&](Sequence sequence, const Event& event) {
        later.note(event, batch);
        if (const auto* stage = event.as<event::StageEnded>(); stage && stage->batch == batch) {
            addStageTime(detail.stages, *stage, run.history());
            if (stage->sample) addStageTime(stagesBySample[*stage->sample], *stage, run.history());
        } else if (const auto* read = event.as<event::SampleRead>(); read && read->batch == batch) {
            detail.slots.push_back({*read, sequence});
        } else if (const auto* failed = event.as<event::SampleFailed>(); failed && failed->batch == batch) {
            detail.failures.push_back(*failed);
        } else if (const auto* kept = event.as<event::ContentsKept>(); kept && kept->batch == batch) {
            (kept->isOfStages ? detail.keptStages : detail.keptValues) =
                std::make_shared<const std::string>(kept->bytes);
        } else if (const auto* probed = event.as<event::PictureProbed>(); probed && probed->batch == batch) {
            detail.probes.push_back(*probed);
        } else if (const auto* clip = event.as<event::ClipRead>(); clip && clip->batch == batch) {
            detail.clips.push_back(*clip);
        } else if (const auto* tensor = event.as<event::TensorDescribed>();
                   tensor && tensor->batch == batch && !tensor->field.empty()) {
            addDescription(detail.fields, *tensor, blocks);
        } else if (const auto* allocated = event.as<event::Allocated>()) {
            blocks.note(sequence, *allocated);
        }
    });
    later.addTo(detail, run);
    std::ranges::stable_sort(detail.slots, {}, [](const SlotDetail& slot) { return slot.read.slot; });
    for (SlotDetail& slot : detail.slots) slot.stages = stagesBySample[slot.read.sample];
    for (FieldDetail& field : detail.fields) {
        placeStackedSamples(field.tensor, detail.slots.size());
        measureField(field, blocks);
    }
    return detail;
}

QueueDepth queryQueueDepth(const RunIndex& run, LoaderId loader) {
    QueueDepth depth;
    if (const auto found = run.catalog().loaders.find(loader); found != run.catalog().loaders.end())
        depth.limit = found->second.maxJobs;
    for (const auto& [id, batch] : run.state().batches) {
        if (batch.start.loader != loader) continue;
        if (batch.phase == BatchPhase::Loading) ++depth.loading;
        if (batch.phase == BatchPhase::Ready) ++depth.ready;
    }
    return depth;
}

}  // namespace loaderscope::inline views
