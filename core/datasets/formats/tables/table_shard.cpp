#include "core/datasets/formats/tables/table_shard.h"

#include "core/datasets/formats/tables/hugging_face.h"
#include "core/datasets/formats/tables/manifest.h"
#include "core/datasets/formats/tables/scanned_entries.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/splits.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <set>

// Rows come from a reader in blocks, and the recent ones are kept. Most groups can only be decoded from their start,
// which shuffled reading would have done over and over. So a group that is entered a second time out of turn has its
// blocks moved to a scratch file as they are decoded.

namespace loaderscope::inline datasets {
namespace {

/// Threads that read onwards together are this far apart at most; the blocks between them will be wanted.
constexpr std::uint64_t mostPassedBlocks = 256;
/// Each costs seconds, so after this many no more of the file is tried.
constexpr int mostTimeouts = 2;

/// What the shards of one dataset share.
struct TableResources {
    TableResources(const ReaderProgram& program, ReadCaches& readCaches)
        : name(program.fileName), readers(program), caches(readCaches) {}

    std::string name;  ///< Of its entries in the cache.
    ReaderPool readers;
    ReadCaches& caches;
    LruCache<BlockKey, Bytes> blocks{128 * MiB};
    std::atomic<std::uint64_t> spilledBytes = 0;
};

class TableShard final : public Shard {
public:
    TableShard(std::shared_ptr<TableResources> shared, DataFile file)
        : shared_(std::move(shared)), file_(std::move(file)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const auto onProgress = [&](double fraction) {
            const Result<void> placed = placeNewGroups();
            publish(starts_.back().row, fraction);
            return placed;
        };
        return groups_.fill(shared_->readers, file_, shared_->name, onProgress, stop);
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        const Place place = placeOf(sample);
        if (auto row = keptRow(place)) return std::move(*row);
        const Claim claim(*this, place.group.isDirect ? place.block : place.firstBlock);
        if (auto row = keptRow(place)) return std::move(*row);
        LS_ASSIGN(const Block block, decodeUpTo(place));
        return unpackRow(*block, place.rowInBlock);
    }

    /// The size is the row's share of its group.
    SampleOrigin locate(std::uint64_t sample) const override {
        const RowGroup group = placeOf(sample).group;
        return {.file = file_.path, .sizeBytes = (group.storedBytes + group.rows / 2) / group.rows};
    }

    Result<Bytes> readStored(std::uint64_t /*sample*/, std::uint64_t /*limitBytes*/) const override {
        return fail({.cause = "this format stores columns, so a row has no bytes of its own",
                     .fix = "look at the bytes of one of its fields",
                     .kind = ErrorKind::Unsupported});
    }

private:
    using Block = std::shared_ptr<const Bytes>;

    /// Blocks are numbered through the whole file.
    struct Start {
        std::uint64_t row = 0;
        std::uint64_t block = 0;
    };
    struct Place {
        RowGroup group;
        std::uint64_t groupNumber, firstBlock, endBlock, block, rowInBlock;
    };
    struct Extent {
        std::uint64_t offsetBytes, sizeBytes;
    };
    struct Failure {
        std::uint64_t firstBlock;
        Error error;
    };

    /// Lets one thread at a time decode a group, or a block of a direct one, so that the others find its work done.
    class Claim {
    public:
        Claim(const TableShard& shard, std::uint64_t block) : shard_(shard), block_(block) {
            std::unique_lock lock(shard.mutex_);
            shard.released_.wait(lock, [&] { return shard.claimed_.insert(block).second; });
        }
        Claim(const Claim&) = delete;
        ~Claim() {
            const std::scoped_lock lock(shard_.mutex_);
            shard_.claimed_.erase(block_);
            shard_.released_.notify_all();
        }

    private:
        const TableShard& shard_;
        std::uint64_t block_;
    };

    Result<void> placeNewGroups() {
        const std::uint64_t mostRows = MiB + file_.stamp.sizeBytes * limits::tableRowsPerByte;
        const std::scoped_lock lock(mutex_);
        while (starts_.size() <= groups_.size()) {
            const auto group = groups_.at<RowGroup>(starts_.size() - 1);
            const Start start = starts_.back();
            if (group.blockRows == 0 || group.rows > mostRows - start.row) {
                return fail({.cause = fmt::format("the file declares more rows than its {} can hold",
                                                  formatBytes(file_.stamp.sizeBytes)),
                             .fix = "download or write this file again",
                             .kind = ErrorKind::Damaged});
            }
            const std::uint64_t blocks = group.rows == 0 ? 0 : (group.rows - 1) / group.blockRows + 1;
            starts_.push_back({start.row + group.rows, start.block + blocks});
        }
        return {};
    }

    Place placeOf(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        const auto start = std::prev(std::ranges::upper_bound(starts_, sample, {}, &Start::row));
        const auto number = static_cast<std::uint64_t>(start - starts_.begin());
        const auto group = groups_.at<RowGroup>(number);
        const std::uint64_t row = sample - start->row;
        return {
            group, number, start->block, start[1].block, start->block + row / group.blockRows, row % group.blockRows};
    }

    Block inMemory(std::uint64_t block) const { return shared_->blocks.find({this, block}); }

    std::optional<Extent> spilledExtent(std::uint64_t block) const {
        const std::scoped_lock lock(mutex_);
        const auto found = spilled_.find(block);
        return found == spilled_.end() ? std::nullopt : std::optional(found->second);
    }

    bool hasScratchRoom() const { return shared_->spilledBytes < limits::tableScratchBytes; }

    void spill(std::uint64_t block, ByteSpan bytes) const {
        const auto offset = shared_->caches.spill(bytes);
        // Without room, reads are slower but as right.
        shared_->spilledBytes += offset ? bytes.size() : limits::tableScratchBytes;
        const std::scoped_lock lock(mutex_);
        if (offset) spilled_.emplace(block, Extent{*offset, bytes.size()});
    }

    /// Nothing if its block has to be decoded.
    std::optional<Result<std::vector<Field>>> keptRow(const Place& place) const {
        if (const Block block = inMemory(place.block)) return unpackRow(*block, place.rowInBlock);
        if (const auto extent = spilledExtent(place.block)) {
            const auto read = [&](std::uint64_t offsetBytes, std::span<std::byte> into) {
                return shared_->caches.readSpilled(extent->offsetBytes + offsetBytes, into);
            };
            return unpackRow(read, extent->sizeBytes, place.rowInBlock);
        }
        const std::scoped_lock lock(mutex_);
        const auto failure = failures_.upper_bound(place.block);
        if (failure == failures_.end() || failure->second.firstBlock > place.block) return std::nullopt;
        return fail(failure->second.error);
    }

    Result<Block> decodeUpTo(const Place& place) const {
        ReaderPool::Lease reader(shared_->readers, file_, place.groupNumber);
        if (place.group.isDirect) return decode(reader, place, place.block, false);
        const bool goesOn = reader.nextBlock() > place.firstBlock && reader.nextBlock() <= place.block;
        const bool isInTurn =
            goesOn || (place.block == place.firstBlock && (place.block == 0 || inMemory(place.block - 1)));
        const bool spills = countEntry(place.groupNumber, isInTurn) >= 2 && hasScratchRoom();
        const std::uint64_t first = goesOn ? reader.nextBlock() : place.firstBlock;
        if (spills || place.block - first <= mostPassedBlocks) {
            for (std::uint64_t passed = first; passed < place.block; ++passed)
                if (!spilledExtent(passed) && (spills || !inMemory(passed)))
                    LS_TRY(decode(reader, place, passed, spills));
        }
        return decode(reader, place, place.block, spills);
    }

    /// Returns how often the group has been entered out of turn.
    int countEntry(std::uint64_t group, bool isInTurn) const {
        const std::scoped_lock lock(mutex_);
        return entriesOutOfTurn_[group] += isInTurn ? 0 : 1;
    }

    Result<Block> decode(ReaderPool::Lease& reader, const Place& place, std::uint64_t block, bool spills) const {
        const RowGroup& group = place.group;
        const std::uint64_t first = (block - place.firstBlock) * group.blockRows;
        auto rows =
            reader.ask({ReaderTask::ReadRows, first, std::min(group.blockRows, group.rows - first), group.locator});
        if (!rows) {
            noteFailure(rows.error(), block, group.isDirect ? block + 1 : place.endBlock);
            return fail(std::move(rows.error()));
        }
        reader.nextBlock() = block + 1;
        if (spills && hasScratchRoom()) spill(block, *rows);
        const std::uint64_t weight = rows->size() + 256;
        return shared_->blocks.insert({this, block}, std::move(*rows), weight);
    }

    void noteFailure(const Error& error, std::uint64_t firstBlock, std::uint64_t endBlock) const {
        if (error.kind == ErrorKind::System) return;  // It may pass.
        const std::scoped_lock lock(mutex_);
        failures_.insert_or_assign(endBlock, Failure{firstBlock, error});
        if (error.kind == ErrorKind::TimedOut && ++timeouts_ == mostTimeouts) failures_ = {{UINT64_MAX, {0, error}}};
    }

    const std::shared_ptr<TableResources> shared_;
    const DataFile file_;
    ScannedEntries groups_{sizeof(RowGroup)};

    mutable std::mutex mutex_;
    mutable std::condition_variable released_;
    /// Of each group, and then the end. Only the indexing thread writes it, so that one reads it unlocked.
    std::vector<Start> starts_{1};
    mutable std::set<std::uint64_t> claimed_;
    mutable std::map<std::uint64_t, int> entriesOutOfTurn_;  ///< By group.
    mutable std::map<std::uint64_t, Extent> spilled_;        ///< By block.
    mutable std::map<std::uint64_t, Failure> failures_;      ///< By the block after the last that fails.
    mutable int timeouts_ = 0;
};

}  // namespace

Result<OpenedShards> openTableFiles(const ReaderProgram& program, const DatasetLocation& source, ReadCaches& caches) {
    const auto shared = std::make_shared<TableResources>(program, caches);
    LS_ASSIGN(const Bytes description, shared->readers.describeFirst(source.files));
    Unpacker parts(description);
    const std::string metadata(asText(parts.bytes()));
    OpenedShards contents{.classes = huggingFaceClasses(metadata), .declared = {.media = huggingFaceMedia(metadata)}};
    std::vector<ArrayLength> datasets;
    while (!parts.isAtEnd()) datasets.push_back({std::string(asText(parts.bytes())), parts.number()});
    LS_ASSIGN(const std::vector<bool> isField, chooseArrays(datasets, source, contents));
    if (!contents.split.empty()) {
        shared->name += "-" + contents.split;
        for (std::size_t at = 0; at < datasets.size(); ++at)
            if (!isField[at]) shared->readers.leaveOut(datasets[at].name);
    }
    for (const DataFile& file : source.files)
        contents.shards.push_back(
            withListedMedia(std::make_unique<TableShard>(shared, file), file.path, contents.shards.empty()));
    return contents;
}

}  // namespace loaderscope::inline datasets
