#include "core/datasets/formats/folders/file_shard.h"
#include "core/datasets/formats/folders/listed_files.h"
#include "core/datasets/formats/folders/masks.h"
#include "core/datasets/formats/folders/media_folder.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/splits.h"

#include <fmt/format.h>
#include <set>
#include <zip.h>

// libarchive, which reads npz files, finds a member only by passing all those before it. libzip goes straight to one,
// and verifies its checksum.
namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

struct ZipMember {
    std::string path;
    std::uint64_t number = 0;
    std::optional<std::int64_t> label;
};

/// Any thread may use it.
class ZipArchive {
public:
    Result<void> open(const fs::path& path) {
        int code = 0;
        archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
        if (archive_) return {};
        return fail({.cause = "the archive is cut short or damaged: the directory at its end cannot be read",
                     .fix = "download it again; if it is one of several parts, join and unpack them",
                     .kind = ErrorKind::Damaged,
                     .file = path});
    }

    /// Its files, but for hidden ones and those that macOS adds.
    std::vector<ZipMember> members() const {
        std::vector<ZipMember> members;
        for (std::int64_t number = 0; number < zip_get_num_entries(archive_.get(), 0); ++number) {
            const char* name = zip_get_name(archive_.get(), number, 0);
            const std::string path = fs::path(portablePath(name ? name : "")).lexically_normal().relative_path();
            if (path.empty() || path.ends_with('/') || path.starts_with('.') || path.find("/.") != path.npos) continue;
            if (!path.starts_with("__MACOSX/")) members.push_back({path, static_cast<std::uint64_t>(number)});
        }
        return members;
    }

    std::uint64_t sizeOf(const ZipMember& member) const {
        const std::scoped_lock lock(mutex_);
        zip_stat_t facts{};
        return zip_stat_index(archive_.get(), member.number, 0, &facts) == 0 ? facts.size : 0;
    }

    Result<Bytes> read(const ZipMember& member, std::uint64_t limitBytes) const {
        const std::uint64_t sizeBytes = sizeOf(member);
        const std::scoped_lock lock(mutex_);
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive_.get(), member.number, 0),
                                                                      zip_fclose);
        if (!file) return unreadable(zip_strerror(archive_.get()));
        // The checksum is verified once a read meets the end. The declared size is not trusted with memory.
        const std::uint64_t wanted = std::min(sizeBytes + 1, limitBytes);
        Bytes bytes;
        for (zip_int64_t count = 1; count > 0 && bytes.size() < wanted;) {
            const std::size_t held = bytes.size();
            bytes.resize(std::min(wanted, std::max(2 * held, 4 * MiB)));
            count = zip_fread(file.get(), &bytes[held], bytes.size() - held);
            if (count < 0) return unreadable(zip_file_strerror(file.get()));
            bytes.resize(held + count);
        }
        if (bytes.size() > sizeBytes) return unreadable("it is longer than the archive declares");
        return bytes;
    }

private:
    static tl::unexpected<Error> unreadable(std::string_view detail) {
        return fail({.cause = fmt::format("it cannot be read from the archive: {}", detail),
                     .fix = "download the archive again, or unpack it if it has a password",
                     .kind = ErrorKind::Damaged});
    }

    mutable std::mutex mutex_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

/// The folder in the archives that holds the classes, or the files themselves.
struct ZipLayout {
    std::string prefix;  ///< Empty, or with a slash at its end.
    Medium medium = Medium::Picture;
    std::vector<std::string> classes;
    std::vector<std::string> otherSplits;  ///< Their prefixes.
};

class ZipShard final : public Shard {
public:
    explicit ZipShard(fs::path file) : file_(std::move(file)) {}

    Result<void> open() {
        LS_TRY(archive_.open(file_));
        members_ = archive_.members();
        return {};
    }

    const std::vector<ZipMember>& members() const { return members_; }

    /// Keeps the members that are samples, in the order of a folder's.
    void arrange(const ZipLayout& layout) {
        medium_ = layout.medium;
        std::ranges::sort(members_, {}, &ZipMember::path);
        std::vector<ZipMember> samples;
        for (ZipMember& member : members_) {
            const auto isBelow = [&](const std::string& prefix) { return member.path.starts_with(prefix); };
            if (std::ranges::any_of(layout.otherSplits, isBelow)) continue;
            const std::size_t slash = member.path.find('/', layout.prefix.size());
            if (!isBelow(layout.prefix) || mediumOfName(member.path) != medium_ ||
                (slash == std::string::npos) != layout.classes.empty()) {
                notes_.leaveOut(member.path);
                continue;
            }
            const std::string folder = member.path.substr(layout.prefix.size(), slash - layout.prefix.size());
            if (!layout.classes.empty())
                member.label = std::ranges::lower_bound(layout.classes, folder) - layout.classes.begin();
            samples.push_back(std::move(member));
        }
        members_ = std::move(samples);
        std::ranges::stable_sort(members_, {}, [](const ZipMember& member) {
            return std::pair(member.label, std::string_view(member.path).substr(0, member.path.rfind('/') + 1));
        });
    }

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        publish(members_.size(), 1);
        return std::move(problems_);
    }

    void addProblem(Error problem) { problems_.push_back(std::move(problem)); }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        Result<std::vector<Field>> fields = readMember(members_[sample]);
        if (!fields) fields.error().cause = fmt::format("in {}, {}", members_[sample].path, fields.error().cause);
        return fields;
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        return {.file = file_, .sizeBytes = archive_.sizeOf(members_[sample]), .key = members_[sample].path};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        return archive_.read(members_[sample], std::min(limitBytes, limits::sampleBytes + 1));
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override {
        return scanForKey(*this, members_.size(), key, stop);
    }

    IndexNotes notes() const override { return notes_; }

private:
    Result<std::vector<Field>> readMember(const ZipMember& member) const {
        LS_TRY(requireReadableSize("the file", archive_.sizeOf(member)));
        LS_ASSIGN(Bytes encoded, archive_.read(member, UINT64_MAX));
        LS_TRY(requireMedium(encoded, medium_));
        std::vector<Field> fields;
        fields.push_back(bytesField(fieldNameOf(medium_), std::move(encoded)));
        if (member.label) fields.push_back(numberField("label", {}, std::vector{*member.label}));
        return fields;
    }

    const fs::path file_;
    ZipArchive archive_;
    Medium medium_ = Medium::Picture;
    std::vector<ZipMember> members_;
    std::vector<Error> problems_;
    IndexNotes notes_;
};

using ZipShards = std::vector<std::unique_ptr<ZipShard>>;

struct ZipFolder {
    FolderView view;
    MediaCount below;
    std::map<std::string, MediaCount> byFolder;
};

ZipFolder lookIntoZips(const ZipShards& shards, const std::string& prefix) {
    ZipFolder folder;
    for (const auto& shard : shards) {
        for (const ZipMember& member : shard->members()) {
            if (!member.path.starts_with(prefix)) continue;
            const std::size_t slash = member.path.find('/', prefix.size());
            if (slash != std::string::npos) {
                folder.byFolder[member.path.substr(prefix.size(), slash - prefix.size())].add(member.path);
                folder.below.add(member.path);
            } else {
                folder.view.media.add(member.path);
            }
        }
    }
    for (const auto& [name, media] : folder.byFolder) folder.view.folders.push_back(name);
    return folder;
}

Error needsUnpacking(const DatasetLocation& source, std::string_view contents) {
    return {.cause = fmt::format("it is a zip archive of {}, which is not supported", contents),
            .fix = "unpack it, and open the folder",
            .kind = ErrorKind::Unsupported,
            .file = source.files.size() == 1 ? source.files.front().path : source.path};
}

Result<ZipLayout> findZipLayout(const ZipShards& shards, const DatasetLocation& source, OpenedShards& contents) {
    constexpr int deepest = 8;
    ZipLayout layout;
    for (int depth = 0;; ++depth) {
        const ZipFolder folder = lookIntoZips(shards, layout.prefix);
        const FolderView& view = folder.view;
        if (view.media.all() + folder.below.all() == 0)
            return fail(needsUnpacking(source, "something other than images, sounds or arrays"));
        if (const auto paired = targetFoldersOf(view))
            return fail(needsUnpacking(source, fmt::format("{} and their {}", paired->pictures, paired->targets)));
        const auto inside = [&](const std::string& name) { return lookIntoZips(shards, layout.prefix + name + '/'); };
        std::vector<std::string> splits =
            splitFoldersAmong(view.folders, [&](const std::string& name) { return inside(name).view.media.all() > 0; });
        const bool hasClasses = folder.below.all() >= view.media.all();
        if (hasClasses && !splits.empty() && source.splits.empty() && contents.splits.empty()) {
            LS_ASSIGN(contents.split, chooseSplit(splits, source.options.split, source.givenPath));
            for (const std::string& split : splits)
                if (split != contents.split) layout.otherSplits.push_back(layout.prefix + split + '/');
            contents.splits = std::move(splits);
            layout.prefix += contents.split + '/';
        } else if (hasClasses && view.folders.size() == 1 && depth < deepest &&
                   (depth == 0 || inside(view.folders[0]).view.media.all() == 0)) {
            layout.prefix += view.folders[0] + '/';
        } else {
            layout.medium = (hasClasses ? folder.below : view.media).commoner();
            if (hasClasses) layout.classes = view.folders;
            for (const std::string& name : layout.classes) {
                if (folder.byFolder.at(name).all() == 0)
                    shards.front()->addProblem(
                        emptyClass(layout.medium, source.files.front().path / layout.prefix / name));
            }
            return layout;
        }
    }
}

Result<OpenedShards> openZips(const DatasetLocation& source, ReadCaches& /*caches*/) {
    if (source.files.size() > limits::zipArchives) {
        return fail({.cause = fmt::format("{} zip archives are over the limit of {}", formatCount(source.files.size()),
                                          limits::zipArchives),
                     .fix = "open some of them with a pattern, or unpack them",
                     .kind = ErrorKind::Unsupported,
                     .file = source.path});
    }
    ZipShards shards;
    for (const DataFile& file : source.files)
        LS_TRY(shards.emplace_back(std::make_unique<ZipShard>(file.path))->open());
    OpenedShards contents;
    LS_ASSIGN(ZipLayout layout, findZipLayout(shards, source, contents));
    for (auto& shard : shards) {
        shard->arrange(layout);
        contents.shards.push_back(std::move(shard));
    }
    contents.classes = std::move(layout.classes);
    return contents;
}

}  // namespace

const Format& zipFormat() {
    static constexpr Format format{
        .name = "zip",
        .title = "Zip archive",
        .description = "a zip of either",
        .open = openZips,
        // Checkpoints and documents are zips too.
        .matchesFile =
            [](const fs::path& file, ByteSpan head) {
                return hasExtension(file.native(), {".zip"}) && asText(head).starts_with("PK");
            },
        .rank = Rank::LastResort,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
