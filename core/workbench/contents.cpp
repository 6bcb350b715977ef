#include "core/workbench/contents.h"

#include "core/formats/checker.h"
#include "core/formats/field_summary.h"

#include <fmt/format.h>

namespace loaderscope {
namespace {

constexpr std::uint64_t maxStoredBytesShown = 4 * MiB;
constexpr int maxPictureSide = 2048;

std::string typeOf(const Field& field) {
    if (isEncodedImage(field)) {
        if (const Result<ImageHeader> header = readImageHeader(field.data)) {
            return fmt::format("{} {}", nameOf(header->codec),
                               formatExtent({header->height, header->width, header->channels}));
        }
    }
    return field.shape.empty() ? std::string(nameOf(field.dtype))
                               : fmt::format("{} {}", nameOf(field.dtype), formatShape(field.shape));
}

Shape extentOf(const StagedField& staged) {
    const Shape& shape = staged.field.shape;
    if (staged.layout == "CHW") return {shape[1], shape[2]};
    return staged.layout == "HWC" ? Shape{shape[0], shape[1]} : shape;
}

}  // namespace

SampleSummary Contents::summariseFields(const StagedSample& sample, int pictureSide) const {
    SampleSummary summary{.stage = sample.stage};
    const std::vector<std::string>& classes = dataset_->info().classes;
    for (const StagedField& staged : sample.fields) {
        const Field& field = staged.field;
        const bool encoded = isEncodedImage(field);
        FieldSummary& text = summary.fields.emplace_back(FieldSummary{field.name, typeOf(field)});
        if (!encoded && staged.layout.empty()) text.value = previewOf(field);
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

SampleSummary Contents::summarise(std::uint64_t index, int pictureSide) const {
    Result<Sample> sample = dataset_->read(index);
    if (!sample) return {.origin = dataset_->locate(index).value_or(SampleOrigin{}), .error = sample.error()};
    StagedSample stored;
    for (Field& field : sample->fields) stored.fields.push_back({std::move(field)});
    SampleSummary summary = summariseFields(stored, pictureSide);
    summary.origin = sample->origin;
    if (summary.error) summary.error = placedInSample(*summary.error, *sample, {.name = summary.pictureField});
    return summary;
}

SampleSummary Contents::summariseLoaded(std::uint32_t epoch, std::uint64_t index, int pictureSide) const {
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

SampleContents Contents::load(std::uint64_t index) const {
    SampleContents contents{.origin = dataset_->locate(index).value_or(SampleOrigin{}),
                            .stored = dataset_->readStored(index, maxStoredBytesShown).value_or(Bytes{})};
    Result<Sample> sample = dataset_->read(index);
    if (!sample) {
        contents.error = sample.error();
        return contents;
    }
    for (Field& field : sample->fields) {
        FieldContents entry{.type = typeOf(field)};
        StagedField staged{std::move(field)};
        if (!isEncodedImage(staged.field)) {
            entry.picture = pictureOf(staged, maxPictureSide);
        } else if (Result<Image> image = decodeImage(staged.field.data)) {
            entry.picture = pictureOf(*image, maxPictureSide);
            entry.pixels = Field{staged.field.name,
                                 DType::UInt8,
                                 {image->height, image->width, image->channels},
                                 std::move(image->pixels)};
        } else {
            contents.error = placedInSample(image.error(), *sample, staged.field);
        }
        entry.field = std::move(staged.field);
        if (entry.pixels || isNumeric(entry.field.dtype))
            entry.range = valueRangeOf(entry.pixels ? *entry.pixels : entry.field);
        contents.fields.push_back(std::move(entry));
    }
    return contents;
}

}  // namespace loaderscope
