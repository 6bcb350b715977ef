#include "core/datasets/formats/folders/yolo_config.h"

#include "core/base/file.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/listing.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

Error badYoloConfig(const fs::path& file, std::string cause) {
    return {.cause = std::move(cause),
            .fix = "write it as Ultralytics does, with `train: images/train` and `names: [cat, dog]`",
            .kind = ErrorKind::Damaged,
            .file = file};
}

Result<YoloConfig> yoloConfigOf(const YAML::Node& document, const fs::path& file) {
    if (!document.IsMap() || !document["names"]) return fail(badYoloConfig(file, "it has no `names` of classes"));
    YoloConfig config{.file = file, .hasKeypoints = document["kpt_shape"].IsDefined()};
    // An alias stands for its text again, so a small file could ask for any amount.
    std::uint64_t textBytes = 0;
    const auto textOf = [&](const YAML::Node& node) {
        textBytes += node.Scalar().size();
        if (textBytes > limits::yamlBytes) throw YAML::Exception(node.Mark(), "its aliases repeat too much text");
        return node.as<std::string>();
    };
    const YAML::Node names = document["names"];
    if (names.IsSequence()) std::ranges::transform(names, std::back_inserter(config.names), textOf);
    if (names.IsMap()) {
        std::map<std::size_t, std::string> byNumber;
        for (const auto& entry : names) byNumber[entry.first.as<std::size_t>()] = textOf(entry.second);
        for (auto& [number, name] : byNumber) {
            if (number != config.names.size())
                return fail(badYoloConfig(file, fmt::format("its `names` have no class {}", config.names.size())));
            config.names.push_back(std::move(name));
        }
    }
    if (config.names.empty()) return fail(badYoloConfig(file, "its `names` are no list of classes"));
    if (const YAML::Node root = document["path"]; root && root.IsScalar()) config.root = textOf(root);
    for (const char* split : {"train", "val", "valid", "validation", "test"}) {
        const YAML::Node places = document[split];
        if (places && places.IsScalar() && !places.Scalar().empty()) config.splits[split] = {textOf(places)};
        if (places && places.IsSequence() && places.size() > 0)
            std::ranges::transform(places, std::back_inserter(config.splits[split]), textOf);
    }
    return config;
}

}  // namespace

Result<YoloConfig> YoloConfig::read(const fs::path& file) try {
    LS_ASSIGN(const Bytes text, readWholeFile(file, limits::yamlBytes));
    return yoloConfigOf(YAML::Load(std::string(asText(text))), file);
} catch (const YAML::Exception& error) {
    const std::string line = error.mark.is_null() ? "" : fmt::format(" in line {}", error.mark.line + 1);
    return fail(badYoloConfig(file, fmt::format("it cannot be read as YAML{}: {}", line, error.msg)));
}

std::optional<fs::path> YoloConfig::find(const std::string& written) const {
    constexpr std::size_t longestPath = 4096;
    if (written.size() + root.native().size() > longestPath) return std::nullopt;
    std::string portable = root / written;
    std::ranges::replace(portable, '\\', '/');
    const fs::path path = (fs::path(portable) / "").lexically_normal().parent_path();
    std::vector<fs::path> tried;
    for (auto first = path.begin(); first != path.end(); ++first) {
        fs::path& end = tried.emplace_back();
        for (auto part = first; part != path.end(); ++part) end /= *part;
    }
    // Roboflow writes ../train/images for a folder beside the file, which must not be taken for a neighbour's.
    if (!tried.empty() && root.empty() && *path.begin() == ".." && tried.size() > 1) std::swap(tried[0], tried[1]);
    if (tried.empty()) tried.emplace_back(".");
    const auto found =
        std::ranges::find_if(tried, [&](const fs::path& end) { return stampOf(file.parent_path() / end).has_value(); });
    return found == tried.end() ? std::nullopt : std::optional(*found);
}

}  // namespace loaderscope::inline datasets
