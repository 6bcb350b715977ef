#include "core/formats/readers/record_shard.h"

#include "core/formats/foreign_files.h"
#include "core/formats/input_limits.h"
#include "core/formats/io/index_cache.h"
#include "core/formats/io/inflated_file.h"

#include <fmt/format.h>

namespace loaderscope {
namespace {

/// A smaller file is scanned about as quickly as its index would load.
constexpr std::uint64_t leastCachedFileBytes = 4 * MiB;

class RecordShard final : public Shard {
public:
    RecordShard(const RecordFraming& framing, DataFile file, ReadCaches& caches)
        : framing_(framing), file_(std::move(file)), caches_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const auto head = readHead(file_.path);
        if (!head) return {head.error()};
        // A record's length can look like the start of a compressed stream, so the framing has the first say.
        const Compression compression =
            startsWithRecord(framing_, *head) ? Compression::None : detectCompression(*head);
        if (compression != Compression::None)
            inflated_ = std::make_unique<InflatedFile>(file_.path, compression, caches_);

        const auto indexed = loadOrScan(publish, stop);
        if (indexed) return {};
        Error problem = indexed.error();
        if (const auto placeholder = explainPlaceholder(*head)) problem = *placeholder;
        if (inflated_)
            problem.cause += fmt::format(" (after {})", formatCount(bounds_.size() - 1, "whole record"));
        else
            problem.offsetBytes = bounds_.back();
        return {problem};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes record, readVerified(sample));
        return framing_.decode(payloadOf(record));
    }

    Result<void> verify(std::uint64_t sample) const override {
        LS_TRY(readVerified(sample));
        return {};
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        const auto [begin, end] = boundsOf(sample);
        return {file_.path, inflated_ ? std::nullopt : std::optional(begin), end - begin};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        const auto [begin, end] = boundsOf(sample);
        Bytes bytes(std::min({end - begin, limitBytes, limits::sampleBytes}));
        LS_TRY(inflated_ ? inflated_->readExactly(begin, bytes) : caches_.readExactly(file_.path, begin, bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        constexpr std::uint64_t lengthBytes = 8;
        std::vector<StoredRange> ranges{{RangeRole::Length, "length", 0, lengthBytes}};
        if (framing_.verify)
            ranges.push_back({RangeRole::Checksum, "CRC", lengthBytes, framing_.headerBytes - lengthBytes});
        if (locate(sample).sizeBytes > limits::sampleBytes) return ranges;
        LS_ASSIGN(const Bytes record, readStored(sample, limits::sampleBytes));
        for (StoredRange& range : framing_.label(payloadOf(record))) {
            range.offsetBytes += framing_.headerBytes;
            ranges.push_back(std::move(range));
        }
        if (framing_.verify)
            ranges.push_back({RangeRole::Checksum, "CRC", record.size() - framing_.footerBytes, framing_.footerBytes});
        return ranges;
    }

private:
    std::pair<std::uint64_t, std::uint64_t> boundsOf(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        return {bounds_[sample], bounds_[sample + 1]};
    }

    ByteSpan payloadOf(ByteSpan record) const {
        return record.subspan(framing_.headerBytes, record.size() - framing_.headerBytes - framing_.footerBytes);
    }

    Result<Bytes> readVerified(std::uint64_t sample) const {
        const auto [begin, end] = boundsOf(sample);
        LS_TRY(requireReadableSize("the record", end - begin));
        LS_ASSIGN(Bytes record, readStored(sample, end - begin));
        const ByteSpan payload = payloadOf(record);
        if (framing_.payloadBytes(ByteSpan(record).first(framing_.headerBytes)) != payload.size()) {
            return fail({.cause = "the record's header is not what it was when the file was indexed",
                         .fix = "wait until nothing else is writing the file, then open it again",
                         .kind = ErrorKind::Damaged});
        }
        if (framing_.verify) LS_TRY(framing_.verify(payload, ByteSpan(record).last(framing_.footerBytes)));
        return record;
    }

    Result<void> loadOrScan(const Publish& publish, const std::stop_token& stop) {
        if (file_.stamp.sizeBytes < leastCachedFileBytes) return scan(publish, stop);
        const IndexCache cache(file_.path, file_.stamp, framing_.format);
        if (auto cached = cache.load()) {
            bounds_ = std::move(*cached);
            publish(bounds_.size() - 1, 1);
            return {};
        }
        // A damaged file is not cached, so that its problem is found each time.
        LS_TRY(scan(publish, stop));
        if (!stop.stop_requested()) cache.store(bounds_);
        return {};
    }

    Result<void> scan(const Publish& publish, const std::stop_token& stop) {
        const std::unique_ptr<Inflater> inflater = inflated_ ? inflated_->startInflater() : nullptr;
        RecordScanner scanner(
            framing_,
            inflater ? ReadAt(std::bind_front(&Inflater::readAt, inflater.get())) : caches_.readerOf(file_.path), stop);
        Result<bool> hasMore = true;
        std::vector<std::uint64_t> ends;
        while (hasMore == true) {
            // Published in groups, to spare the locks and the threads that wait.
            const std::uint64_t groupEnd = scanner.position() + MiB;
            ends.clear();
            while (scanner.position() < groupEnd && (hasMore = scanner.advance()) == true)
                ends.push_back(scanner.position());
            {
                const std::scoped_lock lock(mutex_);
                bounds_.insert(bounds_.end(), ends.begin(), ends.end());
                if (hasMore != true) bounds_.shrink_to_fit();
            }
            const std::uint64_t readBytes = inflater ? inflater->consumedBytes() : scanner.position();
            publish(bounds_.size() - 1, static_cast<double>(readBytes) / static_cast<double>(file_.stamp.sizeBytes));
        }
        LS_TRY(hasMore);
        if (bounds_.size() > 1) return {};
        return fail({.cause = "the file is empty once inflated", .fix = "write it again", .kind = ErrorKind::Damaged});
    }

    const RecordFraming& framing_;
    const DataFile file_;
    ReadCaches& caches_;
    std::unique_ptr<InflatedFile> inflated_;  ///< Set before any sample is published.
    mutable std::mutex mutex_;
    /// Record i lies from bound i to bound i + 1. Only the indexing thread writes it, so that one reads it unlocked.
    std::vector<std::uint64_t> bounds_{0};
};

}  // namespace

bool startsWithRecord(const RecordFraming& framing, ByteSpan head) {
    if (head.size() < framing.headerBytes) return false;
    const auto payloadBytes = framing.payloadBytes(head.first(framing.headerBytes));
    // Without a checksum, a believable length is all there is to go by.
    return payloadBytes && (framing.verify || *payloadBytes <= limits::sampleBytes);
}

Contents openRecordFiles(const RecordFraming& framing, const Source& source, ReadCaches& caches) {
    Contents contents;
    for (const DataFile& file : source.files)
        contents.shards.push_back(std::make_unique<RecordShard>(framing, file, caches));
    return contents;
}

}  // namespace loaderscope
