#include "core/datasets/opening/splits.h"

#include "core/datasets/formats/tables/hugging_face.h"
#include "core/datasets/opening/shard_names.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

/// For files whose names show no split, among some that do.
constexpr std::string_view unnamedSplit = "other";

enum class SplitUse { Training, Unnamed, Validation, Test, Unknown };

SplitUse useOfSplitWord(std::string_view word) {
    const auto isAnyOf = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::count(words, word) != 0;
    };
    if (isAnyOf({"train", "training"})) return SplitUse::Training;
    if (isAnyOf({"validation", "valid", "val", "dev", "eval", "evaluation"})) return SplitUse::Validation;
    if (isAnyOf({"test", "testing"})) return SplitUse::Test;
    return SplitUse::Unknown;
}

SplitUse useOfSplit(std::string_view split) {
    return split == unnamedSplit ? SplitUse::Unnamed : useOfSplitWord(splitWordIn(split));
}

/// Hugging Face's shards are named SPLIT-00000-of-00003, where the split may be anything, such as "train_sft".
std::optional<std::string> splitBeforeShardCount(const std::string& name) {
    const std::size_t dash = name.find_first_of("-.");
    if (dash == name.npos || !namePattern(name.substr(dash)).starts_with("-#-of-#")) return std::nullopt;
    return name.substr(0, dash);
}

/// In Hugging Face's cache, files are named DATASET-SPLIT.arrow or DATASET-SPLIT-00000-of-00003.arrow.
std::optional<std::vector<std::string>> declaredSplitOfEach(const std::vector<fs::path>& files) {
    const std::vector<std::string> declared = huggingFaceSplits(files.front().parent_path() / "dataset_info.json");
    std::vector<std::string> splits;
    for (const fs::path& file : files) {
        std::string stem = file.stem();
        for (int dashes = endsInShardCount(stem) ? 3 : 0; dashes > 0; --dashes)
            stem.erase(std::min(stem.rfind('-'), stem.size()));
        const auto split =
            std::ranges::find_if(declared, [&](const std::string& one) { return stem.ends_with('-' + one); });
        if (split == declared.end()) return std::nullopt;
        splits.push_back(*split);
    }
    return splits;
}

std::vector<std::string> splitOfEach(const std::vector<fs::path>& files) {
    if (auto declared = declaredSplitOfEach(files)) return *declared;
    std::vector<std::string> words;
    std::vector<std::string> prefixes;
    bool isAnyNamed = false;
    for (const fs::path& file : files) {
        const std::string word = splitWordIn(file.filename().native());
        isAnyNamed |= !word.empty();
        words.emplace_back(word.empty() ? unnamedSplit : word);
        if (auto prefix = splitBeforeShardCount(file.filename())) prefixes.push_back(std::move(*prefix));
    }
    return isAnyNamed && prefixes.size() == files.size() ? prefixes : words;
}

/// The choice that takes the longest arrays, where those are of more than one split.
constexpr std::string_view everySplit = "all";

std::vector<std::string> splitsAmong(const std::vector<ArrayLength>& arrays, const std::vector<bool>& isCounted) {
    std::set<std::string> splits;
    for (std::size_t at = 0; at < arrays.size(); ++at)
        if (isCounted[at]) splits.insert(splitWordIn(arrays[at].name));
    splits.erase("");
    return inSplitOrder({splits.begin(), splits.end()});
}

std::vector<bool> fieldsOfSplit(const std::vector<ArrayLength>& arrays, std::string_view split) {
    const auto isOfSplit = [&](const ArrayLength& array) {
        return split == everySplit || splitWordIn(array.name) == split;
    };
    std::uint64_t longest = 0;
    for (const ArrayLength& array : arrays)
        if (isOfSplit(array)) longest = std::max(longest, array.rows);
    std::vector<bool> isField;
    isField.reserve(arrays.size());
    for (const ArrayLength& array : arrays)
        isField.push_back(array.rows == longest && (isOfSplit(array) || splitWordIn(array.name).empty()));
    return isField;
}

}  // namespace

std::string splitWordIn(std::string_view name) {
    const std::string lower = lowerCase(name);
    // CIFAR's and MNIST's own terms.
    if (lower.starts_with("data_batch_")) return "train";
    if (lower.starts_with("t10k")) return "test";
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
    std::string found;
    for (std::size_t start = 0, end = 0; (start = lower.find_first_of(letters, end)) != lower.npos;) {
        end = lower.find_first_not_of(letters, start);
        if (const std::string word = lower.substr(start, end - start); useOfSplitWord(word) != SplitUse::Unknown)
            found = word;
    }
    return found;
}

std::vector<std::string> inSplitOrder(std::vector<std::string> splits) {
    std::ranges::sort(splits, {}, [](const std::string& split) { return std::pair(useOfSplit(split), split); });
    return splits;
}

Result<std::string> chooseSplit(const std::vector<std::string>& splits, const std::optional<std::string>& wanted,
                                const fs::path& dataset) {
    if (!wanted) return splits.front();
    if (std::ranges::count(splits, *wanted) != 0) return *wanted;
    const SplitUse use = useOfSplitWord(lowerCase(*wanted));
    if (use != SplitUse::Unknown && std::ranges::count(splits, use, useOfSplit) == 1)
        return *std::ranges::find(splits, use, useOfSplit);
    return fail({.cause = fmt::format("it has no split named \"{}\"", *wanted),
                 .fix = fmt::format("choose one of {}", fmt::join(splits, ", ")),
                 .kind = ErrorKind::NotFound,
                 .file = dataset});
}

std::vector<std::string> splitFoldersAmong(const std::vector<std::string>& folders,
                                           const std::function<bool(const std::string&)>& holdsMedia) {
    std::vector<std::string> splits;
    std::set<std::string> words;
    for (const std::string& name : folders) {
        if (std::string word = splitWordIn(name); !word.empty()) {
            splits.push_back(name);
            words.insert(std::move(word));
        }
    }
    if (splits.empty() || splits.size() * 3 < folders.size()) return {};
    if (words.size() == 1) {
        const bool isOnlyTheWord = splits.size() == 1 && lowerCase(splits[0]) == *words.begin();
        if (!isOnlyTheWord || (folders.size() > 1 && holdsMedia(splits[0]))) return {};
    }
    return inSplitOrder(std::move(splits));
}

std::vector<std::string> splitFoldersOf(const FolderView& view) {
    std::vector<std::string> listed = huggingFaceSplits(view.path / "dataset_dict.json");
    std::erase_if(listed, [&](const std::string& name) { return std::ranges::count(view.folders, name) == 0; });
    if (!listed.empty()) return inSplitOrder(std::move(listed));
    return splitFoldersAmong(view.folders, [&](const std::string& name) {
        return FolderView::of(view.path / name, 1).value_or(FolderView{}).media.all() > 0;
    });
}

Result<std::string> chooseSplitFolder(const fs::path& folder, const DatasetLocation& source, OpenedShards& described) {
    const FolderView view = FolderView::of(folder, 1).value_or(FolderView{});
    const auto isSplit = [](const std::string& name) { return !splitWordIn(name).empty(); };
    if (!source.splits.empty() || view.media.all() > 0 || std::ranges::none_of(view.folders, isSplit)) return "";
    // These folders are no classes, so one that is a split makes splits of all.
    described.splits = inSplitOrder(view.folders);
    LS_ASSIGN(described.split, chooseSplit(described.splits, source.options.split, source.givenPath));
    return described.split;
}

Result<void> keepOneSplit(std::vector<fs::path>& files, DatasetLocation& source) {
    const std::vector<std::string> ofEach = splitOfEach(files);
    const std::set<std::string> distinct(ofEach.begin(), ofEach.end());
    std::vector<std::string> splits = inSplitOrder({distinct.begin(), distinct.end()});
    auto chosen = chooseSplit(splits, source.options.split, source.givenPath);
    // With only one, there is no choice to offer; and what was asked for may lie inside the files.
    if (splits.size() == 1 && (!chosen || !source.options.split)) return {};
    LS_ASSIGN(source.split, std::move(chosen));
    source.splits = std::move(splits);
    std::vector<fs::path> kept;
    for (std::size_t file = 0; file < files.size(); ++file)
        if (ofEach[file] == source.split) kept.push_back(std::move(files[file]));
    files = std::move(kept);
    return {};
}

namespace {

Result<std::vector<bool>> chooseReadableArrays(const std::vector<ArrayLength>& arrays, const DatasetLocation& source,
                                               OpenedShards& described) {
    std::vector<bool> isLongest = fieldsOfSplit(arrays, everySplit);
    std::vector<std::string> splits = splitsAmong(arrays, std::vector<bool>(arrays.size(), true));
    if (splits.size() < 2 || !source.splits.empty()) return isLongest;
    const std::vector<std::string> splitsOfLongest = splitsAmong(arrays, isLongest);
    if (splitsOfLongest.size() != 1) splits.emplace_back(everySplit);
    const std::string usual = splitsOfLongest.size() == 1 ? splitsOfLongest[0] : splits.back();
    LS_ASSIGN(described.split, chooseSplit(splits, source.options.split.value_or(usual), source.path));
    described.splits = splits;
    return fieldsOfSplit(arrays, described.split);
}

}  // namespace

Result<std::vector<bool>> chooseArrays(const std::vector<ArrayLength>& arrays, const DatasetLocation& source,
                                       OpenedShards& described) {
    std::vector<ArrayLength> readable;
    std::ranges::copy_if(arrays, std::back_inserter(readable),
                         [](const ArrayLength& array) { return array.whyUnreadable.empty(); });
    LS_ASSIGN(const std::vector<bool> isChosen, chooseReadableArrays(readable, source, described));
    std::vector<bool> isOffered = isChosen;
    for (const std::string& split : described.splits) {
        const std::vector<bool> isOfSplit = fieldsOfSplit(readable, split);
        for (std::size_t at = 0; at < readable.size(); ++at) isOffered[at] = isOffered[at] || isOfSplit[at];
    }
    std::vector<bool> isField;
    std::vector<std::string> leftOut;
    for (std::size_t at = 0; const ArrayLength& array : arrays) {
        const bool isReadable = array.whyUnreadable.empty();
        isField.push_back(isReadable && isChosen[at]);
        if (!isReadable || !isOffered[at])
            leftOut.push_back(
                fmt::format("{} ({})", array.name, isReadable ? formatCount(array.rows, "row") : array.whyUnreadable));
        at += isReadable ? 1 : 0;
    }
    // Shards are alike, so the first speaks for all.
    if (!leftOut.empty() && described.notes.empty()) {
        described.notes.push_back(
            {.message =
                 fmt::format("the fields are the arrays with the most rows, which leaves out {}", someOf(leftOut)),
             .fix = "to read others, save them to a file of their own",
             .file = source.files.size() == 1 ? source.files.front().path : source.path});
    }
    return isField;
}

}  // namespace loaderscope::inline datasets
