#include "core/workbench/dataset/contents.h"

#include "core/datasets/check/checker.h"
#include "core/datasets/field_summary.h"
#include "core/engine/loader/transforms/transform.h"
#include "core/workbench/dataset/sample_contents.h"

namespace loaderscope::inline workbench {
namespace {

Shape extentOf(const StagedField& staged) {
    const Shape& shape = staged.field.shape;
    if (staged.layout == "CHW") return {shape[1], shape[2]};
    return staged.layout == "HWC" ? Shape{shape[0], shape[1]} : shape;
}

/// The targets that a dataset declares are moved in one go, ahead of their picture. Others are never moved.
bool targetsFitAfter(std::span<const StagedSample> stages, std::size_t last) {
    const auto movesPicture = [](const StagedSample& one) {
        return one.stage == "Resize" || one.stage == "Crop" || one.stage == "Flip";
    };
    const auto done = stages.first(last + 1);
    if (std::ranges::count(done, moveTargetsStage, &StagedSample::stage) == 0)
        return std::ranges::none_of(done, movesPicture);
    return std::ranges::none_of(stages.subspan(last + 1), movesPicture);
}

}  // namespace

std::string Contents::valueOf(const Field& field, std::span<const Field> all, std::size_t mostValues) const {
    const std::size_t mostTokens = 6 * mostValues;
    if (tokenizer_ && holdsTokens(field, all.size())) {
        const ByteSpan start =
            ByteSpan(field.data).first(std::min(field.data.size(), mostTokens * elementBytes(field.dtype)));
        const std::string text =
            tokenizer_->decode(wholeNumbersOf({.dtype = field.dtype, .data = {start.begin(), start.end()}}));
        return previewOf(stringField("", text), mostValues);
    }
    std::string chat;
    for (const auto& [role, content] : conversationIn(field, {}))
        chat.append(chat.empty() ? "" : " · ").append(role).append(": ").append(content);
    return previewOf(chat.empty() ? field : stringField("", chat), mostValues);
}

BatchText Contents::textOf(const std::vector<std::uint64_t>& samples) const {
    std::vector<Sample> read;
    read.reserve(samples.size());
    for (const std::uint64_t index : samples) read.push_back(dataset_->read(index).value_or(Sample()));
    return BatchText::ofSamples(read, tokenizer_);
}

SampleSummary Contents::summariseFields(const StagedSample& sample, bool targetsFit, int pictureSide,
                                        std::size_t mostValues) const {
    SampleSummary summary{.stage = sample.stage};
    const std::vector<std::string>& classes = dataset_->info().classes;
    // A field can be understood only among the others. A lone picture and its label need not be copied for that.
    std::vector<Field> all;
    all.reserve(sample.fields.size());
    const bool hasTargets =
        std::ranges::count_if(sample.fields, [](const StagedField& one) { return one.field.data.size() > 8; }) > 1 ||
        (!sample.fields.empty() && sample.fields.front().layout.empty() && !mediumOf(sample.fields.front().field));
    for (const StagedField& staged : sample.fields) all.push_back(hasTargets ? staged.field : Field{staged.field.name});
    const FieldHints hints = hasTargets ? hintsOf(*dataset_, all) : FieldHints();
    const bool hasOtherThanMask = std::ranges::any_of(sample.fields, [&](const StagedField& one) {
        return !isCalledMask(one.field.name, hints) && (isEncodedImage(one.field) || one.field.shape.size() > 2);
    });
    for (const StagedField& staged : sample.fields) {
        const Field& field = staged.field;
        const std::optional<Medium> encoded = mediumOf(field);
        FieldSummary& text = summary.fields.emplace_back(FieldSummary{field.name, describeType(field)});
        if (!encoded && staged.layout.empty()) text.value = valueOf(field, all, mostValues);
        if (field.name == "label" && isNumeric(field.dtype) && field.data.size() == elementBytes(field.dtype)) {
            const double label = elementAsDouble(field.dtype, field.data.data());
            if (label >= 0 && label < static_cast<double>(classes.size()))
                text.value += " (" + classes[static_cast<std::size_t>(label)] + ")";
        }
        if (!summary.picture.empty() || summary.error) continue;
        const bool isTarget = isCalledMask(field.name, hints) || (field.shape.size() == 2 && field.shape[1] <= 5);
        if (hasOtherThanMask && isTarget) continue;
        if (const std::optional<Sound> sound = Sound::of(field, hints.sampleRate)) {
            summary.picture = sound->thumbnail(pictureSide);
            summary.pictureExtent = field.shape;
        } else if (encoded == Medium::Sound) {
            if (const Result<Sound> clip = Sound::decode(field.data))
                summary.picture = clip->thumbnail(pictureSide);
            else
                summary.error = clip.error();
        } else if (!encoded) {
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
        if (hasTargets && targetsFit && !summary.picture.empty() && field.shape.size() < 4) {
            const Plane plane = summary.pictureExtent.size() < 2 ? Plane() : planeOf(summary.pictureExtent);
            annotate(summary.picture, {plane.height, plane.width}, field, all, hints);
        }
    }
    return summary;
}

SampleSummary Contents::summarise(std::uint64_t index, int pictureSide, std::size_t mostValues) const {
    Result<Sample> sample = dataset_->read(index);
    if (!sample) return {.origin = dataset_->locate(index).value_or(SampleOrigin{}), .error = sample.error()};
    StagedSample stored;
    for (Field& field : sample->fields) stored.fields.push_back({std::move(field)});
    SampleSummary summary = summariseFields(stored, true, pictureSide, mostValues);
    summary.origin = sample->origin;
    if (summary.error) summary.error = placedInSample(*summary.error, *sample, {.name = summary.pictureField});
    return summary;
}

SampleSummary Contents::summariseLoaded(std::uint32_t epoch, std::uint64_t index, int pictureSide) const {
    // A picture that is only decoded can be decoded at a fraction of its size.
    if (!settings_.resize && !settings_.crop && !settings_.flip && !settings_.normalize && !settings_.cast)
        return summarise(index, pictureSide);
    const auto stages = recomputeSample(*dataset_, settings_, epoch, index);
    return stages ? summariseFields(stages->back(), targetsFitAfter(*stages, stages->size() - 1), pictureSide)
                  : SampleSummary{.error = stages.error()};
}

std::vector<SampleSummary> Contents::summariseStages(std::uint32_t epoch, std::uint64_t index, int pictureSide) const {
    const auto stages = recomputeSample(*dataset_, settings_, epoch, index);
    if (!stages) return {{.error = stages.error()}};
    std::vector<SampleSummary> summaries;
    for (const StagedSample& stage : *stages)
        summaries.push_back(summariseFields(stage, targetsFitAfter(*stages, summaries.size()), pictureSide));
    return summaries;
}

}  // namespace loaderscope::inline workbench
