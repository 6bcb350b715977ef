#include "core/datasets/formats/tables/hugging_face.h"

#include "core/base/file.h"
#include "core/base/units.h"

#include <simdjson.h>

namespace loaderscope::inline datasets {
namespace {

void addMediaOfFeature(const std::string& column, simdjson::dom::element feature,
                       std::map<std::string, Medium>& media) {
    simdjson::dom::element inner;
    simdjson::dom::object members;
    if (std::string_view type; feature["_type"].get(type) == simdjson::SUCCESS) {
        if (type == "Image" || type == "Audio")
            media.emplace(columnOfField(column + ".bytes"), type == "Image" ? Medium::Picture : Medium::Sound);
        if (feature["feature"].get(inner) == simdjson::SUCCESS) addMediaOfFeature(column + ".0", inner, media);
    } else if (feature.at(0).get(inner) == simdjson::SUCCESS) {
        addMediaOfFeature(column + ".0", inner, media);
    } else if (feature.get(members) == simdjson::SUCCESS) {
        for (const auto [name, member] : members) addMediaOfFeature(column + '.' + std::string(name), member, media);
    }
}

}  // namespace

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

std::map<std::string, Medium> huggingFaceMedia(const std::string& metadata) {
    simdjson::dom::parser parser;
    simdjson::dom::object features;
    std::map<std::string, Medium> media;
    if (parser.parse(metadata)["info"]["features"].get(features) != simdjson::SUCCESS) return media;
    for (const auto [column, feature] : features) addMediaOfFeature(std::string(column), feature, media);
    return media;
}

std::vector<std::string> huggingFaceSplits(const std::filesystem::path& file) {
    const std::string text(asText(readWholeFile(file, 16 * MiB).value_or(Bytes())));
    simdjson::dom::parser parser;
    const auto splits = parser.parse(text)["splits"];
    std::vector<std::string> names;
    if (simdjson::dom::object byName; splits.get(byName) == simdjson::SUCCESS)
        for (const auto [name, facts] : byName) names.emplace_back(name);
    if (simdjson::dom::array list; splits.get(list) == simdjson::SUCCESS) {
        for (const simdjson::dom::element split : list)
            if (std::string_view name; split.get(name) == simdjson::SUCCESS) names.emplace_back(name);
    }
    return names;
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
