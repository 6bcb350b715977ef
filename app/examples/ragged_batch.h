#pragma once

// A batch whose samples differ in shape, after DALI's TensorList.

#include "support/batch.h"

namespace example {

class RaggedBatch final : public Batch {
public:
    struct Slot {
        Buffer buffer;  // Kept alive in full, however little of it the sample uses.
        float* data = nullptr;
        Shape shape;
        ls_relation relation = LS_OWNS;

        std::span<float> values() const { return {data, elementCount(shape)}; }
    };

    const annotate::Object& annotation() const override { return self_; }
    const Slot& operator[](std::size_t slot) const { return slots_.at(slot); }

    // One buffer, with the samples back to back.
    void resize(const std::vector<Shape>& shapes) {
        std::size_t total = 0;
        for (const Shape& shape : shapes) total += elementCount(shape);
        const Buffer buffer = makeBuffer(total);
        slots_.clear();
        float* next = buffer.get();
        for (const Shape& shape : shapes) {
            slots_.push_back({buffer, next, shape, LS_ALIASES});
            next += elementCount(shape);
        }
        describe();
    }

    // The sample moves to a buffer of its own, which leaves the batch noncontiguous.
    void resizeSample(std::size_t slot, const Shape& shape) {
        const Buffer buffer = makeBuffer(elementCount(shape));
        slots_.at(slot) = {buffer, buffer.get(), shape, LS_OWNS};
        describe();
    }

    // Copies nothing: the sample is the other's, at the same address.
    void setSample(std::size_t slot, const Slot& other) {
        slots_.at(slot) = {other.buffer, other.data, other.shape, LS_SHARES};
        describe();
    }

private:
    void describe() {
        self_.dropAll();
        std::vector<ls_sample> samples;
        for (const Slot& slot : slots_) {
            samples.push_back({slot.data, slot.shape.size(), slot.shape.data(), slot.relation});
            self_.holds(slot.data, slot.relation == LS_SHARES ? LS_SHARES : LS_OWNS);
        }
        self_.describeList(LS_FLOAT32, samples, "image", "HW");
    }

    std::vector<Slot> slots_;
    annotate::Object self_{"RaggedBatch", "image", LS_ROLE_TENSOR};
};

}  // namespace example
