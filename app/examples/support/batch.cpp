#include "support/batch.h"

#include <algorithm>
#include <thread>

namespace example {

std::size_t elementCount(const Shape& shape) {
    std::size_t count = 1;
    for (const std::int64_t extent : shape) count *= static_cast<std::size_t>(extent);
    return count;
}

Buffer makeBuffer(std::size_t count) {
    Buffer buffer(static_cast<float*>(ls_malloc(count * sizeof(float))), [](float* values) { ls_free(values, 0); });
    if (!buffer) throw std::bad_alloc();
    std::fill_n(buffer.get(), count, 0.0F);
    return buffer;
}

StackedBatch::StackedBatch(const std::vector<Sample>& samples)
    : shape_{std::ssize(samples), std::ssize(samples.front())}, values_(makeBuffer(elementCount(shape_))) {
    float* row = values_.get();
    for (const Sample& sample : samples) row = std::copy(sample.begin(), sample.end(), row);
    self_.owns(values_.get());
    self_.describe(LS_FLOAT32, shape_, values_.get(), "features");
}

std::vector<Sample> readSamples(Indices indices, const std::function<Sample(std::size_t)>& read) {
    std::vector<Sample> samples;
    for (const std::size_t index : indices) {
        const annotate::SampleScope sample(index);
        const annotate::StageScope stage("Read");
        samples.push_back(read(index));
    }
    return samples;
}

std::unique_ptr<Batch> stack(const std::vector<Sample>& samples) {
    const annotate::StageScope stage("Collate");
    return std::make_unique<StackedBatch>(samples);
}

Sample sampleOfLength(std::size_t index, std::size_t length) {
    Sample sample(length);
    for (std::size_t at = 0; at < length; ++at) sample[at] = static_cast<float>((index * 37 + at * 11) % 100) / 100;
    return sample;
}

float trainOn(std::span<const float> values) {
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
    float sum = 0;
    for (const float value : values) sum += value * value;
    return sum / static_cast<float>(values.size());
}

}  // namespace example
