#include "core/datasets/formats/folders/media_folder.h"
#include "core/datasets/formats/python/python_dataset.h"
#include "core/datasets/opening/folder_search.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/glob.h"
#include "core/datasets/opening/shard_names.h"
#include "core/datasets/opening/sharded_dataset.h"
#include "core/datasets/opening/splits.h"

#include <algorithm>
#include <cerrno>
#include <fmt/format.h>
#include <fnmatch.h>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

using Opened = Result<DatasetShards>;

bool hasTokenOptions(const OpenOptions& options) {
    return options.tokenDtype || options.sequenceLength;
}

/// The format that the options ask for or imply, or null.
const Format* preferredBy(const OpenOptions& options) {
    return formatNamed(options.format ? lowerCase(*options.format) : hasTokenOptions(options) ? "tokens" : "");
}

Opened openAs(const Format& format, DatasetLocation source) {
    const OpenOptions& options = source.options;
    // Megatron's tokens are a flat file too.
    if (hasTokenOptions(options) && !options.format && format.name == "megatron")
        return DatasetShards::open(*formatNamed("tokens"), std::move(source));
    if (((options.hasHeader || options.delimiter) && format.name != "csv") || (options.encoding && !format.isText)) {
        return fail(
            {.cause = fmt::format("--header and --delimiter are for CSV, and --encoding for any text, but this is {}",
                                  format.title),
             .fix = "leave them out, or add --format csv",
             .file = source.givenPath});
    }
    if (hasTokenOptions(options) && format.name != "tokens") {
        return fail({.cause = fmt::format("--dtype and --sequence-length are for flat files of tokens, but this is {}",
                                          format.title),
                     .fix = "leave them out, or add --format tokens",
                     .file = source.givenPath});
    }
    return DatasetShards::open(format, std::move(source));
}

/// Opens files that are all to be read as `format`. Those that are empty or gone become problems.
Opened openFiles(const Format& format, DatasetLocation source, const Paths& files) {
    // A name alone does not make a dataset of files that are all plainly something else; but the user's word does.
    const auto isRefused = [&](const fs::path& file) {
        const auto refusal = refusalOf(file);
        return refusal && (refusal->kind != ErrorKind::Unsupported || &format != preferredBy(source.options));
    };
    if (!formatByContent(files) && std::ranges::all_of(files, isRefused)) return fail(*refusalOf(files.front()));
    for (const fs::path& file : files) {
        const auto stamp = stampOf(file);
        if (stamp && stamp->sizeBytes != 0)
            source.files.push_back({file, *stamp});
        else if (auto problem = refusalOf(file))
            source.problems.push_back(std::move(*problem));
    }
    if (source.files.empty() && !source.problems.empty()) return fail(source.problems.back());
    return openAs(format, std::move(source));
}

Opened openMediaList(const Format& format, DatasetLocation source, Paths files) {
    std::ranges::sort(files, {}, [](const fs::path& file) -> std::string_view { return file.native(); });
    source.mediaFiles.assign(files.begin(), files.end());
    return openAs(format, std::move(source));
}

MediaCount countMediaAmong(const Paths& files) {
    MediaCount media;
    for (const fs::path& file : files) media.add(file.native());
    return media;
}

Error whyUnsupported(const fs::path& file) {
    if (const std::optional<Error> refusal = refusalOf(file)) return *refusal;
    const bool isJson = hasExtension(file.native(), {".json"});
    return {.cause = isJson ? "it starts with neither a JSON array of objects nor lines of one object each"
                            : "it is not in a supported dataset format",
            .fix = isJson ? "take out any comment or other text before the samples, and store them in one of those ways"
                          : openSupportedFormat(),
            .kind = ErrorKind::Unsupported,
            .file = file};
}

/// For files that the user has named: all of them are read, whatever they are called.
Opened openNamedFiles(DatasetLocation source, Paths files) {
    const Format* preferred = preferredBy(source.options);
    const Format* format = source.options.format ? preferred : formatByContent(files);
    if (!format) format = preferred ? preferred : formatByName(files.front());
    // A table may well be saved as .txt or .data.
    if ((source.options.hasHeader || source.options.delimiter) && !source.options.format &&
        (!format || format->name == "text"))
        format = formatNamed("csv");
    if (const MediaCount media = countMediaAmong(files);
        !format && std::max(media.pictures, media.sounds) == files.size())
        format = &folderFormatOf(media.commoner());
    if (format && mediumOfFormat(format)) return openMediaList(*format, std::move(source), std::move(files));
    if (!format) return fail(whyUnsupported(files.front()));
    if (source.options.split) LS_TRY(keepOneSplit(files, source));
    return openFiles(*format, std::move(source), files);
}

std::vector<Error> missingShardsAmong(const Paths& files) {
    std::map<fs::path, std::vector<std::string>> namesByFolder;
    for (const fs::path& file : files) namesByFolder[file.parent_path()].push_back(file.filename());
    std::vector<Error> missing;
    for (const auto& [folder, names] : namesByFolder)
        std::ranges::move(findMissingShards(folder, names), std::back_inserter(missing));
    return missing;
}

/// As in a folder, wildcards may match files that are no part of the dataset.
Opened openGlobs(DatasetLocation source, const std::vector<std::string>& patterns) {
    Paths files;
    for (const std::string& pattern : patterns) {
        LS_ASSIGN(Paths matches, expandGlob(pattern));
        std::ranges::move(matches, std::back_inserter(files));
    }
    if (files.empty()) {
        return fail({.cause = "it is not found, and matches no file as a pattern",
                     .fix = "check the spelling of the path, and that its folder exists",
                     .kind = ErrorKind::NotFound,
                     .file = source.path});
    }
    const Medium medium = countMediaAmong(files).commoner();
    const auto ofMedium = std::ranges::stable_partition(
        files, [&](const fs::path& file) { return mediumOfName(file.native()) != medium; });
    Paths media(ofMedium.begin(), ofMedium.end());
    files.resize(files.size() - media.size());
    FilesOfFormat dataset =
        datasetAmong(files, preferredBy(source.options), media.empty() ? Rank::LastResort : Rank::SideFile);
    const bool mediaWin = !dataset.format || (dataset.format->isOftenSideFile() && media.size() > dataset.files.size());
    if (mediaWin && !media.empty()) {
        source.otherFiles = std::move(files);
        return openNamedFiles(std::move(source), std::move(media));
    }
    if (!dataset.format || (source.options.format && dataset.format != preferredBy(source.options))) {
        std::ranges::sort(files, naturalLess, [](const fs::path& file) -> std::string_view { return file.native(); });
        return openNamedFiles(std::move(source), std::move(files));
    }
    if (source.options.split) LS_TRY(keepOneSplit(dataset.files, source));
    source.problems = missingShardsAmong(dataset.files);
    // A pattern may well pick out some shards of a set.
    std::erase_if(source.problems, [&](const Error& missing) {
        return std::ranges::none_of(patterns, [&](const std::string& pattern) {
            return ::fnmatch(pattern.c_str(), missing.file.c_str(), 0) == 0;
        });
    });
    return openFiles(*dataset.format, std::move(source), dataset.files);
}

Opened openPattern(DatasetLocation source) {
    const std::string pattern = source.path;
    if (const std::size_t scheme = pattern.find("://");
        (scheme != pattern.npos && pattern.find('/') > scheme) || pattern.starts_with("pipe:")) {
        return fail({.cause = "remote data is not supported: only local files are read",
                     .fix = "download it, or mount its bucket, then " + openSupportedFormat(),
                     .kind = ErrorKind::Unsupported,
                     .file = pattern});
    }
    LS_ASSIGN(const std::vector<std::string> paths, expandBraces(pattern));
    Paths files;
    for (const std::string& path : paths) {
        if (const auto stamp = stampOf(path); stamp || stamp.error().kind != ErrorKind::NotFound)
            files.emplace_back(path);
        else
            source.problems.push_back(missingShard(path, "the pattern names it"));
    }
    if (!files.empty()) return openNamedFiles(std::move(source), std::move(files));
    source.problems.clear();
    return hasWildcard(pattern) ? openGlobs(std::move(source), paths) : fail(*refusalOf(pattern));
}

Opened openFolder(DatasetLocation source) {
    LS_ASSIGN(FilesOfFormat dataset, findDatasetIn(source, preferredBy(source.options)));
    if (const auto listed = dataset.format->listedShards ? dataset.format->listedShards(source.path) : std::nullopt) {
        const std::set<std::string> names(listed->begin(), listed->end());
        std::ranges::copy(dataset.files, std::back_inserter(source.otherFiles));
        std::erase_if(source.otherFiles,
                      [&](const fs::path& file) { return names.contains(file.lexically_relative(source.path)); });
        Paths files;
        for (const std::string& name : *listed) files.push_back(source.path / name);
        return openFiles(*dataset.format, std::move(source), files);
    }
    if (dataset.files.empty()) return openAs(*dataset.format, std::move(source));
    if (source.splits.empty()) LS_TRY(keepOneSplit(dataset.files, source));
    // A partition has only the parts that had rows for it.
    if (!source.isPartitioned) source.problems = missingShardsAmong(dataset.files);
    return openFiles(*dataset.format, std::move(source), dataset.files);
}

Opened openParts(DatasetLocation source) {
    std::error_code ignored;
    if (fs::is_regular_file(source.path, ignored)) {
        return fail({.cause = "the part options name files in a folder, but this is a file",
                     .fix = "name its folder, or leave the options out",
                     .file = source.path});
    }
    if (source.options.split) {
        source.split = *source.options.split;
        source.splits = {source.split};
        source.path /= source.split;
    }
    auto listing = listFolder(source.path);
    if (!listing && listing.error().kind != ErrorKind::NotFound) return fail(std::move(listing.error()));
    auto parts = selectParts(source.path, listing.value_or(FolderListing{}).files, source.options.parts);
    if (!parts) {
        if (!listing) parts.error().cause = "the part's folder is not found";
        return fail(std::move(parts.error()));
    }
    Paths files;
    for (const std::string& name : parts->names) files.push_back(source.path / name);
    const Format* format = source.options.format ? preferredBy(source.options) : formatByContent(files);
    source.problems = std::move(parts->missing);
    return openFiles(format ? *format : *formatNamed("ofrecord"), std::move(source), files);
}

Opened openSource(DatasetLocation source) {
    if (source.options.python) return openAs(pythonFormat(), std::move(source));
    if (source.options.parts != PartNaming{}) return openParts(std::move(source));
    std::error_code ignored;
    const fs::file_type type = fs::status(source.path, ignored).type();
    if (type == fs::file_type::directory) return openFolder(std::move(source));
    if (type == fs::file_type::not_found) return openPattern(std::move(source));
    // A list of shards stands for its folder.
    if (const std::string name = source.path.filename();
        !source.options.format && (name == "index.json" || name == "state.json")) {
        const fs::path folder = source.path.has_parent_path() ? source.path.parent_path() : ".";
        if (formatNamed(name == "index.json" ? "mds" : "arrow")->listedShards(folder)) {
            source.path = folder;
            return openFolder(std::move(source));
        }
    }
    Paths file{source.path};
    return openNamedFiles(std::move(source), std::move(file));
}

}  // namespace

Result<DatasetShards> DatasetShards::open(const fs::path& path, const OpenOptions& options) {
    if (options.format && !preferredBy(options)) {
        return fail({.cause = fmt::format("there is no format named \"{}\"", *options.format),
                     .fix = fmt::format("choose one of {}", fmt::join(formatNames(), ", ")),
                     .file = path});
    }
    LS_ASSIGN(auto dataset, openSource({.path = path, .options = options, .givenPath = path}));
    if (!options.split || !dataset.info().splits.empty()) return dataset;
    return fail({.cause = fmt::format("it has no split named \"{}\", nor any other", *options.split),
                 .fix = "leave out --split, or open the folder that holds the splits",
                 .kind = ErrorKind::NotFound,
                 .file = path});
}

Result<std::shared_ptr<const Dataset>> openDataset(const fs::path& path, const OpenOptions& options) {
    return DatasetShards::open(path, options).map(&DatasetShards::indexAll);
}

}  // namespace loaderscope::inline datasets
