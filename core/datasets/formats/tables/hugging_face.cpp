#include "core/datasets/formats/tables/hugging_face.h"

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

}  // namespace loaderscope::inline datasets
