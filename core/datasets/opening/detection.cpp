#include "core/datasets/opening/detection.h"

#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/shard_names.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

/// Bounds the reading that it takes to tell what a set of shards, or a folder of other things, is.
constexpr std::size_t mostProbesPerSet = 32;
constexpr std::size_t mostProbedSets = 2000;

template <class Test> const Format* firstFormat(const Test& test) {
    const auto formats = registeredFormats();
    const auto found = std::ranges::find_if(formats, [&](const Format* format) { return test(*format); });
    return found == formats.end() ? nullptr : *found;
}

std::map<const Format*, Paths> filesByFormat(const Paths& files) {
    std::map<std::string, Paths> sets;
    for (const fs::path& file : files) sets[namePattern(file.filename().native())].push_back(file);

    std::map<const Format*, Paths> byFormat;
    std::size_t fruitlessProbes = 0;
    for (auto& [pattern, set] : sets) {
        const Format* named = formatByName(set.front());
        const Format* format = named || fruitlessProbes < mostProbedSets ? formatByContent(set) : nullptr;
        if (!format) format = named;
        if (!format)
            ++fruitlessProbes;
        else
            std::ranges::move(set, std::back_inserter(byFormat[format]));
    }
    return byFormat;
}

/// Leaves out the format's companion files, and downloads that lie beside what they were decompressed to.
void keepShards(const Format& format, Paths& files) {
    const auto isCompanion = [&](const fs::path& file) { return format.isCompanion(file.filename().native()); };
    if (format.isCompanion && !std::ranges::all_of(files, isCompanion)) std::erase_if(files, isCompanion);
    const std::set<fs::path> all(files.begin(), files.end());
    std::erase_if(files, [&](const fs::path& file) {
        const std::string_view plain = withoutCompressionEnding(file.native());
        return plain != file.native() && all.contains(plain);
    });
}

}  // namespace

const Format* formatNamed(std::string_view name) {
    return firstFormat([&](const Format& format) { return format.name == name; });
}

const Format* formatByName(const fs::path& file) {
    const std::string name = file.filename();
    return firstFormat([&](const Format& format) { return format.matchesName && format.matchesName(name); });
}

const Format* formatByContent(const Paths& files) {
    for (const fs::path& file : std::span(files).first(std::min(files.size(), mostProbesPerSet))) {
        const Bytes head = readHeadToDetect(file).value_or(Bytes{});
        const auto matches = [&](const Format& format) {
            return (format.matchesContent && format.matchesContent(head)) ||
                   (format.matchesFile && format.matchesFile(file, head));
        };
        if (const Format* format = firstFormat(matches)) return format;
    }
    return nullptr;
}

std::optional<Error> refusalOf(const fs::path& file) {
    auto head = readHead(file);
    std::error_code ignored;
    if (!head && head.error().kind == ErrorKind::NotFound && fs::is_symlink(file, ignored)) {
        head.error().cause = "it is a link to " + fs::read_symlink(file, ignored).native() + ", which is not found";
        head.error().fix = "download it again; to copy a folder of links, use `cp -rL`";
    }
    if (!head) return head.error();
    auto refusal = explainForeignFile(*head);
    if (refusal) refusal->file = file;
    return refusal;
}

FilesOfFormat datasetAmong(const Paths& files, const Format* preferred, Rank lowest) {
    auto byFormat = filesByFormat(files);
    std::erase_if(byFormat, [&](const auto& entry) { return entry.first != preferred && entry.first->rank > lowest; });
    // A README.txt alone is text, but it does not win against anything.
    std::erase_if(byFormat, [&, formats = byFormat.size()](const auto& entry) {
        const auto isCompanion = [&](const fs::path& file) {
            return entry.first->isCompanion(file.filename().native());
        };
        return formats > 1 && entry.first != preferred && entry.first->isOftenSideFile() && entry.first->isCompanion &&
               std::ranges::all_of(entry.second, isCompanion);
    });
    const Format* format = byFormat.contains(preferred) ? preferred : nullptr;
    if (!format)
        format = firstFormat([&](const Format& one) { return byFormat.contains(&one) && !one.isOftenSideFile(); });
    if (!format) format = firstFormat([&](const Format& one) { return byFormat.contains(&one); });
    if (!format) return {};
    Paths& shards = byFormat[format];
    keepShards(*format, shards);
    std::ranges::sort(shards, naturalLess, [](const fs::path& file) -> std::string_view { return file.native(); });
    return {format, std::move(shards)};
}

}  // namespace loaderscope::inline datasets
