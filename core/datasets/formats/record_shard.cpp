#include "core/datasets/formats/record_shard.h"

#include "core/datasets/input_limits.h"
#include "core/datasets/io/index_cache.h"
#include "core/datasets/io/stored_file.h"
#include "core/datasets/opening/foreign_files.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

/// A file with less of both is scanned about as quickly as its index would load.
constexpr std::uint64_t leastCachedFileBytes = 4 * MiB;
constexpr std::uint64_t leastCachedRecords = 1000;

class RecordShard final : public Shard {
public:
    RecordShard(const RecordLayout& layout, const DataFile& file, ReadCaches& caches)
        : layout_(layout), stamp_(file.stamp), caches_(caches), file_(file.path, {}, caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const auto head = readHead(file_.path());
        if (!head) return {head.error()};
        // A record's length can look like the start of a compressed stream, so the layout has the first say.
        if (!layout_.startsFile(*head)) file_ = StoredFile(file_.path(), {detectCompression(*head)}, caches_);

        const auto indexed = loadOrScan(publish, stop);
        if (indexed) return {};
        Error problem = explainPlaceholder(*head).value_or(indexed.error());
        if (file_.isCompressed()) problem.cause += fmt::format(" (after {})", formatCount(count(), "whole sample"));
        problem.offsetBytes = file_.placeOf(problem.offsetBytes.value_or(bounds_.back()));
        return {problem};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes record, readWhole(sample));
        return layout_.decode(record);
    }

    Result<void> verify(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes record, readWhole(sample));
        return layout_.verify(record);
    }

    std::optional<std::uint64_t> countSoundSamples(const std::function<bool(std::uint64_t)>& passed) const override {
        const Result<File> file = File::openForReading(file_.path());
        if (!file || file->size() != stamp_.sizeBytes) return std::nullopt;
        return layout_.countSound(*file, stamp_.sizeBytes, passed);
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        const auto [begin, end] = boundsOf(sample);
        return {file_.path(), file_.placeOf(begin), end - begin,
                layout_.hasKeys() ? layout_.keyOf(file_.reader(begin)) : ""};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        const auto [begin, end] = boundsOf(sample);
        Bytes bytes(std::min({end - begin, limitBytes, limits::sampleBytes}));
        LS_TRY(file_.readExactly(begin, bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes record, readWhole(sample));
        return layout_.label(record);
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override {
        return layout_.hasKeys() ? scanForKey(*this, count(), key, stop) : std::nullopt;
    }

private:
    std::uint64_t count() const { return bounds_.size() - 1; }

    std::pair<std::uint64_t, std::uint64_t> boundsOf(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        return {bounds_[sample], bounds_[sample + 1]};
    }

    Result<Bytes> readWhole(std::uint64_t sample) const {
        const auto [begin, end] = boundsOf(sample);
        LS_TRY(requireReadableSize("the record", end - begin));
        return readStored(sample, end - begin);
    }

    Result<void> loadOrScan(const Publish& publish, const std::stop_token& stop) {
        const IndexCache cache(file_.path(), stamp_, layout_.format());
        if (auto cached = cache.load()) {
            bounds_ = std::move(*cached);
            publish(count(), 1);
            return {};
        }
        // A damaged file is not cached, so that its problem is found each time.
        LS_TRY(scan(publish, stop));
        if (stop.stop_requested()) return {};
        if (count() == 0) {
            return fail({.cause = "the file is empty of samples",
                         .fix = "check that it is a shard of this dataset, or write it again",
                         .kind = ErrorKind::Damaged});
        }
        if (stamp_.sizeBytes >= leastCachedFileBytes || count() >= leastCachedRecords) cache.store(bounds_);
        return {};
    }

    Result<void> scan(const Publish& publish, const std::stop_token& stop) {
        StoredFile::Pass pass(file_);
        std::vector<std::uint64_t> ends;
        const auto publishEnds = [&] {
            std::unique_lock lock(mutex_);
            bounds_.insert(bounds_.end(), ends.begin(), ends.end());
            lock.unlock();
            ends.clear();
            publish(count(),
                    static_cast<double>(pass.consumedBytes(bounds_.back())) / static_cast<double>(stamp_.sizeBytes));
        };
        bool isOverfull = false;
        // Records are published in groups, to spare the locks and the threads that wait.
        const RecordSink sink = [&](std::uint64_t endBytes) {
            ends.push_back(endBytes);
            if (endBytes < bounds_.back() + MiB) return true;
            publishEnds();
            isOverfull = count() > limits::spareCompressedRecords + pass.consumedBytes(endBytes);
            return !isOverfull;
        };
        auto scanned = layout_.scan(std::bind_front(&StoredFile::Pass::readAt, &pass), sink, stop);
        publishEnds();
        const std::scoped_lock lock(mutex_);
        bounds_.shrink_to_fit();
        if (!isOverfull) return scanned;
        return fail({.cause = "the file inflates to more records than it has bytes, which is over the limit",
                     .fix = "if it is real data, decompress it and open that",
                     .kind = ErrorKind::Unsupported});
    }

    const RecordLayout& layout_;
    const FileStamp stamp_;
    ReadCaches& caches_;
    StoredFile file_;  ///< Settled before any sample is published.
    mutable std::mutex mutex_;
    /// Record i lies from bound i to bound i + 1. Only the indexing thread writes it, so that one reads it unlocked.
    std::vector<std::uint64_t> bounds_{0};
};

}  // namespace

OpenedShards openRecordFiles(const RecordLayout& layout, const DatasetLocation& source, ReadCaches& caches) {
    OpenedShards contents;
    for (const DataFile& file : source.files)
        contents.shards.push_back(std::make_unique<RecordShard>(layout, file, caches));
    return contents;
}

Error recordHasChanged() {
    return {.cause = "the record's header is not what it was when the file was indexed",
            .fix = "wait until nothing else is writing the file, then open it again",
            .kind = ErrorKind::Damaged};
}

}  // namespace loaderscope::inline datasets
