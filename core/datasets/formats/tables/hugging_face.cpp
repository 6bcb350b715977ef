#include "core/datasets/formats/tables/hugging_face.h"

#include "core/base/file.h"
#include "core/base/units.h"

#include <simdjson.h>

namespace loaderscope::inline datasets {

std::vector<std::string> huggingFaceClasses(const std::string& metadata) {
    simdjson::dom::parser parser;
    simdjson::dom::object features;
    if (parser.parse(metadata)["info"]["features"].get(features) != simdjson::SUCCESS) return {};
    std::vector<std::string> classes;
    for (const auto [column, feature] : features) {
        std::string_view type;
        simdjson::dom::array names;
        if (feature["_type"].get(type) != simdjson::SUCCESS || type != "ClassLabel" ||
            feature["names"].get(names) != simdjson::SUCCESS || (!classes.empty() && column != "label"))
            continue;
        classes.clear();
        for (const simdjson::dom::element name : names) {
            std::string_view text;
            if (name.get(text) != simdjson::SUCCESS) return {};
            classes.emplace_back(text);
        }
    }
    return classes;
}

std::vector<std::string> huggingFacePictureFields(const std::string& metadata) {
    simdjson::dom::parser parser;
    simdjson::dom::object features;
    if (parser.parse(metadata)["info"]["features"].get(features) != simdjson::SUCCESS) return {};
    std::vector<std::string> fields;
    for (const auto [column, feature] : features) {
        if (std::string_view type; feature["_type"].get(type) == simdjson::SUCCESS && type == "Image")
            fields.push_back(std::string(column) + ".bytes");
    }
    return fields;
}

std::optional<std::vector<std::string>> huggingFaceShards(const std::filesystem::path& folder) {
    const std::string state(asText(readWholeFile(folder / "state.json", 64 * MiB).value_or(Bytes())));
    simdjson::dom::parser parser;
    simdjson::dom::array files;
    if (parser.parse(state)["_data_files"].get(files) != simdjson::SUCCESS || files.size() == 0) return std::nullopt;
    std::vector<std::string> names;
    for (const simdjson::dom::element file : files) {
        std::string_view name;
        // A name must not lead out of the folder.
        if (file["filename"].get(name) != simdjson::SUCCESS || name.find('/') != name.npos) return std::nullopt;
        names.emplace_back(name);
    }
    return names;
}

}  // namespace loaderscope::inline datasets
