#pragma once

#include "core/datasets/media.h"
#include "core/datasets/opening_note.h"
#include "core/datasets/sample.h"

#include <filesystem>
#include <map>
#include <memory>
#include <stop_token>

namespace loaderscope::inline datasets {

/// What a format or a schema says of fields, beyond their types.
struct DeclaredFields {
    std::map<std::string, Medium> media;  ///< By columnOfField().
    bool areNamedByEnding = false;        ///< So "jpg" must hold a picture.
    std::string boxes;                    ///< Left, top, right and bottom, in the pixels of the sample's picture.
    std::string mask;                     ///< A picture whose values are classes.

    bool hasTargets() const { return !boxes.empty() || !mask.empty(); }
};

struct DatasetInfo {
    std::filesystem::path path;        ///< As it was given.
    std::string format;                ///< "tfrecord"
    std::string summary;               ///< "TFRecord, 8 shards"
    std::vector<std::string> classes;  ///< In label order; empty where the format has none.
    std::uint64_t fileCount = 0;       ///< Of the shards; 0 for an image folder, which is listed after opening.
    std::uint64_t sizeBytes = 0;       ///< Likewise.
    std::vector<std::string> splits;   ///< What OpenOptions::split may be; empty where the path has no splits.
    std::string split;                 ///< The one that is open.
    std::vector<OpeningNote> notes;    ///< Those that are known at once. Dataset::notes() has all.
    DeclaredFields declared;
};

/// The samples of one file, or of one class of an image folder.
struct ShardExtent {
    std::string file;
    std::uint64_t firstSample = 0;
    std::uint64_t samples = 0;
};

struct IndexProgress {
    std::uint64_t samples = 0;  ///< Indices below this can be read without waiting.
    double fraction = 0;
    bool complete = false;
};

/// Samples by index. Opening is quick: the index grows in the background, from the front. Any thread may call anything.
class Dataset {
public:
    virtual ~Dataset() = default;

    virtual const DatasetInfo& info() const = 0;
    virtual IndexProgress progress() const = 0;
    /// Waits until the index holds `samples` samples, is complete, or `stop` is requested.
    virtual IndexProgress waitForIndex(std::uint64_t samples, std::stop_token stop) const = 0;

    /// Verifies the sample's checksums but decodes no picture. Waits for the index to reach it. An error names the
    /// file, offset and sample.
    virtual Result<Sample> read(std::uint64_t index) const = 0;
    /// Like read(), but only as far as framing and checksums go.
    virtual Result<void> verify(std::uint64_t index) const {
        LS_TRY(read(index));
        return {};
    }
    /// Both also work on a damaged sample. `readStored` gives the first `limitBytes` of its record, framing included.
    virtual Result<SampleOrigin> locate(std::uint64_t index) const = 0;
    virtual Result<Bytes> readStored(std::uint64_t index, std::uint64_t limitBytes) const = 0;
    /// What the bytes of readStored() are, in order and without overlap; some may have no range. Of a damaged sample,
    /// as much as can be told.
    virtual Result<std::vector<StoredRange>> framing(std::uint64_t /*index*/) const { return {}; }
    /// The first sample whose SampleOrigin::key this is. It may search all of the dataset, and waits for the index.
    virtual std::optional<std::uint64_t> findKey(std::string_view /*key*/, const std::stop_token& /*stop*/) const {
        return std::nullopt;
    }
    /// The shards that indexing has reached, in order.
    virtual std::vector<ShardExtent> shards() const { return {{info().path, 0, progress().samples}}; }

    /// What indexing has found so far that belongs to no sample: missing, empty and cut shards, lost framing.
    virtual std::vector<Error> problems() const = 0;
    /// For a shard that indexing has passed: compares its file with a hash of the whole, where the format has one.
    virtual Result<void> verifyFile(std::size_t /*shard*/, const std::stop_token& /*stop*/) const { return {}; }
    /// Of the shards that indexing has passed.
    virtual IndexNotes indexNotes() const { return {}; }
    /// All that has been guessed or left out so far.
    std::vector<OpeningNote> notes() const { return indexNotes().after(info().notes, info().path); }
    /// Changes when a file is added, removed, resized or modified, but not when the whole dataset is reached by another
    /// path. It may wait for a folder's listing.
    virtual std::string fingerprint() const = 0;
};

std::vector<std::string> formatNames();

/// Detects the format from names and content.
Result<std::shared_ptr<const Dataset>> openDataset(const std::filesystem::path& path, const OpenOptions& options = {});

}  // namespace loaderscope::inline datasets
