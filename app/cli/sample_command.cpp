#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "core/base/units.h"
#include "core/datasets/check/checker.h"
#include "core/datasets/field_summary.h"
#include "core/datasets/images/image.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

struct PictureFacts {
    Shape shape;
    double mean = 0;
};

/// Nothing for a field that is no picture. A damaged picture or sound is added to `problems`.
std::optional<PictureFacts> measurePicture(const Sample& sample, const Field& field, std::vector<Error>& problems) {
    if (const Result<void> sound = mediumOf(field) == Medium::Sound ? verifyMedia(field.data) : Result<void>(); !sound)
        problems.push_back(placedInSample(sound.error(), sample, field));
    if (!isEncodedImage(field)) return std::nullopt;
    const auto image = decodeImage(field.data);
    if (!image) {
        problems.push_back(placedInSample(image.error(), sample, field));
        return std::nullopt;
    }
    std::uint64_t sum = 0;
    for (const std::byte value : image->pixels) sum += std::to_integer<unsigned>(value);
    return PictureFacts{{image->height, image->width, image->channels},
                        static_cast<double>(sum) / static_cast<double>(image->pixels.size())};
}

void printSampleAsJson(const Sample& sample, std::vector<Error>& problems) {
    Json json{{"index", sample.index}, {"file", sample.origin.file}};
    if (sample.origin.offsetBytes) json["offset"] = *sample.origin.offsetBytes;
    json["bytes"] = sample.origin.sizeBytes;
    if (!sample.origin.key.empty()) json["key"] = sample.origin.key;
    if (!sample.nulls.empty()) json["nulls"] = sample.nulls;
    json["fields"] = Json::object();
    for (const Field& field : sample.fields) {
        Json entry{{"dtype", nameOf(field.dtype)},
                   {"shape", field.shape},
                   {"sha256", sha256Of(field)},
                   {"preview", previewOf(field)}};
        if (const auto picture = measurePicture(sample, field, problems))
            entry["image"] = {{"shape", picture->shape}, {"mean", picture->mean}};
        addMember(json["fields"], field.name, std::move(entry));
    }
    json["problems"] = problemsAsJson(problems);
    printJson(json);
}

/// The name of the class that the field stands for, if it is a label.
std::string classNoteOf(const Field& field, const std::vector<std::string>& classes) {
    if (field.name != "label" || !isNumeric(field.dtype) || field.data.size() != elementBytes(field.dtype)) return {};
    const double label = elementAsDouble(field.dtype, field.data.data());
    if (!(label >= 0 && label < static_cast<double>(classes.size()))) return {};
    return fmt::format(" ({})", classes[static_cast<std::size_t>(label)]);
}

void printSampleAsTable(const Sample& sample, const std::vector<std::string>& classes, std::vector<Error>& problems) {
    const SampleOrigin& origin = sample.origin;
    printLine(fmt::format("Sample {}: {}{}{}\n", sample.index, origin.file,
                          origin.offsetBytes ? ", byte " + formatCount(*origin.offsetBytes) : "",
                          origin.sizeBytes > 0 ? ", " + formatBytes(origin.sizeBytes) : ""));
    if (sample.fields.empty() && sample.nulls.empty()) return printLine("It has no fields.");
    std::vector<std::vector<std::string>> rows{{"field", "type", "shape", "size", "value"}};
    for (const Field& field : sample.fields) {
        std::string value = previewOf(field) + classNoteOf(field, classes);
        if (const auto picture = measurePicture(sample, field, problems))
            value += fmt::format(", mean {:.1f}", picture->mean);
        rows.push_back({field.name, std::string(nameOf(field.dtype)), formatShape(field.shape),
                        formatBytes(field.data.size()), value});
    }
    for (const std::string& name : sample.nulls) rows.push_back({name, "null"});
    printTable(rows);
}

}  // namespace

Result<ExitStatus> printSample(const Invocation& call) {
    LS_ASSIGN(const auto dataset, openDataset(call.path, call.open));
    LS_ASSIGN(const Sample sample, dataset->read(call.sampleIndex));
    std::vector<Error> problems;
    if (call.json)
        printSampleAsJson(sample, problems);
    else
        printSampleAsTable(sample, dataset->info().classes, problems);
    for (const Error& problem : problems) printWarning(problem);
    return AllWell;
}

}  // namespace loaderscope::cli
