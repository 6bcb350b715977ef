#include "core/workbench/program/stage_pictures.h"

#include "core/workbench/dataset/annotations.h"
#include "core/workbench/program/batch_values.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::inline workbench {
namespace {

Picture thumbnailOf(const CapturedTensor& tensor, const nlohmann::json& about) {
    constexpr int longestSide = 512;
    const Shape& shape = tensor.keptShape;
    if (tensor.dtype != "uint8" || shape.size() != 3 || tensor.data.empty() || shape[2] > 3) return {};
    const Field levels{"", DType::UInt8, shape, {tensor.data.begin(), tensor.data.end()}};
    Picture picture = about.at("is_mask")
                          ? paletteOf(levels, longestSide)
                          : pictureOf(levels, {shape[0], shape[1], shape[2]}, ChannelScales{}, longestSide);
    PictureMarks& marks = picture.marks;
    marks = {.width = about.at("extent").at(1), .height = about.at("extent").at(0)};
    for (const nlohmann::json& box : about.at("boxes")) marks.boxes.push_back({box.get<std::array<double, 4>>()});
    if (const std::optional<BoxFormat> format = boxFormatNamed(about.at("box_format").get<std::string>()))
        marks.format = *format;
    else
        marks.guessFormat();
    return picture;
}

std::vector<StagePictures::Track> keptTracks(ByteSpan kept, std::uint32_t slot) try {
    const Result<CapturedTensors> captured = readCapturedTensors(kept);
    if (!captured) return {};
    const auto about = nlohmann::json::parse(captured->about);
    std::map<int, StagePictures::Track> tracks;
    for (std::size_t at = 0; at < captured->tensors.size(); ++at) {
        const CapturedTensor& tensor = captured->tensors[at];
        if (tensor.slot != slot) continue;
        const nlohmann::json& stage = about.at("stages").at(at);
        tracks[stage.at("track")].push_back(
            {tensor.name, thumbnailOf(tensor, stage),
             stage.at("dtype").get<std::string>() + ' ' + formatExtent(stage.at("shape")), stage.at("range"),
             stage.at("remark")});
    }
    std::vector<StagePictures::Track> found;
    found.reserve(tracks.size());
    for (auto& [number, track] : tracks) found.push_back(std::move(track));
    return found;
} catch (const nlohmann::json::exception&) {
    return {};
}

}  // namespace

StagePictures StagePictures::of(const BatchDetail& batch, std::uint32_t slot, ByteSpan kept) {
    StagePictures stages{slot, keptTracks(kept, slot)};
    stages.hasPictures = !stages.tracks.empty();
    if (stages.hasPictures || slot >= batch.slots.size()) return stages;
    for (const event::PictureProbed& probed : batch.probes) {
        if (probed.sample != batch.slots[slot].read.sample) continue;
        Track& track = stages.tracks.emplace_back();
        for (const StageValues& values : probed.stages) {
            track.push_back({.name = values.stage,
                             .type = values.dtype + ' ' + formatExtent(values.shape),
                             .range = fmt::format("{:.3g} to {:.3g}", values.lowest(), values.highest())});
        }
    }
    return stages;
}

}  // namespace loaderscope::inline workbench
