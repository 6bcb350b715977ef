#include "core/datasets/opening/sharded_dataset.h"

#include "core/datasets/io/digest.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/partitions.h"

#include <algorithm>
#include <condition_variable>
#include <fmt/format.h>
#include <limits>
#include <set>
#include <thread>

namespace loaderscope::inline datasets {
namespace {

Error noMemoryTo(std::string_view action) {
    return {.cause = fmt::format("there is not enough memory to {}", action),
            .fix = "close other programs, or raise the memory limit",
            .kind = ErrorKind::OutOfMemory};
}

void noteOthers(const Paths& others, std::string_view noun, const DatasetLocation& source, DatasetInfo& info) {
    std::error_code ignored;
    const bool isFolder = std::filesystem::is_directory(source.givenPath, ignored);
    std::vector<std::string> names;
    for (const std::filesystem::path& path : others) {
        if (!isAboutDataset(path.filename().native()))
            names.push_back(isFolder ? path.lexically_relative(source.givenPath) : path.filename());
    }
    if (names.empty()) return;
    info.notes.push_back({.message = fmt::format("{} {} left out: {}", formatCount(names.size(), noun),
                                                 names.size() == 1 ? "is" : "are", someOf(names)),
                          .fix = "to read one, open it by its name",
                          .file = source.givenPath});
}

void noteUnused(const DatasetLocation& source, const OpenedShards& contents, DatasetInfo& info) {
    std::set<std::filesystem::path> used;
    for (const DataFile& file : contents.companions) used.insert(file.path.lexically_normal());
    Paths files = source.otherFiles;
    std::erase_if(files, [&](const std::filesystem::path& file) { return used.contains(file.lexically_normal()); });
    noteOthers(files, "other file", source, info);
    Paths folders = source.otherFolders;
    for (const std::string& name : source.folders) {
        if (contents.usedFolders && std::ranges::count(*contents.usedFolders, name) == 0)
            folders.push_back(source.path / name);
    }
    noteOthers(folders, "other folder", source, info);
}

DatasetInfo describeDataset(const Format& format, const DatasetLocation& source, OpenedShards& contents) {
    const bool splitsByName = !source.splits.empty();
    DatasetInfo info{.path = source.givenPath,
                     .format = std::string(format.name),
                     .summary = std::string(format.title),
                     .classes = std::move(contents.classes),
                     .fileCount = source.files.size(),
                     .splits = splitsByName ? source.splits : contents.splits,
                     .split = splitsByName ? source.split : contents.split,
                     .notes = std::move(contents.notes),
                     .declared = std::move(contents.declared)};
    noteUnused(source, contents, info);
    for (const DataFile& file : source.files) info.sizeBytes += file.stamp.sizeBytes;
    if (!info.split.empty()) info.summary += fmt::format(", {} split", info.split);
    if (info.fileCount > 1) info.summary += ", " + formatCount(info.fileCount, "shard");
    if (!info.classes.empty()) info.summary += ", " + formatCount(info.classes.size(), "class", "classes");
    return info;
}

class ShardedDataset final : public Dataset {
public:
    ShardedDataset(DatasetInfo info, std::vector<DataFile> files, std::vector<DataFile> companions,
                   std::shared_ptr<ReadCaches> caches, std::vector<std::shared_ptr<Shard>> shards,
                   std::vector<Error> problems)
        : info_(std::move(info)), files_(std::move(files)), companions_(std::move(companions)),
          caches_(std::move(caches)), shards_(std::move(shards)), problems_(std::move(problems)),
          indexer_([this](const std::stop_token& stop) { indexShards(stop); }) {}

    const DatasetInfo& info() const override { return info_; }

    IndexProgress progress() const override {
        const std::scoped_lock lock(mutex_);
        return progress_;
    }

    IndexProgress waitForIndex(std::uint64_t samples, std::stop_token stop) const override {
        std::unique_lock lock(mutex_);
        grown_.wait(lock, std::move(stop), [&] { return progress_.complete || progress_.samples >= samples; });
        return progress_;
    }

    Result<Sample> read(std::uint64_t index) const override {
        return withSample<Sample>(index, [&](const Shard& shard, std::uint64_t sample) -> Result<Sample> {
            LS_ASSIGN(std::vector<Field> fields, shard.read(sample));
            std::vector<std::string> nulls;
            for (Field& field : fields)
                if (field.dtype == DType::None) nulls.push_back(std::move(field.name));
            std::erase_if(fields, [](const Field& field) { return field.dtype == DType::None; });
            return Sample{index, shard.locate(sample), std::move(fields), std::move(nulls)};
        });
    }

    Result<void> verify(std::uint64_t index) const override {
        return withSample<void>(index, [](const Shard& shard, std::uint64_t sample) { return shard.verify(sample); });
    }

    Result<SampleOrigin> locate(std::uint64_t index) const override {
        LS_ASSIGN(const Place place, find(index));
        return place.shard->locate(place.sample);
    }

    Result<Bytes> readStored(std::uint64_t index, std::uint64_t limitBytes) const override {
        return withSample<Bytes>(
            index, [&](const Shard& shard, std::uint64_t sample) { return shard.readStored(sample, limitBytes); });
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t index) const override {
        auto ranges = withSample<std::vector<StoredRange>>(
            index, [](const Shard& shard, std::uint64_t sample) { return shard.framing(sample); });
        if (ranges) std::erase_if(*ranges, [](const StoredRange& range) { return range.sizeBytes == 0; });
        return ranges;
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override {
        for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
            std::unique_lock lock(mutex_);
            grown_.wait(lock, stop, [&] { return progress_.complete || firstSamples_.size() > shard + 1; });
            if (stop.stop_requested()) break;
            const std::uint64_t firstSample = firstSamples_[shard];
            lock.unlock();
            if (const auto sample = shards_[shard]->findKey(key, stop)) return firstSample + *sample;
        }
        return std::nullopt;
    }

    std::vector<ShardExtent> shards() const override {
        const std::scoped_lock lock(mutex_);
        std::vector<ShardExtent> extents;
        for (std::size_t shard = 0; shard < firstSamples_.size(); ++shard) {
            const std::uint64_t end = shard + 1 < firstSamples_.size() ? firstSamples_[shard + 1] : progress_.samples;
            extents.push_back({pathOf(shard), firstSamples_[shard], end - firstSamples_[shard]});
        }
        return extents;
    }

    std::vector<Error> problems() const override {
        const std::scoped_lock lock(mutex_);
        return problems_;
    }

    Result<void> verifyFile(std::size_t shard, const std::stop_token& stop) const override {
        return shards_[shard]->verifyFile(stop);
    }

    IndexNotes indexNotes() const override {
        const std::scoped_lock lock(mutex_);
        return notes_;
    }

    std::string fingerprint() const override {
        std::call_once(fingerprinted_, [this] {
            Digest hash("sha256");
            const Shard::StampVisitor add = [&](std::string_view name, const FileStamp& stamp) {
                hash.add(asBytes(fmt::format("{}//{}/{}/", name, stamp.sizeBytes, stamp.modifiedNanoseconds)));
            };
            for (const std::string& name : info_.classes) add(name, {});
            for (const DataFile& file : files_) add(file.path.filename().native(), file.stamp);
            for (const DataFile& file : companions_) add(file.path.filename().native(), file.stamp);
            if (files_.empty()) {
                waitForIndex(std::numeric_limits<std::uint64_t>::max(), {});
                for (const auto& shard : shards_) shard->visitFoundFiles(add);
            }
            fingerprint_ = hash.finish();
        });
        return fingerprint_;
    }

private:
    struct Place {
        const Shard* shard;
        std::uint64_t sample;
    };

    Result<Place> find(std::uint64_t index) const {
        std::unique_lock lock(mutex_);
        grown_.wait(lock, [&] { return progress_.complete || progress_.samples > index; });
        if (index >= progress_.samples) {
            return fail({.cause = fmt::format("there is no sample {}: the dataset has {}", index,
                                              formatCount(progress_.samples, "sample")),
                         .fix = progress_.samples == 0
                                    ? "check the dataset for damage"
                                    : fmt::format("choose an index from 0 to {}", progress_.samples - 1),
                         .file = info_.path});
        }
        const auto first = std::prev(std::ranges::upper_bound(firstSamples_, index));
        return Place{shards_[first - firstSamples_.begin()].get(), index - *first};
    }

    /// Runs `access` on the sample's shard, and completes its error with the sample's place.
    template <class T, class Access> Result<T> withSample(std::uint64_t index, const Access& access) const {
        LS_ASSIGN(const Place place, find(index));
        Error error;
        try {
            Result<T> result = access(*place.shard, place.sample);
            if (result) return result;
            error = std::move(result.error());
        } catch (const std::bad_alloc&) {
            error = noMemoryTo("read the sample");
        }
        SampleOrigin origin = place.shard->locate(place.sample);
        // A sample's bytes may lie in a second file, such as a picture that a manifest names.
        if (error.file.empty() || error.file == origin.file) {
            error.file = std::move(origin.file);
            error.offsetBytes = origin.offsetBytes;
        }
        error.sample = index;
        return fail(std::move(error));
    }

    std::string pathOf(std::size_t shard) const { return files_.empty() ? info_.path : files_[shard].path; }

    double shareOf(std::size_t shard) const {
        if (files_.empty()) return 1.0 / static_cast<double>(shards_.size());
        return static_cast<double>(files_[shard].stamp.sizeBytes) / static_cast<double>(info_.sizeBytes);
    }

    void indexShard(std::size_t shard, double fractionBefore, const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        const std::uint64_t firstSample = firstSamples_.emplace_back(progress_.samples);
        grown_.notify_all();
        lock.unlock();

        const auto publish = [&](std::uint64_t samples, double fraction) {
            const std::scoped_lock publishing(mutex_);
            progress_.samples = firstSample + samples;
            progress_.fraction = std::min(fractionBefore + std::min(fraction, 1.0) * shareOf(shard), 1.0);
            grown_.notify_all();
        };
        std::vector<Error> found;
        try {
            found = shards_[shard]->index(publish, stop);
        } catch (const std::bad_alloc&) {
            found = {noMemoryTo("index all of it")};
        }

        lock.lock();
        notes_.merge(shards_[shard]->notes());
        for (Error& problem : found) {
            if (problem.file.empty()) problem.file = pathOf(shard);
            problems_.push_back(std::move(problem));
        }
    }

    void indexShards(const std::stop_token& stop) {
        double fraction = 0;
        for (std::size_t shard = 0; shard < shards_.size() && !stop.stop_requested(); ++shard) {
            indexShard(shard, fraction, stop);
            fraction += shareOf(shard);
        }
        const std::scoped_lock lock(mutex_);
        progress_.fraction = 1;
        progress_.complete = true;
        grown_.notify_all();
    }

    const DatasetInfo info_;
    const std::vector<DataFile> files_;
    const std::vector<DataFile> companions_;
    const std::shared_ptr<ReadCaches> caches_;
    const std::vector<std::shared_ptr<Shard>> shards_;

    mutable std::once_flag fingerprinted_;
    mutable std::string fingerprint_;

    mutable std::mutex mutex_;
    mutable std::condition_variable_any grown_;
    IndexProgress progress_;
    std::vector<std::uint64_t> firstSamples_;  ///< Of each shard that indexing has reached.
    std::vector<Error> problems_;
    IndexNotes notes_;

    std::jthread indexer_;  ///< Last, so that it stops before the rest goes.
};

}  // namespace

Result<DatasetShards> DatasetShards::open(const Format& format, DatasetLocation source) {
    DatasetShards found;
    found.caches_ = std::make_shared<ReadCaches>();
    LS_ASSIGN(OpenedShards contents, format.open(source, *found.caches_));
    if (source.isPartitioned) addPartitionFields(source, contents.shards);
    if (contents.findsItsFiles)
        std::ranges::move(std::exchange(source.files, {}), std::back_inserter(contents.companions));
    found.info_ = describeDataset(format, source, contents);
    found.problems_ = std::move(source.problems);
    found.files_ = std::move(source.files);
    found.companions_ = std::move(contents.companions);
    std::ranges::move(contents.shards, std::back_inserter(found.shards_));
    return found;
}

std::shared_ptr<const Dataset> DatasetShards::indexAll() const {
    return std::make_shared<const ShardedDataset>(info_, files_, companions_, caches_, shards_, problems_);
}

std::shared_ptr<const Dataset> DatasetShards::indexOne(std::size_t shard) const {
    DatasetInfo info{.path = info_.path, .format = info_.format, .declared = info_.declared};
    std::vector<DataFile> file;
    if (!files_.empty()) info.sizeBytes = file.emplace_back(files_[shard]).stamp.sizeBytes;
    return std::make_shared<const ShardedDataset>(std::move(info), std::move(file), std::vector<DataFile>(), caches_,
                                                  std::vector{shards_[shard]}, std::vector<Error>());
}

}  // namespace loaderscope::inline datasets
