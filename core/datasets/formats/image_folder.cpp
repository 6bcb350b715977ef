#include "core/datasets/formats/image_folder.h"

#include "core/datasets/images/image.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/name_list.h"
#include "core/datasets/io/sorted_listing.h"
#include "core/datasets/opening/foreign_files.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

/// A picture file for each sample. Its key is its path from the root.
class PictureShard : public Shard {
public:
    PictureShard(std::string root, std::optional<std::int64_t> label, ReadCaches& caches)
        : root_(std::move(root)), label_(label), keys_(caches) {}

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const std::string key, keys_.at(sample));
        LS_ASSIGN(Bytes picture, readWholeFile(root() / key, limits::sampleBytes));
        if (!detectImage(picture)) return fail(explainPlaceholder(picture).value_or(readImageHeader(picture).error()));
        std::vector<Field> fields;
        fields.push_back(bytesField("image", std::move(picture)));
        if (label_) fields.push_back(numberField("label", {}, std::vector{*label_}));
        return fields;
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        std::string key = keys_.at(sample).value_or("");
        const fs::path path = root() / key;
        return {.file = path, .sizeBytes = stampOf(path).value_or(FileStamp{}).sizeBytes, .key = std::move(key)};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        const SampleOrigin origin = locate(sample);
        LS_ASSIGN(const File file, File::openForReading(origin.file));
        Bytes bytes(std::min({origin.sizeBytes, limitBytes, limits::sampleBytes}));
        LS_TRY(file.readExactly(0, bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        return std::vector<StoredRange>{{RangeRole::Value, "image", 0, locate(sample).sizeBytes}};
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& /*stop*/) const override {
        return keys_.visitWhile([&](std::string_view name) { return name != key; });
    }

    void visitFoundFiles(const StampVisitor& visit) const override {
        keys_.visitWhile([&](std::string_view key) {
            // A list's keys are as the user wrote them, and the same files may be reached by another path.
            visit(root_.empty() ? key.substr(key.rfind('/') + 1) : key, stampOf(root() / key).value_or(FileStamp{}));
            return true;
        });
    }

protected:
    fs::path root() const { return root_; }
    NameList& keys() { return keys_; }

private:
    const std::string root_;
    const std::optional<std::int64_t> label_;
    NameList keys_;
};

/// One class's folder. Its pictures come in torchvision's order: by their folder's path, then by name.
class ClassShard final : public PictureShard {
public:
    ClassShard(std::string root, std::string name, std::int64_t label, ReadCaches& caches)
        : PictureShard(std::move(root), label, caches), name_(std::move(name)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        std::vector<Error> problems;
        // Links are followed, but to each folder once, and not back to the top.
        std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
        const auto isNew = [&](const fs::path& folder) {
            const auto stamp = stampOf(folder);
            return !stamp || seen.emplace(stamp->device, stamp->inode).second;
        };
        isNew(root());
        for (std::set<std::string> pending{name_}; !pending.empty() && !stop.stop_requested();) {
            const std::string folder = std::move(pending.extract(pending.begin()).value());
            if (!isNew(root() / folder)) continue;
            std::string path = folder + '/';
            const auto listed = visitSortedFolder(root() / folder, stop, [&](std::string_view name, bool isFolder) {
                path.replace(folder.size() + 1, path.npos, name);
                if (isFolder)
                    pending.insert(path);
                else if (hasPictureName(name))
                    keys().add(path);
            });
            if (!listed) problems.push_back(listed.error());
            publish(keys().size(), pending.empty() ? 1 : 0);
        }
        keys().flush();
        if (keys().size() == 0 && problems.empty()) {
            problems.push_back({.cause = "the class has no pictures, but still takes a label",
                                .fix = "add its pictures, or remove the folder if it is not a class",
                                .file = root() / name_});
        }
        return problems;
    }

private:
    const std::string name_;
};

/// The pictures in one folder, with no classes.
class FlatFolderShard final : public PictureShard {
public:
    FlatFolderShard(std::string root, ReadCaches& caches) : PictureShard(std::move(root), std::nullopt, caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        std::uint64_t pictures = 0;
        const auto listed = visitSortedFolder(root(), stop, [&](std::string_view name, bool isFolder) {
            if (isFolder || !hasPictureName(name)) return;
            keys().add(name);
            if (++pictures % 4096 == 0) publish(pictures, 0);
        });
        publish(pictures, 1);
        return listed ? std::vector<Error>() : std::vector{listed.error()};
    }
};

class PictureListShard final : public PictureShard {
public:
    PictureListShard(const std::vector<std::string>& paths, ReadCaches& caches)
        : PictureShard("", std::nullopt, caches) {
        for (const std::string& path : paths) keys().add(path);
    }

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        publish(keys().size(), 1);
        return {};
    }
};

Result<OpenedShards> openImageFolder(const DatasetLocation& source, ReadCaches& caches) {
    OpenedShards contents{.classes = source.folders};
    for (const std::string& name : source.folders)
        contents.shards.push_back(std::make_unique<ClassShard>(source.path, name, std::ssize(contents.shards), caches));
    if (!source.pictures.empty())
        contents.shards.push_back(std::make_unique<PictureListShard>(source.pictures, caches));
    if (contents.shards.empty()) contents.shards.push_back(std::make_unique<FlatFolderShard>(source.path, caches));
    return contents;
}

}  // namespace

bool hasPictureName(std::string_view name) {
    return hasExtension(name, {".jpg", ".jpeg", ".png", ".webp", ".bmp"});
}

std::uint64_t countPicturesBelow(const fs::path& folder, const std::vector<std::string>& subfolders,
                                 std::uint64_t enough) {
    constexpr std::size_t mostDeeperFolders = 5000;
    std::vector<std::string> queue = subfolders;
    std::uint64_t pictures = 0;
    for (std::size_t next = 0; next < queue.size() && pictures < enough; ++next) {
        const fs::path searched = queue[next];
        std::ignore = visitFolder(folder / searched, [&](std::string_view name, bool isFolder) {
            if (isFolder && queue.size() < subfolders.size() + mostDeeperFolders) queue.push_back(searched / name);
            if (!isFolder && hasPictureName(name)) ++pictures;
            return pictures < enough;
        });
    }
    return pictures;
}

const Format& imageFolderFormat() {
    static constexpr Format format{
        .name = "imagefolder",
        .title = "Image folder",
        .description = "a folder of JPEG, PNG, WebP or BMP pictures, or of a subfolder of them for each class",
        .open = openImageFolder,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
