#include "core/workbench/dataset/contents.h"

#include "core/datasets/check/checker.h"
#include "core/datasets/field_summary.h"
#include "core/workbench/dataset/sample_contents.h"

namespace loaderscope::inline workbench {
namespace {

Shape extentOf(const StagedField& staged) {
    const Shape& shape = staged.field.shape;
    if (staged.layout == "CHW") return {shape[1], shape[2]};
    return staged.layout == "HWC" ? Shape{shape[0], shape[1]} : shape;
}

}  // namespace

SampleSummary Contents::summariseFields(const StagedSample& sample, int pictureSide, std::size_t mostValues) const {
    SampleSummary summary{.stage = sample.stage};
    const std::vector<std::string>& classes = dataset_->info().classes;
    for (const StagedField& staged : sample.fields) {
        const Field& field = staged.field;
        const bool encoded = isEncodedImage(field);
        FieldSummary& text = summary.fields.emplace_back(FieldSummary{field.name, describeType(field)});
        if (!encoded && staged.layout.empty()) text.value = previewOf(field, mostValues);
        if (field.name == "label" && isNumeric(field.dtype) && field.data.size() == elementBytes(field.dtype)) {
            const double label = elementAsDouble(field.dtype, field.data.data());
            if (label >= 0 && label < static_cast<double>(classes.size()))
                text.value += " (" + classes[static_cast<std::size_t>(label)] + ")";
        }
        if (!summary.picture.empty() || summary.error) continue;
        if (!encoded) {
            summary.picture = pictureOf(staged, pictureSide);
            summary.pictureExtent = extentOf(staged);
        } else if (const Result<Image> image = decodeThumbnail(field.data, pictureSide)) {
            const ImageHeader header = readImageHeader(field.data).value_or(ImageHeader{});
            summary.picture = pictureOf(*image, pictureSide);
            summary.pictureExtent = {header.height, header.width};
        } else {
            summary.error = image.error();
        }
        summary.pictureField = field.name;
        summary.denormalised = staged.normalized;
    }
    return summary;
}

SampleSummary Contents::summarise(std::uint64_t index, int pictureSide, std::size_t mostValues) const {
    Result<Sample> sample = dataset_->read(index);
    if (!sample) return {.origin = dataset_->locate(index).value_or(SampleOrigin{}), .error = sample.error()};
    StagedSample stored;
    for (Field& field : sample->fields) stored.fields.push_back({std::move(field)});
    SampleSummary summary = summariseFields(stored, pictureSide, mostValues);
    summary.origin = sample->origin;
    if (summary.error) summary.error = placedInSample(*summary.error, *sample, {.name = summary.pictureField});
    return summary;
}

SampleSummary Contents::summariseLoaded(std::uint32_t epoch, std::uint64_t index, int pictureSide) const {
    // A picture that is only decoded can be decoded at a fraction of its size.
    if (!settings_.resize && !settings_.crop && !settings_.flip && !settings_.normalize && !settings_.cast)
        return summarise(index, pictureSide);
    const auto stages = recomputeSample(*dataset_, settings_, epoch, index);
    return stages ? summariseFields(stages->back(), pictureSide) : SampleSummary{.error = stages.error()};
}

std::vector<SampleSummary> Contents::summariseStages(std::uint32_t epoch, std::uint64_t index, int pictureSide) const {
    const auto stages = recomputeSample(*dataset_, settings_, epoch, index);
    if (!stages) return {{.error = stages.error()}};
    std::vector<SampleSummary> summaries;
    for (const StagedSample& stage : *stages) summaries.push_back(summariseFields(stage, pictureSide));
    return summaries;
}

}  // namespace loaderscope::inline workbench
