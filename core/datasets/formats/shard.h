#pragma once

#include "core/datasets/dataset.h"
#include "core/datasets/io/listing.h"

namespace loaderscope::inline datasets {

/// A run of samples that is indexed in one go: a file of records, an array, or one class of an image folder.
///
/// Samples are numbered from 0 within it. Any thread may ask for those that index() has published, while it goes on.
/// The dataset adds the file, offset and sample to errors that lack them.
class Shard {
public:
    /// Takes the count of samples so far, and the fraction of the shard that is indexed.
    using Publish = std::function<void(std::uint64_t samples, double fraction)>;
    using StampVisitor = std::function<void(std::string_view name, const FileStamp& stamp)>;

    virtual ~Shard() = default;

    /// Called once. Returns the problems that belong to no sample.
    virtual std::vector<Error> index(const Publish& publish, const std::stop_token& stop) = 0;

    /// A null may be reported as a nullField().
    virtual Result<std::vector<Field>> read(std::uint64_t sample) const = 0;
    /// For formats that can check a sample with less work than reading it.
    virtual Result<void> verify(std::uint64_t sample) const {
        LS_TRY(read(sample));
        return {};
    }
    /// In the place of index() and verify(): reads it once, from front to back, and gives the number of samples. Absent
    /// if the format has no such way, or anything is amiss. `passed` takes counts of bytes, and says whether to go on.
    virtual std::optional<std::uint64_t> countSoundSamples(const std::function<bool(std::uint64_t)>& /*passed*/) const {
        return std::nullopt;
    }
    virtual SampleOrigin locate(std::uint64_t sample) const = 0;
    virtual Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const = 0;
    virtual Result<std::vector<StoredRange>> framing(std::uint64_t /*sample*/) const { return {}; }

    /// Only for formats whose samples have keys, and once index() has returned.
    virtual std::optional<std::uint64_t> findKey(std::string_view /*key*/, const std::stop_token& /*stop*/) const {
        return std::nullopt;
    }

    /// For a shard that finds files of its own while indexing: visits them, once index() has returned.
    virtual void visitFoundFiles(const StampVisitor& /*visit*/) const {}
    /// Both only once index() has returned.
    virtual IndexNotes notes() const { return {}; }
    virtual Result<void> verifyFile(const std::stop_token& /*stop*/) const { return {}; }
};

/// Passes all on to another shard, so that a subclass need only change what it adds.
class WrappedShard : public Shard {
public:
    explicit WrappedShard(std::unique_ptr<Shard> inner) : inner_(std::move(inner)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        return inner_->index(publish, stop);
    }
    Result<std::vector<Field>> read(std::uint64_t sample) const override { return inner_->read(sample); }
    SampleOrigin locate(std::uint64_t sample) const override { return inner_->locate(sample); }
    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        return inner_->readStored(sample, limitBytes);
    }
    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override { return inner_->framing(sample); }
    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override {
        return inner_->findKey(key, stop);
    }
    IndexNotes notes() const override { return inner_->notes(); }

private:
    const std::unique_ptr<Shard> inner_;
};

/// For Shard::findKey() where there is no quicker way: locates each of the first `samples` in turn.
std::optional<std::uint64_t> scanForKey(const Shard& shard, std::uint64_t samples, std::string_view key,
                                        const std::stop_token& stop);

/// Refuses a sample over the size limit; `what` is "the record" or the like.
Result<void> requireReadableSize(std::string_view what, std::uint64_t sizeBytes);

}  // namespace loaderscope::inline datasets
