#include "core/datasets/opening/folder_search.h"

#include "core/datasets/formats/image_folder.h"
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

/// With this many pictures, a folder is taken for one of pictures without being listed to its end.
constexpr std::uint64_t picturesThatSettleIt = 2000;
constexpr std::uint64_t picturesThatSettleASubfolder = 64;
/// These bound the search below a folder, which may be the root of a disk.
constexpr std::size_t mostSearchedSubfolders = 32;
constexpr std::size_t mostSearchedFolders = 200;
constexpr int deepestSearch = 5;

constexpr std::string_view severalDatasets = "the folder holds several datasets";

struct FolderView {
    fs::path path;
    Paths files;  ///< All but the pictures.
    std::vector<std::string> folders;
    std::uint64_t pictures = 0;
};

Result<FolderView> lookInto(const fs::path& folder, std::uint64_t mostPictures) {
    FolderView view{folder};
    std::vector<std::string> names;
    LS_TRY(visitFolder(folder, [&](std::string_view name, bool isFolder) {
        if (!isFolder && hasPictureName(name)) return ++view.pictures < mostPictures;
        (isFolder ? view.folders : names).emplace_back(name);
        return true;
    }));
    std::ranges::sort(view.folders);
    std::ranges::sort(names);
    for (const std::string& name : names) view.files.push_back(folder / name);
    return view;
}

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

/// None where they are more likely classes, such as "train" among "bus" and "car".
std::vector<std::string> splitFoldersOf(const FolderView& view) {
    std::vector<std::string> splits;
    std::set<std::string> words;
    for (const std::string& name : view.folders) {
        if (std::string word = splitWordIn(name); !word.empty()) {
            splits.push_back(name);
            words.insert(std::move(word));
        }
    }
    if (splits.empty() || splits.size() * 3 < view.folders.size()) return {};
    if (words.size() == 1) {
        const bool isOnlyTheWord = splits.size() == 1 && lowerCase(splits[0]) == *words.begin();
        const bool mayBeAClass =
            view.folders.size() > 1 && lookInto(view.path / splits[0], 1).value_or(FolderView{}).pictures != 0;
        if (!isOnlyTheWord || mayBeAClass) return {};
    }
    return inSplitOrder(std::move(splits));
}

class FolderSearch {
public:
    FolderSearch(DatasetLocation& source, const Format* preferred, Rank lowest)
        : source_(source), preferred_(preferred), lowest_(lowest), wantsPictures_(preferred == &imageFolderFormat()) {}

    Result<FilesOfFormat> search(const fs::path& folder, int depth) {
        const bool wantsFiles = preferred_ && !wantsPictures_;
        LS_ASSIGN(const FolderView view, lookInto(folder, wantsFiles ? UINT64_MAX : picturesThatSettleIt));
        if (!wantsFiles && view.pictures == picturesThatSettleIt) return foundPictures(view, false);
        FilesOfFormat own = datasetIn(view);
        if (own.format && (own.format == preferred_ || !own.format->isOftenSideFile()))
            return found(view, std::move(own));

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
                return search(plain->path, depth + 1);
        }

        if (!source_.options.format || wantsPictures_) {
            // One subfolder beside a table is less likely the only class than the pictures that the table lists.
            const bool mayHaveClasses = view.folders.size() > 1 || !own.format;
            const std::uint64_t inClasses = countPicturesBelow(
                folder, view.folders, mayHaveClasses ? std::max(view.pictures, own.files.size() + 1) : 0);
            if (std::max(inClasses, view.pictures) > own.files.size())
                return foundPictures(view, inClasses >= view.pictures);
        }
        if (own.format) return found(view, std::move(own));
        if (holders.size() == 1) return search(holders[0].path, depth + 1);
        if (source_.options.format && wantsFiles && !view.files.empty())
            return found(view, {preferred_, largestSetOf(view.files)});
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

    FilesOfFormat foundPictures(const FolderView& view, bool hasClasses) {
        source_.path = view.path;
        if (hasClasses) source_.folders = view.folders;
        source_.otherFiles = view.files;
        return {&imageFolderFormat()};
    }

    /// Of the folder's own files.
    FilesOfFormat datasetIn(const FolderView& view) const {
        if (wantsPictures_) return {};
        FilesOfFormat dataset = datasetAmong(view.files, preferred_, lowest_);
        return !source_.options.format || dataset.format == preferred_ ? dataset : FilesOfFormat{};
    }

    Result<FilesOfFormat> searchSplit(const FolderView& view, std::vector<std::string> splits, int depth) {
        LS_ASSIGN(source_.split, chooseSplit(splits, source_.options.split, source_.givenPath));
        source_.splits = std::move(splits);
        auto dataset = search(view.path / source_.split, depth + 1);
        if (!dataset) {
            source_.split.clear();
            source_.splits.clear();
        }
        return dataset;
    }

    std::vector<Subfolder> subfoldersWithData(const FolderView& view, int depth) {
        std::vector<Subfolder> holders;
        if (view.folders.size() > mostSearchedSubfolders || depth >= deepestSearch) return holders;
        for (const std::string& name : view.folders) {
            if (++searchedFolders_ > mostSearchedFolders) break;
            const FolderView inside = lookInto(view.path / name, picturesThatSettleASubfolder).value_or(FolderView{});
            const FilesOfFormat dataset = datasetIn(inside);
            if (inside.pictures > dataset.files.size()) continue;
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
        if (view.files.empty() && view.folders.empty() && view.pictures == 0) return error;
        if (!holders.empty()) {
            std::vector<std::string> names;
            names.reserve(holders.size());
            for (const Subfolder& holder : holders) names.push_back(holder.path.filename());
            error.cause = fmt::format("{}: {}", severalDatasets, fmt::join(names, ", "));
            error.fix = fmt::format("open one, such as {}, or all with a pattern, such as '{}'",
                                    holders[0].path.native(), (view.path / "**").native());
            return error;
        }
        error.cause = fmt::format("the folder is empty of supported data, among {} and {}",
                                  formatCount(view.files.size() + view.pictures, "file"),
                                  formatCount(view.folders.size(), "subfolder"));
        const Paths examples = view.files.empty() && !view.folders.empty()
                                   ? lookInto(view.path / view.folders[0], 1).value_or(FolderView{}).files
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
    const bool wantsPictures_;
    std::size_t searchedFolders_ = 0;
};

}  // namespace

Result<FilesOfFormat> findDatasetIn(DatasetLocation& source, const Format* preferred) {
    const fs::path folder = source.path;
    Result<FilesOfFormat> dataset = FolderSearch(source, preferred, Rank::SideFile).search(folder, 0);
    if (dataset || dataset.error().cause.starts_with(severalDatasets)) return dataset;
    return FolderSearch(source, preferred, Rank::LastResort).search(folder, 0);
}

}  // namespace loaderscope::inline datasets
