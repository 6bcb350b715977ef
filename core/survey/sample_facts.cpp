#include "core/survey/sample_facts.h"

#include "core/formats/checker.h"

namespace loaderscope {

Plane planeOf(const Shape& shape, bool channelsFirst) {
    const auto isChannelCount = [](std::int64_t extent) { return extent == 1 || extent == 3 || extent == 4; };
    if (shape.size() == 3 && !channelsFirst && isChannelCount(shape[2])) return {shape[0], shape[1], shape[2]};
    if (shape.size() == 3 && isChannelCount(shape[0])) return {shape[1], shape[2], shape[0], true};
    return {shape[shape.size() - 2], shape.back()};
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

}  // namespace loaderscope
