#include "core/datasets/formats/folders/boxes.h"
#include "core/datasets/formats/folders/file_shard.h"
#include "core/datasets/formats/folders/masks.h"
#include "core/datasets/formats/folders/yolo_config.h"
#include "core/datasets/formats/tables/text_syntax.h"
#include "core/datasets/images/image.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/splits.h"

#include <charconv>
#include <cmath>
#include <fmt/format.h>
#include <unordered_set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

/// Without their spaces. Blank ones count, so that a line's number is its position.
Result<std::vector<std::string>> linesOfFile(const fs::path& file, std::uint64_t limitBytes) {
    LS_ASSIGN(const Bytes bytes, readWholeFile(file, limitBytes));
    std::string_view text = asText(bytes);
    if (text.starts_with(byteOrderMark)) text.remove_prefix(byteOrderMark.size());
    std::vector<std::string> lines;
    while (!trimmedText(text).empty()) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        lines.emplace_back(trimmedText(text.substr(0, end)));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
        // Trimming a long run of blank lines for each of them would take quadratic time.
        const std::size_t blank = std::min(text.find_first_not_of(" \t\r\n\x1A"), text.size());
        const std::string_view skipped = text.substr(0, blank);
        if (blank < text.size()) lines.resize(lines.size() + std::ranges::count(skipped, '\n'));
        text.remove_prefix(blank);
    }
    return lines;
}

/// Nothing if a word is no finite number.
std::optional<std::vector<double>> numbersOfLine(std::string_view line) {
    std::vector<double> numbers;
    while (!(line = trimmedText(line)).empty()) {
        const std::string_view word = line.substr(0, line.find_first_of(" \t"));
        const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
        if (error != std::errc() || end != word.end() || !std::isfinite(numbers.back())) return std::nullopt;
        line.remove_prefix(word.size());
    }
    return numbers;
}

/// As Ultralytics has it: under `labels` in the place of the last `images`, or else beside the pictures.
std::string inLabels(const std::string& path, const TargetFolders& names) {
    std::string whole = '/' + path + '/';
    const std::size_t at = whole.rfind('/' + names.pictures + '/');
    if (at != whole.npos) whole.replace(at + 1, names.pictures.size(), names.targets);
    return whole.substr(1, whole.size() - 2);
}

bool isLabelName(std::string_view name) {
    return name.ends_with(".txt") && name != "classes.txt" && !name.ends_with("/classes.txt");
}

struct YoloSplit {
    std::vector<std::string> places;  ///< Folders of pictures, and files that list some, from the root.
    TargetFolders names{"images", "labels"};
    std::size_t classes = 0;  ///< 0 if they are not known.
    bool hasKeypoints = false;
};

class YoloShard final : public FileShard {
public:
    YoloShard(std::string root, YoloSplit split, ReadCaches& caches)
        : FileShard(std::move(root), Medium::Picture, caches), split_(std::move(split)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        std::vector<Error> problems;
        for (const std::string& place : split_.places) {
            std::ranges::move(place.ends_with(".txt") ? indexList(place, publish) : indexFolder(place, publish, stop),
                              std::back_inserter(problems));
        }
        if (finishIndex(publish) == 0 && problems.empty())
            problems.push_back({.cause = "it is empty of images",
                                .fix = "add the images, or choose another split",
                                .file = root() / split_.places.front()});
        probeLabels();
        return problems;
    }

    IndexNotes notes() const override {
        IndexNotes notes = FileShard::notes();
        if (!hasPoints_) return notes;
        notes.add({.message = split_.hasKeypoints ? "the labels' keypoints are left out"
                                                  : "the labels' polygons are read as the boxes around them",
                   .fix = "to see their points, give your own dataset class with --dataset",
                   .file = root()});
        return notes;
    }

private:
    std::vector<Error> indexFolder(const std::string& folder, const Publish& publish, const std::stop_token& stop) {
        const std::string labels = inLabels(folder, split_.names);
        std::unordered_set<std::size_t> used;
        std::vector<Error> problems = walkFolder(root(), folder, stop, [&](const std::string& path) {
            if (take(path, publish))
                used.insert(std::hash<std::string>()(companionOf(path)));
            else if (labels != folder)
                leaveOut(path);
        });
        const auto visitLabel = [&](const std::string& path) {
            if (isLabelName(path) && !used.contains(std::hash<std::string>()(path))) leaveOut(path);
        };
        std::ranges::move(walkFolder(root(), labels, stop, visitLabel), std::back_inserter(problems));
        return problems;
    }

    std::vector<Error> indexList(const fs::path& list, const Publish& publish) {
        Result<std::vector<std::string>> lines = linesOfFile(root() / list, limits::pathListBytes);
        if (!lines) return {lines.error()};
        for (std::string& line : *lines) {
            std::ranges::replace(line, '\\', '/');
            const std::string path = (list.parent_path() / line).lexically_normal();
            if (!line.empty() && !take(path, publish)) leaveOut(path);
        }
        return {};
    }

    void probeLabels() {
        constexpr int mostProbed = 32;
        int probed = 0;
        keys().visitWhile([&](std::string_view key) {
            const auto lines = linesOfFile(root() / companionOf(key), limits::labelFileBytes);
            hasPoints_ =
                lines && !lines->empty() && numbersOfLine(lines->front()).value_or(std::vector<double>()).size() > 6;
            return !hasPoints_ && ++probed < mostProbed;
        });
    }

    std::string companionOf(std::string_view key) const override {
        return inLabels(std::string(withoutEnding(key)) + ".txt", split_.names);
    }

    /// Returns what is wrong with the line, if anything.
    std::optional<std::string> addBox(std::string_view line, const ImageHeader& picture, Boxes& boxes) const {
        const std::vector<double> numbers = numbersOfLine(line).value_or(std::vector<double>());
        const bool isPolygon = !split_.hasKeypoints && numbers.size() >= 7 && numbers.size() % 2 == 1;
        if (!isPolygon && (split_.hasKeypoints ? numbers.size() < 5 : numbers.size() != 5))
            return "is not a class and then a box's centre x, centre y, width and height";
        const double label = numbers[0];
        if (label < 0 || label > INT32_MAX || label != std::floor(label)) return "does not start with a class's number";
        if (split_.classes > 0 && label >= static_cast<double>(split_.classes))
            return fmt::format("has class {}, but the names go from 0 to {}", label, split_.classes - 1);
        const std::span fractions = std::span(numbers).subspan(1, isPolygon ? numbers.size() - 1 : 4);
        // Ultralytics allows as much for rounding, and skips a picture with more.
        if (const auto [low, high] = std::ranges::minmax(fractions); low < -0.01 || high > 1.01)
            return fmt::format("has {}, which is no fraction of the image's size", high > 1.01 ? high : low);

        std::array<double, 4> corners{};
        for (std::size_t axis = 0; axis < 2; ++axis) {
            double low = isPolygon ? fractions[axis] : fractions[axis] - fractions[axis + 2] / 2;
            double high = isPolygon ? fractions[axis] : fractions[axis] + fractions[axis + 2] / 2;
            for (std::size_t at = axis; isPolygon && at < fractions.size(); at += 2) {
                low = std::min(low, fractions[at]);
                high = std::max(high, fractions[at]);
            }
            const int side = axis == 0 ? picture.width : picture.height;
            corners[axis] = low * side;
            corners[axis + 2] = high * side;
        }
        boxes.add(corners, static_cast<std::int64_t>(label));
        return std::nullopt;
    }

    Result<void> addTargets(const std::string& key, std::vector<Field>& fields) const override {
        LS_ASSIGN(const ImageHeader picture, readImageHeader(fields.front().data));
        const fs::path file = root() / companionOf(key);
        const Result<std::vector<std::string>> lines = linesOfFile(file, limits::labelFileBytes);
        if (!lines && lines.error().kind != ErrorKind::NotFound) return fail(lines.error());
        Boxes boxes;
        for (std::size_t at = 0; lines && at < lines->size(); ++at) {
            const auto fault = (*lines)[at].empty() ? std::nullopt : addBox((*lines)[at], picture, boxes);
            if (!fault) continue;
            return fail({.cause = fmt::format("line {} {}", at + 1, *fault),
                         .fix = "correct or remove the line",
                         .kind = ErrorKind::Damaged,
                         .file = file});
        }
        boxes.addTo(fields);
        return {};
    }

    const YoloSplit split_;
    bool hasPoints_ = false;
};

bool isYamlName(std::string_view name) {
    return hasExtension(name, {".yaml", ".yml"});
}

bool holdsLabels(const fs::path& root, const std::string& folder) {
    constexpr int mostLookedAt = 2000;
    int others = 0;
    bool isFound = false;
    searchBelow(root, {folder},
                [&](std::string_view name) { return !(isFound = isLabelName(name)) && ++others < mostLookedAt; });
    return isFound;
}

/// A file of settings for training may have `names` and `train` too, but leads to no labels.
bool leadsToLabels(const YoloConfig& config) {
    return std::ranges::any_of(config.splits, [&](const auto& split) {
        const std::optional<fs::path> place = config.find(split.second.front());
        return place && (place->extension() == ".txt" ||
                         holdsLabels(config.file.parent_path(), inLabels(*place, YoloSplit().names)));
    });
}

/// The folder's file that has the names of classes, or one that should but does not read. Absent if there is neither.
std::optional<Result<YoloConfig>> yoloConfigIn(const FolderView& view) {
    constexpr std::size_t mostRead = 16;
    Paths files;
    std::ranges::copy_if(view.files, std::back_inserter(files),
                         [](const fs::path& file) { return isYamlName(file.native()); });
    const auto isUsual = [](const fs::path& file) { return file.stem() == "data" || file.stem() == "dataset"; };
    std::ranges::stable_partition(files, isUsual);
    for (const fs::path& file : std::span(files).first(std::min(files.size(), mostRead))) {
        if (Result<YoloConfig> config = YoloConfig::read(file); config || isUsual(file)) return config;
    }
    return std::nullopt;
}

std::optional<TargetFolders> labelFoldersOf(const FolderView& view) {
    const auto pictures = view.folderNamed({"images"});
    const auto labels = view.folderNamed({"labels"});
    const bool isPair = pictures && labels && holdsLabels(view.path, *labels);
    return isPair ? std::optional(TargetFolders{*pictures, *labels}) : std::nullopt;
}

std::optional<Paths> findYolo(const FolderView& view) {
    if (labelFoldersOf(view)) return Paths();
    const auto config = yoloConfigIn(view);
    return config && *config && leadsToLabels(**config) ? std::optional(Paths()) : std::nullopt;
}

Result<void> chooseListedSplit(const YoloConfig& config, const DatasetLocation& source, YoloSplit& split,
                               OpenedShards& contents) {
    for (const auto& [name, places] : config.splits) contents.splits.push_back(name);
    contents.splits = inSplitOrder(std::move(contents.splits));
    LS_ASSIGN(contents.split,
              chooseSplit(contents.splits, source.splits.empty() ? source.options.split : std::nullopt, config.file));
    for (const std::string& written : config.splits.at(contents.split)) {
        const std::optional<fs::path> place = config.find(written);
        if (!place) {
            return fail({.cause = fmt::format("its {} split, {}, is not found", contents.split, written),
                         .fix = "correct that path or `path`, or choose another split with --split",
                         .kind = ErrorKind::NotFound,
                         .file = config.file});
        }
        split.places.push_back(*place == "." ? "" : place->native());
        const auto isAsWritten = [&](const fs::path& path) {
            return (path / "").lexically_normal() == (*place / "").lexically_normal();
        };
        if (isAsWritten(written) || isAsWritten(config.root / written)) continue;
        contents.notes.push_back({.kind = OpeningNote::Kind::Guessed,
                                  .message = fmt::format("{} is taken to mean {}", written, place->native()),
                                  .fix = "if that is wrong, write the path from this file's folder",
                                  .file = config.file});
    }
    return {};
}

void noteUse(const fs::path& file, OpenedShards& contents) {
    contents.companions.push_back({file, stampOf(file).value_or(FileStamp{})});
}

Result<OpenedShards> openYolo(const DatasetLocation& source, ReadCaches& caches) {
    std::error_code ignored;
    const bool isFolder = fs::is_directory(source.path, ignored);
    const fs::path named = isFolder || source.files.empty() ? fs::path() : source.files.front().path;
    const fs::path root = isFolder ? source.path : named.has_parent_path() ? named.parent_path() : ".";
    LS_ASSIGN(const FolderView view, FolderView::of(root, UINT64_MAX));
    const std::optional<TargetFolders> folders = labelFoldersOf(view);

    auto found = isFolder ? yoloConfigIn(view) : YoloConfig::read(root / named.filename());
    // One split's own folder lies below the file.
    const bool isBelowConfig =
        !found && !splitWordIn(fs::absolute(root / "").lexically_normal().parent_path().filename().native()).empty();
    if (isBelowConfig) found = yoloConfigIn(FolderView::of(root / "..", 1).value_or(FolderView{}));
    LS_ASSIGN(YoloConfig config, found.value_or(YoloConfig{}));

    OpenedShards contents{.declared = {.boxes = Boxes::fieldName}, .findsItsFiles = true};
    if (found) {
        noteUse(config.file, contents);
    } else if (auto names = linesOfFile(root / "classes.txt", limits::yamlBytes)) {
        config.names = std::move(*names);
        noteUse(root / "classes.txt", contents);
    }
    YoloSplit split{.classes = config.names.size(), .hasKeypoints = config.hasKeypoints};
    if (folders) split.names = *folders;
    if (!isBelowConfig && !config.splits.empty() && (!folders || !isFolder || leadsToLabels(config))) {
        LS_TRY(chooseListedSplit(config, source, split, contents));
    } else if (folders) {
        LS_ASSIGN(const std::string name, chooseSplitFolder(root / folders->pictures, source, contents));
        split.places = {name.empty() ? folders->pictures : folders->pictures + '/' + name};
    } else {
        split.places = {""};
    }
    for (const std::string& place : split.places) {
        if (place.ends_with(".txt")) noteUse(root / place, contents);
        // Labels that lie beside their pictures are no other files.
        for (const fs::path& file : place.empty() ? view.files : Paths())
            if (isLabelName(file.native())) contents.companions.push_back({file});
    }
    contents.classes = std::move(config.names);
    contents.shards.push_back(std::make_unique<YoloShard>(root, std::move(split), caches));
    return contents;
}

}  // namespace

const Format& yoloFormat() {
    static constexpr Format format{
        .name = "yolo",
        .title = "YOLO",
        .description = "YOLO's data.yaml, or its images and labels",
        .open = openYolo,
        .matchesFile = [](const fs::path& file,
                          ByteSpan) { return isYamlName(file.native()) && YoloConfig::read(file).has_value(); },
        .rank = Rank::LastResort,
        .findInFolder = findYolo,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
