#include "core/datasets/opening/folder_search.h"

#include "core/datasets/formats/folders/media_folder.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/partitions.h"
#include "core/datasets/opening/shard_names.h"
#include "core/datasets/opening/splits.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

/// With this many pictures or sounds, a folder's other files are not probed.
constexpr std::uint64_t mediaThatSettleIt = 2000;
constexpr std::uint64_t mediaThatSettleASubfolder = 64;
/// These bound the search below a folder, which may be the root of a disk.
constexpr std::size_t mostSearchedSubfolders = 32;
constexpr std::size_t mostSearchedFolders = 200;
constexpr int deepestSearch = 5;

/// In Hugging Face's cache, the revision that `main` names, or else the only one.
std::optional<fs::path> snapshotIn(const FolderView& view) {
    if (!std::ranges::binary_search(view.folders, "snapshots") || !std::ranges::binary_search(view.folders, "blobs"))
        return std::nullopt;
    const auto revisions = listFolder(view.path / "snapshots").value_or(FolderListing{}).folders;
    const Bytes current = readWholeFile(view.path / "refs/main", KiB).value_or(Bytes());
    for (const std::string& revision : revisions)
        if (revisions.size() == 1 || asText(current).starts_with(revision)) return view.path / "snapshots" / revision;
    return std::nullopt;
}

/// Hugging Face's table of the pictures or sounds beside it.
FilesOfFormat metadataIn(const FolderView& view) {
    for (const char* name : {"metadata.jsonl", "metadata.csv", "metadata.parquet"}) {
        const fs::path file = view.path / name;
        if (std::ranges::count(view.files, file) == 0) continue;
        const bool namesFiles = file.extension() == ".parquet"
                                    ? view.media.all() + countMediaBelow(view.path, view.folders, 1).all() > 0
                                    : asText(readHead(file).value_or(Bytes())).find("file_name") != std::string::npos;
        if (namesFiles) return {formatByName(file), {file}};
    }
    return {};
}

class FolderSearch {
public:
    FolderSearch(DatasetLocation& source, const Format* preferred, Rank lowest)
        : source_(source), preferred_(preferred), lowest_(lowest), wantedMedium_(mediumOfFormat(preferred)) {}

    bool foundSeveral() const { return foundSeveral_; }

    Result<FilesOfFormat> search(const fs::path& folder, int depth) {
        const bool wantsFiles = preferred_ && !wantedMedium_;
        LS_ASSIGN(FolderView view, FolderView::of(folder, wantsFiles ? UINT64_MAX : mediaThatSettleIt));
        const bool isOfMedia = !wantsFiles && view.media.all() == mediaThatSettleIt;
        if (isOfMedia) {
            LS_ASSIGN(view, FolderView::whole(folder));
        }
        FilesOfFormat own = isOfMedia ? FilesOfFormat{} : datasetIn(view);
        const bool isSure = own.format && (own.format == preferred_ || !own.format->isOftenSideFile());
        if (FilesOfFormat laidOut = layoutOf(view, isSure ? own.format : nullptr); laidOut.format)
            return found(view, std::move(laidOut));
        if (isSure) return found(view, std::move(own));
        if (isOfMedia) return foundMedia(view, view.media, false);

        if (FilesOfFormat parts = datasetIn({.files = filesInPartitions(folder, view.folders)}); parts.format) {
            source_.isPartitioned = true;
            return found(view, std::move(parts));
        }
        std::vector<Subfolder> holders;
        if (depth < deepestSearch) {
            if (const auto snapshot = snapshotIn(view)) return search(*snapshot, depth + 1);
            if (auto splits = splitFoldersOf(view); !splits.empty() && source_.splits.empty()) {
                auto inSplit = searchSplit(view, std::move(splits), depth);
                if (inSplit || !own.format) return inSplit;
            }
            holders = subfoldersWithData(view, depth);
            if (const Subfolder* plain = plainChoiceAmong(holders, own.format != nullptr))
                return enter(view, plain->path, holders, depth);
        }

        if (!source_.options.format || wantedMedium_) {
            // One subfolder beside a table is less likely the only class than the pictures that the table lists.
            const bool mayHaveClasses = view.folders.size() > 1 || !own.format;
            const std::uint64_t enough = std::max({view.media.all(), own.files.size() + 1, mediaThatSettleASubfolder});
            const MediaCount inClasses = countMediaBelow(folder, view.folders, mayHaveClasses ? enough : 0);
            const bool hasClasses = inClasses.all() >= view.media.all();
            if (std::max(inClasses.all(), view.media.all()) > own.files.size())
                return foundMedia(view, hasClasses ? inClasses : view.media, hasClasses);
        }
        if (own.format) return found(view, std::move(own));
        if (holders.size() == 1) return enter(view, holders[0].path, holders, depth);
        // Darknet keeps each picture's labels beside it, which only the user's word tells from captions.
        if (preferred_ == formatNamed("yolo") && view.media.pictures > 0) return found(view, {preferred_});
        if (source_.options.format && wantsFiles && !view.files.empty())
            return found(view, {preferred_, largestSetOf(view.files)});
        foundSeveral_ = !holders.empty();
        return fail(noDatasetIn(view, holders));
    }

private:
    struct Subfolder {
        fs::path path;
        bool holdsOnlySideFiles;
    };

    FilesOfFormat found(const FolderView& view, FilesOfFormat dataset) {
        source_.path = view.path;
        source_.folders = view.folders;
        const std::set<fs::path> taken(dataset.files.begin(), dataset.files.end());
        std::ranges::copy_if(view.files, std::back_inserter(source_.otherFiles),
                             [&](const fs::path& file) { return !taken.contains(file); });
        return dataset;
    }

    FilesOfFormat foundMedia(const FolderView& view, const MediaCount& media, bool hasClasses) {
        FilesOfFormat dataset = found(view, {&folderFormatOf(wantedMedium_.value_or(media.commoner()))});
        if (hasClasses) return dataset;
        for (const std::string& name : std::exchange(source_.folders, {}))
            source_.otherFolders.push_back(view.path / name);
        return dataset;
    }

    /// What the folder's layout shows it to be. If `only` is given, that format or none.
    FilesOfFormat layoutOf(const FolderView& view, const Format* only) const {
        if (!only && source_.options.format) only = preferred_;
        for (const Format* format : registeredFormats()) {
            if (!format->findInFolder || (only && format != only)) continue;
            if (std::optional<Paths> files = format->findInFolder(view)) return {format, std::move(*files)};
        }
        FilesOfFormat table = metadataIn(view);
        return !only || table.format == only ? table : FilesOfFormat{};
    }

    /// Of the folder's own files.
    FilesOfFormat datasetIn(const FolderView& view) const {
        if (wantedMedium_) return {};
        FilesOfFormat dataset = datasetAmong(view.files, preferred_, lowest_);
        return !source_.options.format || dataset.format == preferred_ ? dataset : FilesOfFormat{};
    }

    Result<FilesOfFormat> searchSplit(const FolderView& view, std::vector<std::string> splits, int depth) {
        LS_ASSIGN(source_.split, chooseSplit(splits, source_.options.split, source_.givenPath));
        source_.splits = splits;
        auto dataset = search(view.path / source_.split, depth + 1);
        if (!dataset) {
            source_.split.clear();
            source_.splits.clear();
            return dataset;
        }
        source_.otherFiles.insert(source_.otherFiles.end(), view.files.begin(), view.files.end());
        for (const std::string& name : view.folders)
            if (std::ranges::count(splits, name) == 0) source_.otherFolders.push_back(view.path / name);
        return dataset;
    }

    Result<FilesOfFormat> enter(const FolderView& view, const fs::path& folder, const std::vector<Subfolder>& holders,
                                int depth) {
        LS_ASSIGN(FilesOfFormat dataset, search(folder, depth + 1));
        source_.otherFiles.insert(source_.otherFiles.end(), view.files.begin(), view.files.end());
        for (const Subfolder& holder : holders)
            if (holder.path != folder) source_.otherFolders.push_back(holder.path);
        return dataset;
    }

    std::vector<Subfolder> subfoldersWithData(const FolderView& view, int depth) {
        std::vector<Subfolder> holders;
        if (view.folders.size() > mostSearchedSubfolders || depth >= deepestSearch) return holders;
        for (const std::string& name : view.folders) {
            if (++searchedFolders_ > mostSearchedFolders) break;
            const FolderView inside =
                FolderView::of(view.path / name, mediaThatSettleASubfolder).value_or(FolderView{});
            // A class of pictures may have a file of annotations in it, too.
            if ((view.folders.size() == 1 || inside.media.all() == 0) && layoutOf(inside, nullptr).format) {
                holders.push_back({inside.path, false});
                continue;
            }
            const FilesOfFormat dataset = datasetIn(inside);
            if (inside.media.all() > dataset.files.size()) continue;
            if (dataset.format && !dataset.format->isOftenSideFile()) {
                holders.push_back({inside.path, false});
                continue;
            }
            const std::vector<Subfolder> deeper = subfoldersWithData(inside, depth + 1);
            const bool wrapsSplits = view.folders.size() == 1 && splitFoldersOf(inside).size() > 1;
            if (wrapsSplits || dataset.format || !deeper.empty())
                holders.push_back(
                    {inside.path, !wrapsSplits && std::ranges::all_of(deeper, &Subfolder::holdsOnlySideFiles)});
        }
        return holders;
    }

    /// The subfolder that is the dataset, whatever pictures and side files lie beside it.
    static const Subfolder* plainChoiceAmong(const std::vector<Subfolder>& holders, bool hasOwnFiles) {
        if (std::ranges::count(holders, false, &Subfolder::holdsOnlySideFiles) == 1)
            return &*std::ranges::find(holders, false, &Subfolder::holdsOnlySideFiles);
        const auto named = std::ranges::find(holders, "data", [](const Subfolder& one) { return one.path.filename(); });
        return named == holders.end() || (hasOwnFiles && named->holdsOnlySideFiles) ? nullptr : &*named;
    }

    /// For a format that was asked for, but that no file shows: the largest file, and those named like it.
    static Paths largestSetOf(Paths files) {
        const auto sizeOf = [](const fs::path& file) { return stampOf(file).value_or(FileStamp{}).sizeBytes; };
        const std::string pattern = namePattern(std::ranges::max(files, {}, sizeOf).native());
        std::erase_if(files, [&](const fs::path& file) { return namePattern(file.native()) != pattern; });
        std::ranges::sort(files, naturalLess, [](const fs::path& file) -> std::string_view { return file.native(); });
        return files;
    }

    static Error noDatasetIn(const FolderView& view, const std::vector<Subfolder>& holders) {
        Error error{.cause = "the folder is empty",
                    .fix = openSupportedFormat(),
                    .kind = ErrorKind::Unsupported,
                    .file = view.path};
        if (view.files.empty() && view.folders.empty() && view.media.all() == 0) return error;
        if (!holders.empty()) {
            std::vector<std::string> names;
            names.reserve(holders.size());
            for (const Subfolder& holder : holders) names.push_back(holder.path.filename());
            error.cause = fmt::format("the folder holds several datasets: {}", fmt::join(names, ", "));
            error.fix = fmt::format("open one, such as {}, or all with a pattern, such as '{}'",
                                    holders[0].path.native(), (view.path / "**").native());
            return error;
        }
        error.cause = fmt::format("the folder is empty of supported data, among {} and {}",
                                  formatCount(view.files.size() + view.media.all(), "file"),
                                  formatCount(view.folders.size(), "subfolder"));
        const Paths examples = view.files.empty() && !view.folders.empty()
                                   ? FolderView::of(view.path / view.folders[0], 1).value_or(FolderView{}).files
                                   : view.files;
        for (const fs::path& file : std::span(examples).first(std::min(examples.size(), mostSearchedSubfolders))) {
            if (const auto refusal = refusalOf(file)) {
                error.cause += fmt::format(" ({}: {})", file.lexically_relative(view.path).native(), refusal->cause);
                break;
            }
        }
        return error;
    }

    DatasetLocation& source_;
    const Format* preferred_;
    const Rank lowest_;
    const std::optional<Medium> wantedMedium_;
    bool foundSeveral_ = false;
    std::size_t searchedFolders_ = 0;
};

}  // namespace

Result<FilesOfFormat> findDatasetIn(DatasetLocation& source, const Format* preferred) {
    const fs::path folder = source.path;
    FolderSearch first(source, preferred, Rank::SideFile);
    Result<FilesOfFormat> dataset = first.search(folder, 0);
    if (dataset || first.foundSeveral()) return dataset;
    return FolderSearch(source, preferred, Rank::LastResort).search(folder, 0);
}

}  // namespace loaderscope::inline datasets
