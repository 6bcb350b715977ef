#include "core/formats/foreign_files.h"
#include "core/formats/format.h"
#include "core/formats/image.h"
#include "core/formats/input_limits.h"

#include <algorithm>
#include <set>

namespace loaderscope {
namespace {

namespace fs = std::filesystem;

bool hasPictureName(std::string_view name) {
    return hasExtension(name, {".jpg", ".jpeg", ".png", ".webp", ".bmp"});
}

/// One class's folder. Its pictures come in torchvision's order: by their folder's path, then by name.
class ClassShard final : public Shard {
public:
    ClassShard(fs::path root, std::string name, std::int64_t label)
        : root_(std::move(root)), name_(std::move(name)), label_(label) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        std::vector<Error> problems;
        // Links are followed, but to each folder once, and not back to the top.
        std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
        const auto isNew = [&](const fs::path& folder) {
            const auto stamp = stampOf(folder);
            return !stamp || seen.emplace(stamp->device, stamp->inode).second;
        };
        isNew(root_);
        for (std::set<std::string> pending{name_}; !pending.empty() && !stop.stop_requested();) {
            const std::string folder = std::move(pending.extract(pending.begin()).value());
            if (!isNew(root_ / folder)) continue;
            const auto listing = listFolder(root_ / folder);
            if (!listing) {
                problems.push_back(listing.error());
                continue;
            }
            for (const std::string& subfolder : listing->folders) pending.insert(fs::path(folder) / subfolder);
            addPictures(folder, listing->files);
            publish(pictures_.size(), pending.empty() ? 1 : 0);
        }
        if (pictures_.empty() && problems.empty()) {
            problems.push_back({.cause = "the class has no pictures, but still takes a label",
                                .fix = "add its pictures, or remove the folder if it is not a class",
                                .file = root_ / name_});
        }
        return problems;
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(Bytes picture, readWholeFile(root_ / relativePathOf(sample), limits::sampleBytes));
        if (!detectImage(picture)) return fail(explainPlaceholder(picture).value_or(readImageHeader(picture).error()));
        std::vector<Field> fields;
        fields.push_back(bytesField("image", std::move(picture)));
        fields.push_back(numberField("label", {}, std::vector{label_}));
        return fields;
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        const std::string key = relativePathOf(sample);
        return {.file = root_ / key, .sizeBytes = stampOf(root_ / key).value_or(FileStamp{}).sizeBytes, .key = key};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        LS_ASSIGN(const File file, File::openForReading(root_ / relativePathOf(sample)));
        LS_ASSIGN(const std::uint64_t size, file.size());
        Bytes bytes(std::min({size, limitBytes, limits::sampleBytes}));
        LS_TRY(file.readExactly(0, bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        return std::vector<StoredRange>{{RangeRole::Value, "image", 0, locate(sample).sizeBytes}};
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& /*stop*/) const override {
        for (std::uint64_t sample = 0; key.starts_with(name_) && sample < pictures_.size(); ++sample)
            if (relativePathOf(sample) == key) return sample;
        return std::nullopt;
    }

    void visitFoundFiles(const StampVisitor& visit) const override {
        for (std::uint64_t sample = 0; sample < pictures_.size(); ++sample) {
            const std::string path = relativePathOf(sample);
            visit(path, stampOf(root_ / path).value_or(FileStamp{}));
        }
    }

private:
    struct Folder {
        std::uint64_t firstSample;
        std::string path;
    };

    void addPictures(const std::string& folder, const std::vector<std::string>& files) {
        const std::scoped_lock lock(mutex_);
        folders_.push_back({pictures_.size(), folder});
        for (const std::string& name : files) {
            if (!hasPictureName(name)) continue;
            pictures_.push_back(names_.size());
            names_.append(name).push_back('\0');
        }
    }

    std::string relativePathOf(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        const auto folder = std::prev(std::ranges::upper_bound(folders_, sample, {}, &Folder::firstSample));
        return folder->path + '/' + &names_[pictures_[sample]];
    }

    const fs::path root_;
    const std::string name_;
    const std::int64_t label_;
    mutable std::mutex mutex_;
    std::vector<Folder> folders_;
    std::string names_;                    ///< Back to back, each ending in a zero.
    std::vector<std::uint64_t> pictures_;  ///< Where each one's name starts.
};

/// Looks near the top first, and gives up in time for a folder like the root of a disk.
bool holdsClassesOfPictures(const fs::path& folder, const std::vector<std::string>& subfolders) {
    constexpr std::size_t mostDeeperFolders = 5000;
    std::vector<fs::path> queue;
    queue.reserve(subfolders.size());
    for (const std::string& name : subfolders) queue.push_back(folder / name);
    bool found = false;
    for (std::size_t next = 0; next < queue.size() && !found; ++next) {
        const fs::path searched = queue[next];
        std::ignore = visitFolder(searched, [&](std::string_view name, bool isFolder) {
            if (isFolder && queue.size() < subfolders.size() + mostDeeperFolders) queue.push_back(searched / name);
            found = !isFolder && hasPictureName(name);
            return !found;
        });
    }
    return found;
}

Result<Contents> openImageFolder(const Source& source, ReadCaches& /*caches*/) {
    Contents contents{.classes = source.folders};
    for (const std::string& name : source.folders)
        contents.shards.push_back(std::make_unique<ClassShard>(source.path, name, std::ssize(contents.shards)));
    return contents;
}

}  // namespace

const Format& imageFolderFormat() {
    static constexpr Format format{
        .name = "imagefolder",
        .title = "Image folder",
        .description = "a folder with a subfolder of JPEG, PNG, WebP or BMP pictures for each class",
        .matchesFolder = holdsClassesOfPictures,
        .open = openImageFolder,
    };
    return format;
}

}  // namespace loaderscope
