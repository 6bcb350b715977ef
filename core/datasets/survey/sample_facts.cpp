#include "core/datasets/survey/sample_facts.h"

#include "core/datasets/check/checker.h"

namespace loaderscope::inline datasets {

Plane planeOf(const Shape& shape, bool channelsFirst) {
    const auto isChannelCount = [](std::int64_t extent) { return extent == 1 || extent == 3 || extent == 4; };
    const auto last = shape.rbegin();
    if (shape.size() >= 3 && !channelsFirst && isChannelCount(last[0])) return {last[2], last[1], last[0]};
    if (shape.size() >= 3 && isChannelCount(last[2])) return {last[1], last[0], last[2], true};
    return {last[1], last[0]};
}

SampleFacts SampleFacts::read(const Dataset& dataset, std::uint64_t index) {
    Result<Sample> sample = dataset.read(index);
    if (!sample) return {{index, dataset.locate(index).value_or(SampleOrigin{})}, std::move(sample.error())};
    SampleFacts facts{std::move(*sample)};
    facts.pictures.reserve(facts.sample.fields.size());
    for (const Field& field : facts.sample.fields) {
        std::optional<ImageHeader>& picture = facts.pictures.emplace_back();
        if (!isEncodedImage(field)) continue;
        if (Result<ImageHeader> header = readImageHeader(field.data))
            picture = *header;
        else if (!facts.error)
            facts.error = placedInSample(std::move(header.error()), facts.sample, field);
    }
    return facts;
}

std::optional<std::size_t> SampleFacts::positionOf(std::string_view fieldName) const {
    for (std::size_t position = 0; position < sample.fields.size(); ++position) {
        if (sample.fields[position].name == fieldName) return position;
    }
    return std::nullopt;
}

Shape SampleFacts::shapeOf(std::size_t position) const {
    const std::optional<ImageHeader>& picture = pictures[position];
    return picture ? Shape{picture->height, picture->width, picture->channels} : sample.fields[position].shape;
}

std::uint64_t valueCount(const Field& field) {
    return isNumeric(field.dtype) ? field.data.size() / elementBytes(field.dtype) : field.ends.size();
}

}  // namespace loaderscope::inline datasets
