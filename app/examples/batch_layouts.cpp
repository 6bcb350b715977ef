// A ragged batch is resized, made noncontiguous and shared.
//
// The training loop keeps one sample of each batch to look at later. That sample is a slice of
// the batch's buffer, so keeping it keeps all the others too.

#include "ragged_batch.h"
#include "support/loader.h"

#include <algorithm>
#include <list>

using namespace example;

std::unique_ptr<Batch> loadBatch(Indices indices, const RaggedBatch::Slot& blank) {
    std::vector<Shape> shapes;
    for (const std::size_t index : indices) shapes.push_back({static_cast<std::int64_t>(72 + index * 29 % 96), 128});
    auto batch = std::make_unique<RaggedBatch>();
    batch->resize(shapes);

    for (std::size_t slot = 0; slot < indices.size(); ++slot) {
        const annotate::SampleScope sample(indices[slot]);
        const annotate::StageScope stage("Decode");
        std::ranges::fill((*batch)[slot].values(), static_cast<float>(indices[slot]) / 128);
    }

    // One picture is enlarged, and one is masked by a blank that all batches share.
    const annotate::StageScope stage("Augment");
    const float shade = *(*batch)[2].data;
    batch->resizeSample(2, {192, 128});
    std::ranges::fill((*batch)[2].values(), shade);
    batch->setSample(5, blank);
    return batch;
}

class Gallery {
public:
    void keep(const RaggedBatch::Slot& sample) {
        Picture& picture = pictures_.emplace_back();
#if FIXED
        // A copy holds only its own values.
        picture.buffer = makeBuffer(sample.values().size());
        picture.data = picture.buffer.get();
        std::ranges::copy(sample.values(), picture.data);
        picture.self.owns(picture.data);
#else
        picture.buffer = sample.buffer;
        picture.data = sample.data;
        picture.self.shares(picture.data);
#endif
        picture.self.describe(LS_FLOAT32, sample.shape, picture.data);
        self_.owns(picture.self);
    }

private:
    struct Picture {
        Buffer buffer;
        float* data = nullptr;
        annotate::Object self{"Picture", {}, LS_ROLE_VIEW};
    };

    std::list<Picture> pictures_;
    annotate::Object self_{"Gallery"};
};

int main() {
    const Buffer zeros = makeBuffer(96 * 128);
    const RaggedBatch::Slot blank{zeros, zeros.get(), {96, 128}};
    Gallery gallery;

    Loader loader(128, {.batchSize = 8}, [&](Indices indices) { return loadBatch(indices, blank); });
    while (const RaggedBatch* batch = loader.next<RaggedBatch>()) {
        trainOn((*batch)[0].values());
        gallery.keep((*batch)[0]);
    }
}
