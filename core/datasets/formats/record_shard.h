#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// Takes the offset at which the next record ends. Returns whether to go on.
using RecordSink = std::function<bool(std::uint64_t endBytes)>;

/// A format whose files are records back to back, one for each sample, so that an index is their bounds.
class RecordLayout {
public:
    virtual ~RecordLayout() = default;

    virtual std::string_view format() const = 0;
    /// Whether these first bytes of a file are records as they stand, and so are not compressed.
    virtual bool startsFile(ByteSpan head) const = 0;
    /// Reads forwards. Fails where the framing is lost or the input ends early.
    virtual Result<void> scan(const ReadAt& input, const RecordSink& sink, const std::stop_token& stop) const = 0;

    /// Framing and checksums only.
    virtual Result<void> verify(ByteSpan record) const = 0;
    /// Of a plain file, as Shard::countSoundSamples().
    virtual std::optional<std::uint64_t> countSound(const File& /*file*/, std::uint64_t /*fileBytes*/,
                                                    const std::function<bool(std::uint64_t)>& /*passed*/) const {
        return std::nullopt;
    }
    /// Verifies too.
    virtual Result<std::vector<Field>> decode(ByteSpan record) const = 0;
    virtual std::vector<StoredRange> label(ByteSpan record) const = 0;

    virtual bool hasKeys() const { return false; }
    /// `record` starts at the record. Empty if that is damaged.
    virtual std::string keyOf(const ReadAt& /*record*/) const { return {}; }
};

/// A shard for each file of records. A file may be one gzip or zlib stream.
OpenedShards openRecordFiles(const RecordLayout& layout, const DatasetLocation& source, ReadCaches& caches);

/// For a record whose framing does not fit its bounds.
Error recordHasChanged();

}  // namespace loaderscope::inline datasets
