#include "core/datasets/formats/folders/media_folder.h"

#include "core/datasets/formats/folders/file_shard.h"
#include "core/datasets/formats/folders/masks.h"
#include "core/datasets/io/sorted_listing.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

class ClassShard final : public FileShard {
public:
    ClassShard(std::string root, Medium medium, std::string name, std::int64_t label, ReadCaches& caches)
        : FileShard(std::move(root), medium, caches), name_(std::move(name)), label_(label) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        std::vector<Error> problems = walkFolder(root(), name_, stop, [&](const std::string& path) {
            if (!take(path, publish)) leaveOut(path);
        });
        if (finishIndex(publish) == 0 && problems.empty()) problems.push_back(emptyClass(medium(), root() / name_));
        if (label_ == 0) leaveOutClassless(stop);
        return problems;
    }

private:
    Result<void> addTargets(const std::string& /*key*/, std::vector<Field>& fields) const override {
        fields.push_back(numberField("label", {}, std::vector{label_}));
        return {};
    }

    void leaveOutClassless(const std::stop_token& stop) {
        std::ignore = visitSortedFolder(root(), stop, [&](std::string_view name, bool isFolder) {
            if (!isFolder && mediumOfName(name)) leaveOut(name);
        });
    }

    const std::string name_;
    const std::int64_t label_;
};

/// The files in one folder, with no classes.
class FlatFolderShard final : public FileShard {
public:
    using FileShard::FileShard;

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const auto listed = visitSortedFolder(root(), stop, [&](std::string_view name, bool isFolder) {
            // Opening has named the files that are neither pictures nor sounds.
            if (!isFolder && !take(name, publish) && mediumOfName(name)) leaveOut(name);
        });
        finishIndex(publish);
        return listed ? std::vector<Error>() : std::vector{listed.error()};
    }
};

class FileListShard final : public FileShard {
public:
    FileListShard(const std::vector<std::string>& paths, Medium medium, ReadCaches& caches)
        : FileShard("", medium, caches) {
        for (const std::string& path : paths) keys().add(path);
    }

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        finishIndex(publish);
        return {};
    }
};

template <Medium medium> Result<OpenedShards> openMediaFolder(const DatasetLocation& source, ReadCaches& caches) {
    if (medium == Medium::Picture && holdsMasks({.path = source.path, .folders = source.folders}))
        return openPicturesWithMasks(source, caches);
    OpenedShards contents{.classes = source.folders};
    for (const std::string& name : source.folders) {
        const std::int64_t label = std::ssize(contents.shards);
        contents.shards.push_back(std::make_unique<ClassShard>(source.path, medium, name, label, caches));
    }
    if (!source.mediaFiles.empty())
        contents.shards.push_back(std::make_unique<FileListShard>(source.mediaFiles, medium, caches));
    if (contents.shards.empty())
        contents.shards.push_back(std::make_unique<FlatFolderShard>(source.path, medium, caches));
    return contents;
}

}  // namespace

const Format& imageFolderFormat() {
    static constexpr Format format{
        .name = "imagefolder",
        .title = "Image folder",
        .description = "a folder of images, or of a subfolder of them for each class",
        .open = openMediaFolder<Medium::Picture>,
        .findInFolder = [](const FolderView& view) { return holdsMasks(view) ? std::optional(Paths()) : std::nullopt; },
    };
    return format;
}

const Format& audioFolderFormat() {
    static constexpr Format format{
        .name = "audiofolder",
        .title = "Audio folder",
        .description = "such a folder of sounds",
        .open = openMediaFolder<Medium::Sound>,
    };
    return format;
}

const Format& folderFormatOf(Medium medium) {
    return medium == Medium::Picture ? imageFolderFormat() : audioFolderFormat();
}

std::optional<Medium> mediumOfFormat(const Format* format) {
    for (const Medium medium : {Medium::Picture, Medium::Sound})
        if (format == &folderFormatOf(medium)) return medium;
    return std::nullopt;
}

Error emptyClass(Medium medium, const std::filesystem::path& folder) {
    return {.cause = fmt::format("the class has no {}s, but still takes a label", nameOf(medium)),
            .fix = fmt::format("add its {}s, or remove the folder if it is not a class", nameOf(medium)),
            .file = folder};
}

}  // namespace loaderscope::inline datasets
