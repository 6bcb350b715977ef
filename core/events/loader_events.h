#pragma once

#include "core/base/ids.h"
#include "core/events/fields.h"
#include "core/wire/records.h"

#include <optional>
#include <string>

/// Events about loaders. A batch goes Began, Ready, Delivered, Consumed. An absent worker is the consumer's own thread.
namespace loaderscope::event {

struct LoaderCreated {
    static constexpr auto recordKind = LS_LOADER_CREATED;
    LoaderId loader{};
    std::string name;
    std::optional<std::uint64_t> datasetSize;
    std::uint64_t batchSize = 0;
    std::uint32_t workers = 0;
    std::uint32_t maxJobs = 0;
    bool shuffle = false;
    bool dropLast = false;
    std::uint32_t rank = 0;
    std::uint32_t worldSize = 1;
    std::optional<std::uint64_t> batchesPerEpoch;
    LOADERSCOPE_FIELDS(loader, name, datasetSize, batchSize, workers, maxJobs, shuffle, dropLast, rank, worldSize,
                       batchesPerEpoch)
};

struct EpochBegan {
    static constexpr auto recordKind = LS_EPOCH_BEGAN;
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::optional<std::uint64_t> batches;
    LOADERSCOPE_FIELDS(loader, epoch, batches)
};

struct EpochEnded {
    static constexpr auto recordKind = LS_EPOCH_ENDED;
    LoaderId loader{};
    std::uint32_t epoch = 0;
    bool complete = true;  ///< False if the epoch was entered late or left early.
    LOADERSCOPE_FIELDS(loader, epoch, complete)
};

/// A worker takes up the batch. Comes before every other event that names it.
struct BatchBegan {
    static constexpr auto recordKind = LS_BATCH_BEGAN;
    BatchId batch{};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::uint64_t number = 0;  ///< Counted from 0 through all epochs.
    std::optional<std::uint32_t> worker;
    LOADERSCOPE_FIELDS(batch, loader, epoch, number, worker)
};

/// The sample has been loaded and takes `slot` in the batch. One that fails gives SampleFailed instead.
struct SampleRead {
    static constexpr auto recordKind = LS_SAMPLE_READ;
    BatchId batch{};
    std::uint32_t slot = 0;
    std::uint64_t sample = 0;
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    std::uint64_t bytes = 0;
    bool isSamplerPadding = false;  ///< A repeat that only evens out the ranks.
    LOADERSCOPE_FIELDS(batch, slot, sample, file, offsetBytes, bytes, isSamplerPadding)
};

struct SampleFailed {
    static constexpr auto recordKind = LS_SAMPLE_FAILED;
    BatchId batch{};
    std::uint64_t sample = 0;
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    std::string message;  ///< Like Error's cause, and `fix` like its fix.
    std::string fix;
    LOADERSCOPE_FIELDS(batch, sample, file, offsetBytes, message, fix)
};

struct StageBegan {
    static constexpr auto recordKind = LS_STAGE_BEGAN;
    std::string stage;  ///< "Read", "Decode", "Collate", "To GPU"
    BatchId batch{};
    std::optional<std::uint64_t> sample;  ///< Absent for a stage that works on the whole batch.
    std::optional<std::uint32_t> worker;
    LOADERSCOPE_FIELDS(stage, batch, sample, worker)
};

struct StageEnded {
    static constexpr auto recordKind = LS_STAGE_ENDED;
    std::string stage;
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    std::optional<std::uint32_t> worker;
    std::uint64_t durationNs = 0;
    LOADERSCOPE_FIELDS(stage, batch, sample, worker, durationNs)
};

/// The batch enters the prefetch queue.
struct BatchReady {
    static constexpr auto recordKind = LS_BATCH_READY;
    BatchId batch{};
    LOADERSCOPE_FIELDS(batch)
};

/// The consumer asks for its next batch.
struct WaitBegan {
    static constexpr auto recordKind = LS_WAIT_BEGAN;
    LoaderId loader{};
    LOADERSCOPE_FIELDS(loader)
};

/// The consumer has the batch in its final form and place.
struct BatchDelivered {
    static constexpr auto recordKind = LS_BATCH_DELIVERED;
    BatchId batch{};
    std::uint64_t waitNs = 0;
    LOADERSCOPE_FIELDS(batch, waitNs)
};

/// The training step on the batch is over, whether or not its memory is let go.
struct BatchConsumed {
    static constexpr auto recordKind = LS_BATCH_CONSUMED;
    BatchId batch{};
    LOADERSCOPE_FIELDS(batch)
};

/// Promised samples that have no index: a shard is absent, or unreadable from some byte on.
struct DataMissing {
    static constexpr auto recordKind = LS_DATA_MISSING;
    LoaderId loader{};
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    bool wholeFile = true;
    std::string message;
    std::string fix;
    LOADERSCOPE_FIELDS(loader, file, offsetBytes, wholeFile, message, fix)
};

struct GeneratorSeen {
    static constexpr auto recordKind = LS_GENERATOR_SEEN;
    std::string name;
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::optional<std::uint32_t> worker;
    std::uint64_t stateHash = 0;
    LOADERSCOPE_FIELDS(name, loader, epoch, worker, stateHash)
};

}  // namespace loaderscope::event
