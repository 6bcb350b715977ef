#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/transforms/transform.h"

namespace loaderscope::inline engine {

/// A dataset and the transforms to apply to its samples. Copies share the dataset.
class MappedDataset {
public:
    using StageObserver = std::function<void(std::string_view stage, const LoadingSample&)>;

    explicit MappedDataset(std::shared_ptr<const Dataset> source, std::vector<Transform> transforms = {});

    /// Adds a last transform. Nothing runs before get().
    [[nodiscard]] MappedDataset map(Transform transform) const;
    const Dataset& source() const { return *source_; }

    /// Reads and transforms one sample on the calling thread. An error names the sample and where it is stored.
    Result<LoadingSample> get(std::uint64_t index, const LoadContext& context,
                              const StageObserver& afterStage = {}) const;

private:
    Result<LoadingSample> read(std::uint64_t index, const LoadContext& context) const;

    std::shared_ptr<const Dataset> source_;
    std::vector<Transform> transforms_;
};

/// Goes on with a sample that has been read. An error names the sample and where it is stored.
Result<LoadingSample> applyTransforms(std::span<const Transform> transforms, LoadingSample sample,
                                      const LoadContext& context, const MappedDataset::StageObserver& afterStage = {});

/// Fails if the settings transform pictures and none of the dataset's first samples has one.
Result<void> checkPicturesExist(const Dataset& dataset, const LoaderSettings& settings, const std::stop_token& stop);

}  // namespace loaderscope::inline engine
