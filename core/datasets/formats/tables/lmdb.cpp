#include "core/datasets/field_summary.h"
#include "core/datasets/formats/tables/caffe_messages.h"
#include "core/datasets/formats/tables/scanned_entries.h"
#include "core/datasets/input_limits.h"

// The reader only walks the tree, and says where the keys and values lie. They are then read like any records.

namespace loaderscope::inline datasets {
namespace {

constexpr ReaderProgram lmdbReader{"lmdb-reader", "LMDB", "install liblmdb-dev"};

class LmdbShard final : public Shard {
public:
    LmdbShard(std::shared_ptr<ReaderPool> readers, DataFile file, ReadCaches& caches)
        : readers_(std::move(readers)), file_(std::move(file)), caches_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const auto onProgress = [&](double fraction) -> Result<void> {
            publish(records_.size(), fraction);
            return {};
        };
        return records_.fill(*std::exchange(readers_, nullptr), file_, "lmdb", onProgress, stop);
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const std::string key, keyOf(sample));
        LS_ASSIGN(Bytes value, valueOf(sample));
        std::vector<Field> fields;
        if (auto message = decodeCaffeMessage(value)) {
            LS_ASSIGN(fields, std::move(*message));
        } else if (!key.starts_with("__") && !readsAsText(asText(value)) && holdsMostlyMessages()) {
            // Text, and keys like __len__, are notes that writers put among the messages.
            return fail({.cause = "the value is not a valid Caffe or Caffe2 message, as the database's others are",
                         .fix = "write this database again, or leave this sample out",
                         .kind = ErrorKind::Damaged});
        } else {
            fields.push_back(bytesField("value", std::move(value)));
        }
        fields.insert(fields.begin(), stringField("__key__", key));
        if (!readsAsText(key)) fields[0].dtype = DType::Bytes;
        return fields;
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        return {.file = file_.path,
                .sizeBytes = records_.at<LmdbRecord>(sample).valueSize,
                .key = keyOf(sample).value_or("")};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        const auto record = records_.at<LmdbRecord>(sample);
        if (record.valueSize > file_.stamp.sizeBytes - std::min(record.valueOffset, file_.stamp.sizeBytes)) {
            return fail({.cause = "the value's size is damaged: it reaches past the end of the file",
                         .fix = "download or write this database again",
                         .kind = ErrorKind::Damaged});
        }
        Bytes bytes(std::min({record.valueSize, limitBytes, limits::sampleBytes}));
        LS_TRY(caches_.readExactly(file_.path, record.valueOffset, bytes));
        return bytes;
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override {
        std::uint64_t low = 0;
        for (std::uint64_t high = records_.size(); low < high;) {
            const std::uint64_t middle = low + (high - low) / 2;
            if (keyOf(middle).value_or("") < key)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < records_.size() && keyOf(low) == key) return low;
        // Keys may also be in reverse or numeric order.
        return scanForKey(*this, records_.size(), key, stop);
    }

private:
    Result<std::string> keyOf(std::uint64_t sample) const {
        const auto record = records_.at<LmdbRecord>(sample);
        std::string key(record.keySize, 0);
        LS_TRY(caches_.readExactly(file_.path, record.keyOffset, std::as_writable_bytes(std::span(key))));
        return key;
    }

    Result<Bytes> valueOf(std::uint64_t sample) const {
        const std::uint64_t size = records_.at<LmdbRecord>(sample).valueSize;
        if (size <= file_.stamp.sizeBytes) LS_TRY(requireReadableSize("the value", size));
        return readStored(sample, size);
    }

    bool holdsMostlyMessages() const {
        std::call_once(probing_, [this] {
            const std::uint64_t probed = std::min<std::uint64_t>(records_.size(), 16);
            std::uint64_t messages = 0;
            for (std::uint64_t sample = 0; sample < probed; ++sample)
                if (decodeCaffeMessage(valueOf(sample).value_or(Bytes{}))) ++messages;
            holdsMostlyMessages_ = 2 * messages > probed;
        });
        return holdsMostlyMessages_;
    }

    std::shared_ptr<ReaderPool> readers_;  ///< Let go after indexing, which ends their processes.
    const DataFile file_;
    ReadCaches& caches_;
    ScannedEntries records_{sizeof(LmdbRecord)};
    mutable std::once_flag probing_;
    mutable bool holdsMostlyMessages_ = false;
};

bool hasLmdbContent(ByteSpan head) {
    constexpr std::uint32_t magic = 0xBEEFC0DE;
    return head.size() >= 20 && loadUnaligned<std::uint32_t>(&head[16]) == magic;
}

Result<OpenedShards> openLmdb(const DatasetLocation& source, ReadCaches& caches) {
    const auto readers = std::make_shared<ReaderPool>(lmdbReader);
    LS_TRY(readers->describeFirst(source.files));
    OpenedShards contents;
    for (const DataFile& file : source.files)
        contents.shards.push_back(std::make_unique<LmdbShard>(readers, file, caches));
    return contents;
}

}  // namespace

const Format& lmdbFormat() {
    static constexpr Format format{
        .name = "lmdb",
        .title = "LMDB",
        .description = "an LMDB database, as of Caffe or Caffe2",
        .matchesName = [](std::string_view name) { return name == "data.mdb" || hasExtension(name, {".lmdb"}); },
        .matchesContent = hasLmdbContent,
        .open = openLmdb,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
