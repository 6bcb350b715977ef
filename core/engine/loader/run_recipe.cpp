#include "core/engine/loader/run_recipe.h"

#include "core/engine/loader/attribute_text.h"

namespace loaderscope::inline engine {
namespace {

constexpr const char* datasetKey = "dataset";
constexpr const char* fingerprintKey = "fingerprint";
constexpr const char* pythonKey = "python-dataset";

void forEachOpenOption(auto& options, const auto& visit) {
    visit("part-count", options.parts.count);
    visit("part-prefix", options.parts.prefix);
    visit("part-suffix-length", options.parts.suffixLength);
    visit("open-format", options.format);
    visit("split", options.split);
    visit("dtype", options.tokenDtype);
    visit("sequence-length", options.sequenceLength);
    visit("header", options.hasHeader);
    visit("delimiter", options.delimiter);
    visit("encoding", options.encoding);
}

}  // namespace

Attribute fingerprintAttribute(std::string fingerprint) {
    return {fingerprintKey, std::move(fingerprint)};
}

std::vector<Attribute> toAttributes(const RunRecipe& recipe) {
    std::vector<Attribute> attributes = toAttributes(recipe.settings);
    attributes.insert(attributes.begin(), {datasetKey, recipe.datasetPath});
    forEachOpenOption(recipe.openedWith, [&](const char* name, const auto& option) {
        if (option) attributes.push_back({name, attribute_text::spell(*option)});
    });
    if (recipe.openedWith.python) attributes.push_back({pythonKey, "yes"});
    if (!recipe.fingerprint.empty()) attributes.push_back(fingerprintAttribute(recipe.fingerprint));
    return attributes;
}

std::optional<RunRecipe> recipeFromAttributes(const std::vector<Attribute>& attributes) {
    const std::string* path = attribute_text::find(attributes, datasetKey);
    const auto settings = settingsFromAttributes(attributes);
    if (!path || !settings) return std::nullopt;

    RunRecipe recipe{.datasetPath = *path,
                     .settings = *settings,
                     .wasOfPython = attribute_text::find(attributes, pythonKey) != nullptr};
    if (const std::string* text = attribute_text::find(attributes, fingerprintKey)) recipe.fingerprint = *text;
    bool readable = true;
    forEachOpenOption(recipe.openedWith, [&](const char* name, auto& option) {
        const std::string* text = attribute_text::find(attributes, name);
        if (text && !attribute_text::parse(*text, option.emplace())) readable = false;
    });
    return readable ? std::optional(recipe) : std::nullopt;
}

}  // namespace loaderscope::inline engine
