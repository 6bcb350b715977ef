#pragma once

#include "core/engine/loader/loaded_batch.h"
#include "core/engine/loader/loading_sample.h"
#include "core/engine/loader/settings.h"
#include "core/engine/loader/transforms/transform.h"

#include <span>
#include <vector>

namespace loaderscope::inline engine {

/// Resize, crop, flip and normalise as one kernel, on pictures that cross to the GPU as they were decoded.
class GpuTransforms {
public:
    /// The settings must pass fitsGpuKernel().
    explicit GpuTransforms(const LoaderSettings& settings, const DeclaredFields& declared = {});

    /// What is left for the workers.
    const std::vector<Transform>& decoding() const { return decoding_; }
    /// What the kernel stands for, for a batch that it does not take.
    const std::vector<Transform>& onCpu() const { return onCpu_; }

    /// Whether all the samples that loaded have pictures in the same fields, of sizes that can be resized.
    bool takes(std::span<const Result<LoadingSample>> samples) const;
    /// Replaces each picture field of a batch that is on the GPU, in the order of its stream.
    Result<void> launch(LoadedBatch& batch) const;

private:
    Result<void> launchOn(BatchField& field, const LoadedBatch& batch) const;

    LoaderSettings settings_;
    std::vector<Transform> decoding_;
    std::vector<Transform> onCpu_;
};

}  // namespace loaderscope::inline engine
