#include "core/engine/loader/gpu_transforms.h"

#include "core/engine/device/picture_kernel.h"
#include "core/engine/loader/transforms/geometry.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>

namespace loaderscope::inline engine {

GpuTransforms::GpuTransforms(const LoaderSettings& settings, const DeclaredFields& declared) : settings_(settings) {
    for (Transform& transform : transformsFor(settings, declared))
        (transform.needsPicture ? onCpu_ : decoding_).push_back(std::move(transform));
}

bool GpuTransforms::takes(std::span<const Result<LoadingSample>> samples) const {
    std::optional<std::set<std::string_view>> common;
    for (const Result<LoadingSample>& sample : samples) {
        if (!sample) continue;
        std::set<std::string_view> pictures;
        for (const LoadingField& field : sample->fields) {
            if (!field.isRgbPicture()) continue;
            if (std::ranges::max(field.shape()) > INT32_MAX) return false;
            if (settings_.resize && !resizedShape(field.shape(), *settings_.resize)) return false;
            pictures.insert(field.name());
        }
        if (pictures.empty() || (common && pictures != common)) return false;
        common = std::move(pictures);
    }
    return common.has_value();
}

Result<void> GpuTransforms::launch(LoadedBatch& batch) const {
    for (const auto& field : batch.fields) {
        if (field->layout().holdsRgbPictures()) LS_TRY(launchOn(*field, batch));
    }
    return {};
}

Result<void> GpuTransforms::launchOn(BatchField& field, const LoadedBatch& batch) const {
    const std::int64_t side = *settings_.crop;
    const auto narrow = [](std::int64_t extent) { return static_cast<std::int32_t>(extent); };
    std::vector<PictureJob> jobs;
    std::uint64_t offsetBytes = 0;
    for (const Shape& from : field.layout().extents) {
        LS_ASSIGN(const Shape to, settings_.resize ? resizedShape(from, *settings_.resize) : from);
        jobs.push_back({offsetBytes, narrow(from[0]), narrow(from[1]), narrow(to[0]), narrow(to[1]),
                        narrow(cropStart(to[0], side)), narrow(cropStart(to[1], side)),
                        settings_.flip && isMirrored(settings_.seed, batch.epoch, batch.samples[jobs.size()])});
        offsetBytes += static_cast<std::uint64_t>(from[0] * from[1] * 3);
    }

    const Shape planes{3, side, side};
    FieldLayout layout{field.layout().name, DType::Float32, "CHW", Collation::List, std::vector(jobs.size(), planes)};
    if (settings_.collate != CollateMode::List) {
        layout.collation = settings_.collate == CollateMode::Pad ? Collation::Pad : Collation::Stack;
        layout.paddedShape = planes;
    }
    return field.recompute(std::move(layout), [&](const Batch& from, Batch& to) -> Result<void> {
        LS_ASSIGN(const ConstSampleView source, from.sample(0));
        LS_ASSIGN(const SampleView target, to.sample(0));
        PictureCanvas canvas{reinterpret_cast<const std::uint8_t*>(source.bytes().data()),
                             reinterpret_cast<float*>(target.bytes().data()), narrow(side)};
        std::ranges::copy(imageNetMean, canvas.mean);
        std::ranges::copy(imageNetDeviation, canvas.deviation);
        return to.residence().order->preparePictures(canvas, jobs);
    });
}

}  // namespace loaderscope::inline engine
