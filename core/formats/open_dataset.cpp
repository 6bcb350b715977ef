#include "core/formats/foreign_files.h"
#include "core/formats/shard_names.h"
#include "core/formats/sharded_dataset.h"

#include <algorithm>
#include <cerrno>
#include <fmt/format.h>
#include <map>

namespace loaderscope {
namespace {

namespace fs = std::filesystem;

using Opened = Result<std::shared_ptr<const Dataset>>;
using Paths = std::vector<fs::path>;

/// Bounds the reading that it takes to tell what a set of shards, or a folder of other things, is.
constexpr std::size_t mostProbesPerSet = 32;
constexpr std::size_t mostProbedSets = 2000;

template <class Test> const Format* firstFormat(const Test& test) {
    const auto formats = registeredFormats();
    const auto found = std::ranges::find_if(formats, [&](const Format* format) { return test(*format); });
    return found == formats.end() ? nullptr : *found;
}

const Format* formatByContent(const Paths& files) {
    for (const fs::path& file : std::span(files).first(std::min(files.size(), mostProbesPerSet))) {
        const Bytes head = readHead(file).value_or(Bytes{});
        const auto matches = [&](const Format& format) { return format.matchesContent && format.matchesContent(head); };
        if (const Format* format = firstFormat(matches)) return format;
    }
    return nullptr;
}

const Format* formatByName(const fs::path& file) {
    const std::string name = file.filename();
    return firstFormat([&](const Format& format) { return format.matchesName && format.matchesName(name); });
}

/// Why the file cannot be data, if that is plain from its start.
std::optional<Error> refusalOf(const fs::path& file) {
    const auto head = readHead(file);
    if (!head) return head.error();
    auto refusal = explainForeignFile(*head);
    if (refusal) refusal->file = file;
    return refusal;
}

/// Opens files that are all to be read as `format`. Those that are empty or gone become problems.
Opened openFiles(const Format& format, Source source, const Paths& files) {
    // A name alone does not make a dataset of files that are all plainly something else.
    if (!formatByContent(files) &&
        std::ranges::all_of(files, [](const fs::path& file) { return refusalOf(file).has_value(); }))
        return fail(*refusalOf(files.front()));
    for (const fs::path& file : files) {
        const auto stamp = stampOf(file);
        if (stamp && stamp->sizeBytes != 0)
            source.files.push_back({file, *stamp});
        else if (auto problem = refusalOf(file))
            source.problems.push_back(std::move(*problem));
    }
    return openShardedDataset(format, std::move(source));
}

/// For files that the user has named: all of them are read, whatever they are called.
Opened openNamedFiles(Source source, const Paths& files) {
    const Format* format = formatByContent(files);
    if (!format) format = formatByName(files.front());
    if (format) return openFiles(*format, std::move(source), files);
    return fail(refusalOf(files.front())
                    .value_or(Error{.cause = "it is not in a supported dataset format",
                                    .fix = openSupportedFormat(),
                                    .kind = ErrorKind::Unsupported,
                                    .file = files.front()}));
}

Opened openPattern(const fs::path& pattern) {
    LS_ASSIGN(const std::vector<std::string> paths, expandBraces(pattern));
    Source source{.path = pattern};
    Paths files;
    for (const std::string& path : paths) {
        if (const auto stamp = stampOf(path); stamp || stamp.error().kind != ErrorKind::NotFound)
            files.emplace_back(path);
        else
            source.problems.push_back(missingShard(path, "the pattern names it"));
    }
    if (!files.empty()) return openNamedFiles(std::move(source), files);
    Error error = systemError("open it", pattern, ENOENT);
    if (pattern.native().find("://") != std::string::npos) error.fix = "copy the data to a local folder, and open that";
    return fail(std::move(error));
}

/// Sorts a folder's files by format. Files named alike go together, so that a damaged shard stays with its set.
std::map<const Format*, std::vector<std::string>> filesByFormat(const fs::path& folder, const FolderListing& listing) {
    std::map<std::string, Paths> sets;
    for (const std::string& name : listing.files) sets[namePattern(name)].push_back(folder / name);

    std::map<const Format*, std::vector<std::string>> byFormat;
    std::size_t fruitlessProbes = 0;
    for (const auto& [pattern, files] : sets) {
        const Format* named = formatByName(files.front());
        const Format* format = named || fruitlessProbes < mostProbedSets ? formatByContent(files) : nullptr;
        if (!format) format = named;
        if (!format) ++fruitlessProbes;
        for (const fs::path& file : files) byFormat[format].push_back(file.filename());
    }
    return byFormat;
}

Error noDatasetIn(const fs::path& folder, const FolderListing& listing) {
    Error error{
        .cause = "the folder is empty", .fix = openSupportedFormat(), .kind = ErrorKind::Unsupported, .file = folder};
    if (listing.files.empty() && listing.folders.empty()) return error;
    error.cause =
        fmt::format("the folder is empty of supported data, among {} and {}", formatCount(listing.files.size(), "file"),
                    formatCount(listing.folders.size(), "subfolder"));
    for (std::size_t at = 0; at < std::min(listing.files.size(), mostProbesPerSet); ++at) {
        if (const auto refusal = refusalOf(folder / listing.files[at])) {
            error.cause += fmt::format(" ({}: {})", listing.files[at], refusal->cause);
            break;
        }
    }
    for (std::size_t at = 0; at < std::min(listing.folders.size(), mostProbesPerSet); ++at) {
        const fs::path subfolder = folder / listing.folders[at];
        auto inside = filesByFormat(subfolder, listFolder(subfolder).value_or(FolderListing{}));
        inside.erase(nullptr);
        if (inside.empty()) continue;
        error.fix = fmt::format("open a subfolder that holds data, such as {}", subfolder.native());
        break;
    }
    return error;
}

Paths pathsIn(const fs::path& folder, const std::vector<std::string>& names) {
    Paths paths;
    for (const std::string& name : names) paths.push_back(folder / name);
    return paths;
}

Opened openFolder(const fs::path& folder) {
    LS_ASSIGN(const FolderListing listing, listFolder(folder));
    auto byFormat = filesByFormat(folder, listing);
    const Format* format = firstFormat([&](const Format& candidate) {
        return candidate.matchesFolder ? candidate.matchesFolder(folder, listing.folders)
                                       : byFormat.contains(&candidate);
    });
    if (!format) return fail(noDatasetIn(folder, listing));

    Source source{.path = folder, .folders = listing.folders};
    if (format->matchesFolder) return openShardedDataset(*format, std::move(source));
    std::vector<std::string>& names = byFormat[format];
    std::sort(names.begin(), names.end(), naturalLess);
    source.problems = findMissingShards(folder, names);
    return openFiles(*format, std::move(source), pathsIn(folder, names));
}

Opened openParts(const fs::path& folder, const PartNaming& naming) {
    std::error_code ignored;
    if (fs::is_regular_file(folder, ignored)) {
        return fail({.cause = "the part options name files in a folder, but this is a file",
                     .fix = "name its folder, or leave the options out",
                     .file = folder});
    }
    auto listing = listFolder(folder);
    if (!listing && listing.error().kind != ErrorKind::NotFound) return fail(std::move(listing.error()));
    auto parts = selectParts(folder, listing.value_or(FolderListing{}).files, naming);
    if (!parts) {
        if (!listing) parts.error().cause = "the part's folder is not found";
        return fail(std::move(parts.error()));
    }
    const Paths files = pathsIn(folder, parts->names);
    const Format* format = formatByContent(files);
    return openFiles(format ? *format : *formatByName("part-0"),
                     {.path = folder, .problems = std::move(parts->missing)}, files);
}

}  // namespace

Result<std::shared_ptr<const Dataset>> openDataset(const fs::path& path, const OpenOptions& options) {
    if (options.parts.count || options.parts.prefix || options.parts.suffixLength)
        return openParts(path, options.parts);
    std::error_code ignored;
    const fs::file_type type = fs::status(path, ignored).type();
    if (type == fs::file_type::directory) return openFolder(path);
    if (type == fs::file_type::not_found) return openPattern(path);
    return openNamedFiles({.path = path}, {path});
}

}  // namespace loaderscope
