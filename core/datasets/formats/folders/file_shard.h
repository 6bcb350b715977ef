#pragma once

#include "core/datasets/formats/format.h"
#include "core/datasets/io/name_list.h"

namespace loaderscope::inline datasets {

/// "image" or "audio"
std::string fieldNameOf(Medium medium);

/// A picture or sound file for each sample. Its key is its path from the root.
class FileShard : public Shard {
public:
    FileShard(std::string root, Medium medium, ReadCaches& caches)
        : root_(std::move(root)), medium_(medium), keys_(caches) {}

    Result<std::vector<Field>> read(std::uint64_t sample) const override;
    SampleOrigin locate(std::uint64_t sample) const override;
    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override;
    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override;
    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override;
    void visitFoundFiles(const StampVisitor& visit) const override;
    IndexNotes notes() const override { return notes_; }

protected:
    /// Adds what goes with the file's own field, which is the only one so far.
    virtual Result<void> addTargets(const std::string& /*key*/, std::vector<Field>& /*fields*/) const { return {}; }
    /// The other file that a sample is read from, by its path from the root. Empty if there is none.
    virtual std::string companionOf(std::string_view /*key*/) const { return {}; }

    /// While indexing: makes the file a sample if it is of the shard's medium, and says whether it is.
    bool take(std::string_view key, const Publish& publish);
    void leaveOut(std::string_view key);
    /// Returns the count of samples.
    std::uint64_t finishIndex(const Publish& publish);

    std::filesystem::path root() const { return root_; }
    Medium medium() const { return medium_; }
    NameList& keys() { return keys_; }

private:
    const std::string root_;
    const Medium medium_;
    NameList keys_;
    IndexNotes notes_;
};

}  // namespace loaderscope::inline datasets
