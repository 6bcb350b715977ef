#pragma once

#include <loaderscope/annotate.hpp>

#include <functional>
#include <memory>
#include <span>

/// The little framework that the examples share. It has no faults of its own.
namespace example {

namespace annotate = loaderscope::annotate;

using Shape = std::vector<std::int64_t>;
using Indices = std::span<const std::size_t>;
using Sample = std::vector<float>;

std::size_t elementCount(const Shape& shape);

/// Zeroed floats in checked memory, freed with their last holder.
using Buffer = std::shared_ptr<float[]>;
Buffer makeBuffer(std::size_t count);

/// What a loader delivers.
class Batch {
public:
    virtual ~Batch() = default;
    virtual const annotate::Object& annotation() const = 0;
};

/// Samples of one length, as the rows of a matrix.
class StackedBatch final : public Batch {
public:
    explicit StackedBatch(const std::vector<Sample>& samples);

    const annotate::Object& annotation() const override { return self_; }
    const Shape& shape() const { return shape_; }
    std::span<const float> values() const { return {values_.get(), elementCount(shape_)}; }

private:
    Shape shape_;
    Buffer values_;
    annotate::Object self_{"Tensor", "features", LS_ROLE_TENSOR};
};

std::vector<Sample> readSamples(Indices indices, const std::function<Sample(std::size_t)>& read);
std::unique_ptr<Batch> stack(const std::vector<Sample>& samples);

/// A made-up sample that depends only on its index.
Sample sampleOfLength(std::size_t index, std::size_t length);

/// Stands in for a training step: takes a few milliseconds, and returns the mean square as the loss.
float trainOn(std::span<const float> values);

}  // namespace example
