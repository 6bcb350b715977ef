#include "core/workbench/program/batch_preview.h"

#include "core/datasets/field_summary.h"
#include "core/workbench/dataset/frames.h"
#include "core/workbench/dataset/tensor_slice.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

constexpr std::size_t mostCards = 4096;

/// The same for all of a batch's pictures, so that they can be compared.
struct Colouring {
    ChannelScales scales{};
    ValueRange range;
    bool isHeatMap = false;
    std::string note;
};

Field sampleAsPicture(Field sample) {
    std::optional<Field> strip = frameStripOf(sample, framesOnCard);
    return strip ? *std::move(strip) : std::move(sample);
}

/// Some thousands of values with their channels, spread over a few samples.
std::vector<std::pair<double, std::size_t>> spotCheck(const BatchValues& values, const CapturedField& field) {
    constexpr std::size_t mostSamples = 16;
    constexpr std::int64_t pixelsEach = 509;
    std::vector<std::pair<double, std::size_t>> found;
    const std::size_t count = std::clamp<std::size_t>(values.sampleCount(), 1, mostCards);
    for (std::size_t slot = 0; slot < count; slot += (count + mostSamples - 1) / mostSamples) {
        std::optional<Field> sample = values.valuesOf(field, slot);
        if (sample) sample = sampleAsPicture(*std::move(sample));
        if (!sample || !isNumeric(sample->dtype) || sample->shape.size() < 2 || sample->data.empty()) continue;
        const Plane plane = planeOf(sample->shape);
        for (std::int64_t pick = 0; pick < pixelsEach; ++pick) {
            const std::int64_t pixel = pick * plane.height * plane.width / pixelsEach;
            for (std::int64_t channel = 0; channel < plane.channels; ++channel) {
                const std::int64_t index = plane.indexOf(pixel / plane.width, pixel % plane.width, channel);
                const double value = elementAsDouble(sample->dtype, &sample->data[index * elementBytes(sample->dtype)]);
                if (std::isfinite(value)) found.emplace_back(value, channel);
            }
        }
    }
    return found;
}

ChannelScales evenScales(double factor, double offset) {
    return {{{factor, offset}, {factor, offset}, {factor, offset}, {factor, offset}}};
}

Colouring colouringOf(const BatchValues& values, const CapturedField& field, const Field& first) {
    const auto spots = spotCheck(values, field);
    if (spots.empty()) return {.isHeatMap = true};
    const ValueRange range{std::ranges::min(spots).first, std::ranges::max(spots).first};
    const std::int64_t channels = planeOf(first.shape).channels;
    const bool hasChannelAxis = first.shape.size() > 2 && (channels > 1 || std::ranges::count(first.shape, 1) > 0);
    const std::string span = fmt::format("from {:.3g} to {:.3g}", range.lowest, range.highest);
    if (first.dtype == DType::UInt8 && (hasChannelAxis || range.highest > 32)) return {evenScales(1, 0)};
    if (!hasChannelAxis) return {.range = range, .isHeatMap = true, .note = "Heat maps, " + span + "."};
    if (range.lowest >= 0 && range.highest <= 1) return {evenScales(255, 0)};

    if (const std::vector<double>& mean = values.mean(); mean.size() == 1 || std::cmp_equal(mean.size(), channels)) {
        const double white = mean.front() > 1 ? 1 : 255;
        ChannelScales scales = evenScales(1, 0);
        for (std::size_t channel = 0; channel < scales.size(); ++channel)
            scales[channel] = {values.deviation()[channel % mean.size()] * white, mean[channel % mean.size()] * white};
        // The normalisation may belong to another field. Erasing and noise, though, leave some values out of range.
        const auto isColour = [&](const auto& spot) {
            return std::abs(spot.first * scales[spot.second].factor + scales[spot.second].offset - 127.5) <= 135;
        };
        if (10 * std::ranges::count_if(spots, isColour) >= 8 * std::ssize(spots)) {
            return {.scales = scales,
                    .note = fmt::format("De-normalised for display, with mean {:.3g} and deviation {:.3g}.",
                                        fmt::join(mean, " "), fmt::join(values.deviation(), " "))};
        }
    }
    const double factor = range.highest > range.lowest ? 255 / (range.highest - range.lowest) : 0;
    return {.scales = evenScales(factor, -range.lowest * factor), .note = "Stretched for display, " + span + "."};
}

/// One sample's, before any thinning.
Shape wholeShapeOf(const BatchValues& values, const CapturedField& field, std::size_t slot) {
    const Shape& shape = field.parts[slot < field.parts.size() ? slot : 0].shape;
    return field.isList() || !values.isBySample(field) ? shape : Shape(shape.begin() + 1, shape.end());
}

/// A mask of wide numbers, or of many objects, takes more bytes than its picture.
const CapturedField* largestField(const BatchValues& values, const FieldHints& hints) {
    const auto weightOf = [&](const CapturedField& field) {
        std::size_t bytes = 0;
        for (const CapturedTensor& part : field.parts) bytes += part.data.size();
        const Shape shape = wholeShapeOf(values, field, 0);
        const std::string& dtype = field.parts.front().dtype;
        const bool isPicture = shape.size() >= 3 && (dtype == "uint8" || dtype.find("float") != std::string::npos) &&
                               std::min(planeOf(shape).height, planeOf(shape).width) > 4 &&
                               !isCalledMask(field.name(), hints);
        return std::tuple(bytes > 0 && (values.isBySample(field) || values.sampleCount() <= 1), isPicture, bytes);
    };
    const auto largest = std::ranges::max_element(values.fields(), {}, weightOf);
    return largest != values.fields().end() && std::get<0>(weightOf(*largest)) ? &*largest : nullptr;
}

/// One box that cannot be corners shows that none of the batch's are.
void agreeOnBoxFormat(std::vector<BatchPreview::Card>& cards) {
    BoxFormat agreed = BoxFormat::Xyxy;
    for (const BatchPreview::Card& card : cards) agreed = std::max(agreed, card.picture.marks.format);
    for (BatchPreview::Card& card : cards) card.picture.marks.format = agreed;
}

const CapturedField* labelField(const BatchValues& values, const CapturedField* main) {
    const auto found = std::ranges::find_if(values.fields(), [&](const CapturedField& field) {
        return &field != main && values.isBySample(field) && !field.isList() && field.parts.front().shape.size() == 1;
    });
    return found == values.fields().end() ? nullptr : &*found;
}

}  // namespace

BatchPreview::BatchPreview(std::unique_ptr<const BatchValues> captured, const BatchDetail& batch)
    : values(std::move(captured)), reading(BatchReading::of(*values)) {
    constexpr double pixelsInAll = 600'000;
    for (const event::ClipRead& clip : batch.clips) {
        if (const SlotDetail* slot = batch.slotOf(clip.sample); slot && clip.fate != ClipFate::Changed)
            rates_[slot - batch.slots.data()] = clip.rate;
    }
    const CapturedField* main = largestField(*values, reading.hints);
    if (!main) return;
    field = main->name();
    cards.resize(std::clamp<std::size_t>(values->sampleCount(), 1, mostCards));
    const int side = std::clamp(static_cast<int>(std::sqrt(pixelsInAll / static_cast<double>(cards.size()))), 24, 256);
    const CapturedField* labels = labelField(*values, main);
    std::optional<Colouring> colours;
    for (std::size_t slot = 0; slot < cards.size(); ++slot) {
        if (const std::optional<Field> label = labels ? values->valuesOf(*labels, slot) : std::nullopt)
            cards[slot].label = labels->name() + " = " + previewOf(*label);
        std::optional<Field> sample = values->valuesOf(*main, slot);
        if (!sample) continue;
        Picture& picture = cards[slot].picture;
        if (const std::optional<Sound> sound = Sound::of(*sample, rateOf(slot))) {
            picture = sound->thumbnail(side);
            cards[slot].label += (cards[slot].label.empty() ? "" : "\n") + sound->summary();
            if (sound->rate) cards[slot].extent = fmt::format("{:.3g} kHz", static_cast<double>(*sound->rate) / 1000);
            continue;
        }
        if (!isNumeric(sample->dtype) || sample->shape.size() < 2 || sample->data.empty()) {
            cards[slot].text = previewOf(*sample, 32);
            continue;
        }
        if (!colours) colours = colouringOf(*values, *main, sampleAsPicture(*sample));
        const bool isClip = sample->shape.size() > 3;
        sample = sampleAsPicture(*std::move(sample));
        picture = colours->isHeatMap ? heatMapOf(*sample, colours->range, TensorSlice(sample->shape), side)
                                     : pictureOf(*sample, planeOf(sample->shape), colours->scales, side);
        const Plane whole = planeOf(wholeShapeOf(*values, *main, slot));
        if (!isClip) annotate(picture, {whole.height, whole.width}, *sample, fieldsOf(slot, main), reading.hints);
    }
    if (colours) colouring = colours->note;
    agreeOnBoxFormat(cards);
    addTextCards();
}

void BatchPreview::addTextCards() {
    constexpr std::size_t tokensOnCard = 40;
    const BatchText& text = reading.text;
    for (auto row = text.rows.rbegin(); row != text.rows.rend() && text.tokenizer; ++row) {
        if (!row->slot || *row->slot >= cards.size()) continue;
        // What all rows begin with would fill every card alike.
        const std::size_t skipped =
            text.sharedPrefix > 4 && text.sharedPrefix < row->attendedIds.size() ? text.sharedPrefix : 0;
        const auto ids = std::span(row->attendedIds).subspan(skipped);
        cards[*row->slot].text =
            (skipped > 0 ? "…" : "") + text.tokenizer->decode(ids.first(std::min(ids.size(), tokensOnCard)));
        cards[*row->slot].label = row->summary();
    }
}

std::optional<std::uint64_t> BatchPreview::rateOf(std::size_t slot) const {
    return rates_.contains(slot) ? rates_.at(slot) : reading.hints.sampleRate;
}

std::vector<Field> BatchPreview::fieldsOf(std::size_t slot, const CapturedField* leftOut) const {
    std::vector<Field> fields;
    for (const CapturedField& captured : values->fields()) {
        // What is not by sample, such as all samples' boxes in one array, belongs on no one picture.
        if (leftOut && (&captured == leftOut || (!values->isBySample(captured) && values->sampleCount() > 1))) continue;
        if (std::optional<Field> part = values->valuesOf(captured, slot)) fields.push_back(std::move(*part));
    }
    return fields;
}

SampleContents BatchPreview::contentsOf(std::size_t slot) const {
    FieldHints hints = reading.hints;
    hints.sampleRate = rateOf(slot);
    SampleContents contents =
        SampleContents::of({.index = slot, .fields = fieldsOf(slot, nullptr)}, hints, reading.text.tokenizer.get());
    contents.mainField = field;
    if (slot < cards.size()) contents.marks = cards[slot].picture.marks;
    return contents;
}

}  // namespace loaderscope::inline workbench
