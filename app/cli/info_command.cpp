#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "core/base/units.h"
#include "core/datasets/field_summary.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

constexpr std::int64_t varyingExtent = -1;

/// One field as the first samples have it.
struct FieldOutline {
    std::string name;
    DType dtype = DType::None;
    Shape shape;
    std::string firstValue;
};

std::vector<FieldOutline> outlineFields(const Dataset& dataset, std::uint64_t samples) {
    constexpr std::uint64_t mostSamples = 64;
    constexpr std::uint64_t mostBytes = 16 * MiB;
    std::vector<FieldOutline> outlines;
    std::map<std::string, std::size_t> positions;
    for (std::uint64_t index = 0, bytes = 0; index < std::min(samples, mostSamples) && bytes < mostBytes; ++index) {
        const auto sample = dataset.read(index);
        if (!sample) continue;
        bytes += sample->origin.sizeBytes;
        for (const Field& field : sample->fields) {
            const auto [position, isNew] = positions.emplace(field.name, outlines.size());
            if (isNew) outlines.push_back({field.name, field.dtype, field.shape, previewOf(field, 6)});
            Shape& shape = outlines[position->second].shape;
            // A list of bytes loses its axis where it has one value.
            if (shape.size() != field.shape.size())
                shape.assign(std::max(shape.size(), field.shape.size()), varyingExtent);
            for (std::size_t axis = 0; axis < field.shape.size(); ++axis)
                if (shape[axis] != field.shape[axis]) shape[axis] = varyingExtent;
        }
    }
    return outlines;
}

std::uint64_t countSamples(const Dataset& dataset) {
    ProgressBar bar("Indexing");
    IndexProgress progress = dataset.progress();
    while (!progress.complete) {
        bar.update(progress.fraction, formatCount(progress.samples, "sample"));
        progress = dataset.waitForIndex(progress.samples + 1, {});
    }
    return progress.samples;
}

void printInfoAsJson(const Dataset& dataset, std::uint64_t samples, const std::vector<FieldOutline>& outlines) {
    const DatasetInfo& info = dataset.info();
    Json json{{"format", info.format}, {"samples", samples}, {"fields", Json::object()}, {"classes", info.classes}};
    for (const FieldOutline& field : outlines) {
        Json shape = Json::array();
        for (const std::int64_t extent : field.shape) shape.push_back(extent == varyingExtent ? Json() : Json(extent));
        addMember(json["fields"], field.name, {{"dtype", nameOf(field.dtype)}, {"shape", std::move(shape)}});
    }
    if (info.fileCount != 0) {
        json["shards"] = info.fileCount;
        json["bytes"] = info.sizeBytes;
    }
    if (!info.splits.empty()) {
        json["split"] = info.split;
        json["splits"] = info.splits;
    }
    json["opening"] = openingNotesAsJson(dataset.notes());
    json["problems"] = problemsAsJson(dataset.problems());
    printJson(json);
}

void printInfo(const Dataset& dataset, std::uint64_t samples, const std::vector<FieldOutline>& outlines) {
    const DatasetInfo& info = dataset.info();
    printLine(fmt::format("{}: {}, {}{}", info.path.native(), info.summary, formatCount(samples, "sample"),
                          info.fileCount == 0 ? "" : ", " + formatBytes(info.sizeBytes)));

    std::vector<std::vector<std::string>> rows{{"field", "type", "shape", "first value"}};
    for (const FieldOutline& field : outlines) {
        std::vector<std::string> extents;
        for (const std::int64_t extent : field.shape)
            extents.push_back(extent == varyingExtent ? "varies" : fmt::to_string(extent));
        rows.push_back({field.name, std::string(nameOf(field.dtype)), fmt::format("[{}]", fmt::join(extents, ", ")),
                        field.firstValue});
    }
    if (!outlines.empty()) {
        printLine();
        printTable(rows);
    }
    if (!info.splits.empty())
        printLine(
            fmt::format("\nSplits: {}. This is {}; choose with --split.", fmt::join(info.splits, ", "), info.split));
    if (!info.classes.empty()) {
        const auto shown = std::span(info.classes).first(std::min<std::size_t>(info.classes.size(), 12));
        printLine(fmt::format("\nClasses, from label 0: {}{}", fmt::join(shown, ", "),
                              shown.size() < info.classes.size() ? ", …" : ""));
    }
    if (!dataset.notes().empty()) printLine();
    printOpeningNotes(dataset.notes());
    if (const std::vector<Error> problems = dataset.problems(); !problems.empty()) {
        printLine(fmt::format("\n{} found while indexing (`check` reads the samples too):",
                              formatCount(problems.size(), "problem")));
        printProblems(problems, 10);
    }
    if (samples != 0 && outlines.empty())
        if (const auto first = dataset.read(0); !first) printWarning(first.error());
}

}  // namespace

Result<ExitStatus> describeDataset(const Invocation& call) {
    LS_ASSIGN(const auto dataset, openDataset(call.path, call.open));
    const std::uint64_t samples = countSamples(*dataset);
    (call.json ? printInfoAsJson : printInfo)(*dataset, samples, outlineFields(*dataset, samples));
    return AllWell;
}

}  // namespace loaderscope::cli
