#pragma once

#include "core/trace/events/event.h"

/// Which rule codes each field of the frequent kinds of event. The encoder and the decoder both go through these
/// functions, so they cannot disagree. All of it is the stored format: a change needs a new version of that.
namespace loaderscope::inline trace::columns {

template <class Body, class Kind>
concept Is = std::same_as<std::remove_const_t<Body>, Kind>;

void code(auto& coder, Is<event::Allocated> auto& body) {
    auto&& [block, space, segment, address, bytes, requested, stream, family, batch, sample, found] = body.fields();
    coder.newBlock(block);
    coder.steady(space, stream, family, found);
    coder.place(segment, address, bytes, requested);
    coder.batch(batch);
    coder.sample(sample);
}

void code(auto& coder, Is<event::Freed> auto& body) {
    auto&& [block, by, family, offsetBytes] = body.fields();
    coder.block(block);
    coder.block(by);
    coder.steady(family, offsetBytes);
}

void code(auto& coder, Is<event::BlockAssigned> auto& body) {
    auto&& [block, batch] = body.fields();
    coder.block(block);
    coder.batch(batch);
}

void code(auto& coder, Is<event::Transferred> auto& body) {
    auto&& [space, bytes, durationNs, pinned, batch, field, whyPageable] = body.fields();
    coder.steady(space, bytes, pinned, field, whyPageable);
    coder.duration(durationNs);
    coder.batch(batch);
}

void code(auto& coder, Is<event::TensorDescribed> auto& body) {
    auto&& [object, batch, field, dtype, shape, strides, layout, collation, contiguous, block, offsetBytes, samples,
            device] = body.fields();
    coder.block(object);
    coder.batch(batch);
    coder.block(block);
    coder.steady(field, dtype, shape, strides, layout, collation, contiguous, offsetBytes, device);
    coder.loose(samples);
}

void code(auto& coder, Is<event::StageBegan> auto& body) {
    auto&& [stage, batch, sample, worker] = body.fields();
    coder.steady(stage, worker);
    coder.batch(batch);
    coder.sample(sample);
    coder.beginStage();
}

void code(auto& coder, Is<event::StageEnded> auto& body) {
    auto&& [stage, batch, sample, worker, durationNs] = body.fields();
    coder.steady(stage, worker);
    coder.batch(batch);
    coder.sample(sample);
    coder.endStage(durationNs);
}

void code(auto& coder, Is<event::SampleRead> auto& body) {
    auto&& [batch, slot, sample, file, offsetBytes, bytes, isPadding, asked, contentHash, key] = body.fields();
    coder.batch(batch);
    coder.steady(slot, isPadding);
    coder.sample(sample);
    coder.sample(asked);
    coder.loose(file, offsetBytes, bytes, contentHash, key);
}

void code(auto& coder, Is<event::BatchBegan> auto& body) {
    auto&& [batch, loader, epoch, number, worker] = body.fields();
    coder.batch(batch);
    coder.steady(loader, epoch, worker);
    coder.batchNumber(number);
}

void code(auto& coder, Is<event::BatchReady> auto& body) {
    auto&& [batch, cpuNs, queuedNs] = body.fields();
    coder.batch(batch);
    coder.duration(cpuNs);
    coder.duration(queuedNs);
}

void code(auto& coder, Is<event::BatchHashed> auto& body) {
    auto&& [batch, hashes] = body.fields();
    coder.batch(batch);
    coder.hashes(hashes);
}

void code(auto& coder, Is<event::BatchPinned> auto& body) {
    auto&& [batch, durationNs] = body.fields();
    coder.batch(batch);
    coder.duration(durationNs);
}

void code(auto& coder, Is<event::WaitBegan> auto& body) {
    auto&& [loader] = body.fields();
    coder.steady(loader);
}

void code(auto& coder, Is<event::BatchDelivered> auto& body) {
    auto&& [batch, waitNs, fetchNs, isGuess, processCpuNs] = body.fields();
    coder.batch(batch);
    coder.steady(isGuess);
    coder.duration(waitNs);
    coder.duration(fetchNs);
    coder.processorTime(processCpuNs);
}

void code(auto& coder, Is<event::BatchUsed> auto& body) {
    auto&& [batch, loader, epoch, isTraining] = body.fields();
    coder.batch(batch);
    coder.steady(loader, epoch, isTraining);
}

void code(auto& coder, Is<event::LossSeen> auto& body) {
    auto&& [batch, bits] = body.fields();
    coder.batch(batch);
    coder.noise(bits);
}

void code(auto& coder, Is<event::StepTaken> auto& body) {
    auto&& [first, last] = body.fields();
    coder.batch(first);
    coder.batch(last);
}

void code(auto& coder, Is<event::BatchConsumed> auto& body) {
    auto&& [batch] = body.fields();
    coder.batch(batch);
}

}  // namespace loaderscope::inline trace::columns
