#include "core/datasets/formats/folders/masks.h"

#include "core/datasets/formats/folders/file_shard.h"
#include "core/datasets/opening/splits.h"

#include <fmt/format.h>
#include <map>
#include <unordered_set>

namespace loaderscope::inline datasets {
namespace {

class MaskedShard final : public FileShard {
public:
    MaskedShard(std::string root, TargetFolders folders, ReadCaches& caches)
        : FileShard(std::move(root), Medium::Picture, caches), folders_(std::move(folders)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        std::vector<Error> problems = walkFolder(root(), folders_.targets, stop, [&](const std::string& path) {
            const bool isPicture = mediumOfName(path) == Medium::Picture;
            if (!isPicture || !masks_.try_emplace(stemIn(folders_.targets, path), path).second) leaveOut(path);
        });
        std::unordered_set<const std::string*> used;
        const auto visit = [&](const std::string& path) {
            if (take(path, publish))
                used.insert(maskOf(path));
            else
                leaveOut(path);
        };
        std::ranges::move(walkFolder(root(), folders_.pictures, stop, visit), std::back_inserter(problems));
        finishIndex(publish);
        for (const auto& [stem, path] : masks_)
            if (!used.contains(&path)) leaveOut(path);
        return problems;
    }

private:
    static std::string stemIn(const std::string& folder, std::string_view path) {
        return std::string(withoutEnding(path.substr(folder.size() + 1)));
    }

    const std::string* maskOf(std::string_view key) const {
        for (const char* suffix : {"", "_mask", "_seg", "_segmentation", "_label", "_gt"}) {
            const auto found = masks_.find(stemIn(folders_.pictures, key) + suffix);
            if (found != masks_.end()) return &found->second;
        }
        return nullptr;
    }

    std::string companionOf(std::string_view key) const override {
        const std::string* mask = maskOf(key);
        return mask ? *mask : "";
    }

    Result<void> addTargets(const std::string& key, std::vector<Field>& fields) const override {
        const std::string* mask = maskOf(key);
        if (!mask) {
            return fail({.cause = fmt::format("it has no mask: there is no image named {}/{}", folders_.targets,
                                              stemIn(folders_.pictures, key)),
                         .fix = "add the mask, or remove the image",
                         .kind = ErrorKind::Damaged});
        }
        LS_ASSIGN(Bytes encoded, readMediaFile(root() / *mask, Medium::Picture));
        fields.push_back(bytesField("mask", std::move(encoded)));
        return {};
    }

    const TargetFolders folders_;
    std::map<std::string, std::string> masks_;  ///< By stem. It is whole before any sample is published.
};

}  // namespace

std::optional<TargetFolders> targetFoldersOf(const FolderView& view) {
    const auto pictures = view.folderNamed({"images", "image", "imgs", "img"});
    const auto targets = view.folderNamed({"masks", "mask", "labels", "label", "annotations"});
    return pictures && targets ? std::optional(TargetFolders{*pictures, *targets}) : std::nullopt;
}

bool holdsMasks(const FolderView& view) {
    const std::optional<TargetFolders> folders = targetFoldersOf(view);
    return folders && countMediaBelow(view.path, {folders->targets}, 1).pictures > 0;
}

Result<OpenedShards> openPicturesWithMasks(const DatasetLocation& source, ReadCaches& caches) {
    const FolderView view{.path = source.path, .folders = source.folders};
    TargetFolders folders = targetFoldersOf(view).value_or(TargetFolders{});
    OpenedShards contents{.declared = {.mask = "mask"}, .usedFolders = {{folders.pictures, folders.targets}}};
    LS_ASSIGN(const std::string split, chooseSplitFolder(source.path / folders.pictures, source, contents));
    if (!split.empty()) folders = {folders.pictures + '/' + split, folders.targets + '/' + split};
    // The Oxford pets keep theirs a folder further down, beside other annotations.
    const FolderView inside = FolderView::of(source.path / folders.targets, 1).value_or(FolderView{});
    if (const auto deeper = inside.folderNamed({"trimaps", "masks"}); deeper && inside.media.pictures == 0)
        folders.targets += '/' + *deeper;
    contents.shards.push_back(std::make_unique<MaskedShard>(source.path, std::move(folders), caches));
    return contents;
}

}  // namespace loaderscope::inline datasets
