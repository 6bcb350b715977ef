#include "core/engine/loader/mapped_dataset.h"

#include "core/datasets/images/image.h"

#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

constexpr std::string_view readStage = "Read";

/// Whether it took any field.
Result<bool> applyTransform(const Transform& transform, LoadingSample& sample, const LoadContext& context) {
    std::optional<ScopedStage> stage;
    for (LoadingField& field : sample.fields) {
        if (!transform.takes(field, sample)) continue;
        if (!stage) stage.emplace(transform.stage, context, sample.index, transform.where);
        LS_TRY(transform.apply(field, sample, context));
    }
    if (!stage && transform.needsPicture) {
        return fail({.cause = fmt::format("the sample has no image for the {} stage", transform.stage),
                     .fix = "repair or remove the sample"});
    }
    return stage.has_value();
}

}  // namespace

MappedDataset::MappedDataset(std::shared_ptr<const Dataset> source, std::vector<Transform> transforms)
    : source_(std::move(source)), transforms_(std::move(transforms)) {}

MappedDataset MappedDataset::map(Transform transform) const {
    MappedDataset mapped = *this;
    mapped.transforms_.push_back(std::move(transform));
    return mapped;
}

Result<LoadingSample> MappedDataset::read(std::uint64_t index, const LoadContext& context) const {
    const ScopedStage stage(readStage, context, index);
    LS_ASSIGN(Sample stored, source_->read(index));
    LoadingSample sample{index, std::move(stored.origin)};
    sample.fields.reserve(stored.fields.size());
    for (Field& field : stored.fields) sample.fields.emplace_back(std::move(field));
    return sample;
}

Result<LoadingSample> MappedDataset::get(std::uint64_t index, const LoadContext& context,
                                         const StageObserver& afterStage) const {
    Result<LoadingSample> sample = read(index, context);
    if (!sample) {
        sample.error().sample = index;
        return sample;
    }
    if (afterStage) afterStage(readStage, *sample);
    return applyTransforms(transforms_, std::move(*sample), context, afterStage);
}

Result<LoadingSample> applyTransforms(std::span<const Transform> transforms, LoadingSample sample,
                                      const LoadContext& context, const MappedDataset::StageObserver& afterStage) {
    for (const Transform& transform : transforms) {
        Result<bool> applied = applyTransform(transform, sample, context);
        if (!applied) {
            Error& error = applied.error();
            error.file = sample.origin.file;
            error.offsetBytes = sample.origin.offsetBytes;
            error.sample = sample.index;
            return fail(std::move(error));
        }
        if (*applied && afterStage) afterStage(transform.stage, sample);
    }
    return sample;
}

Result<void> checkPicturesExist(const Dataset& dataset, const LoaderSettings& settings, const std::stop_token& stop) {
    constexpr std::uint64_t samplesToTry = 32;
    const std::vector<Transform> transforms = transformsFor(settings);
    const auto needy = std::find_if(transforms.begin(), transforms.end(), std::mem_fn(&Transform::needsPicture));
    if (needy == transforms.end()) return {};

    bool anyRead = false;
    bool anyEncoded = false;
    for (std::uint64_t index = 0; index < samplesToTry; ++index) {
        if (dataset.waitForIndex(index + 1, stop).samples <= index) break;
        if (stop.stop_requested()) return {};
        Result<Sample> sample = dataset.read(index);
        if (!sample) continue;
        anyRead = true;
        for (Field& field : sample->fields) {
            anyEncoded = anyEncoded || isEncodedImage(field);
            if ((anyEncoded && settings.decode) || LoadingField(std::move(field)).isRgbPicture()) return {};
        }
    }
    if (!anyRead || stop.stop_requested()) return {};
    return fail({.cause = fmt::format("there is no image for the {} stage: {}", needy->stage,
                                      anyEncoded ? "decoding is turned off"
                                                 : "the first samples hold no image file and no H×W×3 uint8 array"),
                 .fix = anyEncoded ? "turn decoding on" : "turn off resize, crop, flip and normalize for this dataset",
                 .file = dataset.info().path});
}

}  // namespace loaderscope::inline engine
