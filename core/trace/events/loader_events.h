#pragma once

#include "core/trace/events/declaration.h"

/// Events about loaders. A batch goes Began, Ready, Delivered, Consumed. An absent worker is the consumer's own thread.
namespace loaderscope::inline trace {

/// How often an epoch means to take each sample.
enum class Repetition : std::uint8_t {
    AtMostOnce = LS_REPETITION_AT_MOST_ONCE,
    WithReplacement = LS_REPETITION_WITH_REPLACEMENT,
    Custom = LS_REPETITION_CUSTOM,  ///< By the program's own sampler, whose intent is unknown.
};

namespace event {

struct LoaderCreated {
    static constexpr EventDeclaration declaration{
        .number = 96, .retention = Retention::Always, .proves = Evidence::Batches, .sentence = "The loader is created"};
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
    std::string sampler;  ///< Its type, where the program chose one.
    Repetition repetition = Repetition::AtMostOnce;
    /// Samples come with no index, and are numbered as the workers take turns to yield them.
    bool isStream = false;
    std::optional<std::uint32_t> shard;  ///< Which of `shards` parts its sampler says it takes.
    std::optional<std::uint32_t> shards;
    std::uint64_t datasetHash = 0;  ///< Equal where an index seems to mean the same sample.
    std::string startMethod;        ///< Of worker processes: "fork".
    std::string library;            ///< Set where only the consumer's side is seen: "DALI", "tf.data", "watch".
    /// Its library's own ways, each in the form of a fix, where its adapter knows any.
    std::string howToLoadMoreAtOnce;
    std::string howToLoadMoreCheaply;
    std::string howToPassSlowBatches;
    std::uint64_t datasetNumber = 0;  ///< Equal for one process's loaders of the very same object. 0 if unknown.
    std::uint64_t partHash =
        0;  ///< On ranks, of its Subset's indices or its files' names, in any order. 0 if it has neither.
    LOADERSCOPE_FIELDS(loader, name, datasetSize, batchSize, workers, maxJobs, shuffle, dropLast, rank, worldSize,
                       batchesPerEpoch, sampler, repetition, isStream, shard, shards, datasetHash, startMethod, library,
                       howToLoadMoreAtOnce, howToLoadMoreCheaply, howToPassSlowBatches, datasetNumber, partHash)
};

struct EpochBegan {
    static constexpr EventDeclaration declaration{.number = 97, .retention = Retention::Always};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::optional<std::uint64_t> batches;
    std::optional<std::uint64_t> samples;       ///< That the sampler or stream promises, before drop_last.
    std::optional<std::uint64_t> samplerEpoch;  ///< What set_epoch() last gave it.
    bool isEvaluation = false;                  ///< Gradients are off.
    bool isFreshStart = false;                  ///< The dataset or optimizer is new, as in a sweep.
    std::uint32_t optimizers = 0;               ///< That its process has made. Another means another model.
    LOADERSCOPE_FIELDS(loader, epoch, batches, samples, samplerEpoch, isEvaluation, isFreshStart, optimizers)
};

struct EpochEnded {
    static constexpr EventDeclaration declaration{.number = 98, .retention = Retention::Always};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    bool complete = true;                      ///< False if the epoch was entered late or left early.
    std::optional<std::uint64_t> collectives;  ///< That the rank took part in during the epoch.
    bool isJoined = false;                     ///< It stands in for the collectives of ranks that have more data.
    /// How many left the loader, or 0 if that is not counted. Those that were read ahead are delivered later. It is the
    /// total and not the rest, since another thread may deliver some while this is being written.
    std::uint64_t batches = 0;
    LOADERSCOPE_FIELDS(loader, epoch, complete, collectives, isJoined, batches)
};

/// A worker takes up the batch. Comes before every other event that names it.
struct BatchBegan {
    static constexpr EventDeclaration declaration{
        .number = 99, .retention = Retention::Overview, .proves = Evidence::Batches};
    BatchId batch{};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::uint64_t number = 0;  ///< Counted from 0 through all epochs.
    std::optional<std::uint32_t> worker;
    LOADERSCOPE_FIELDS(batch, loader, epoch, number, worker)
};

/// The sample has been loaded and takes `slot` in the batch. One that fails gives SampleFailed instead.
struct SampleRead {
    static constexpr EventDeclaration declaration{.number = 100, .proves = Evidence::Samples};
    BatchId batch{};
    std::uint32_t slot = 0;
    std::uint64_t sample = 0;
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    std::uint64_t bytes = 0;
    bool isSamplerPadding = false;       ///< A repeat that only evens out the ranks.
    std::optional<std::uint64_t> asked;  ///< What the sampler asked for: an index into a Subset, or the hash of `key`.
    std::optional<std::uint64_t> contentHash;
    std::string key;  ///< Where the program names samples by something other than a number.
    LOADERSCOPE_FIELDS(batch, slot, sample, file, offsetBytes, bytes, isSamplerPadding, asked, contentHash, key)
};

struct SampleFailed {
    static constexpr EventDeclaration declaration{.number = 101, .proves = Evidence::Samples};
    BatchId batch{};
    std::uint64_t sample = 0;
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    std::string message;  ///< Like Error's cause, and `fix` like its fix.
    std::string fix;
    std::string key;
    std::vector<std::uint64_t> suspects;  ///< Where one call loads several samples, the others that it may have been.
    LOADERSCOPE_FIELDS(batch, sample, file, offsetBytes, message, fix, key, suspects)
};

struct StageBegan {
    static constexpr EventDeclaration declaration{.number = 102, .proves = Evidence::Timing, .seenBy = SeenBy::NoRules};
    std::string stage;  ///< "Read", "Decode", "Collate", "To GPU"
    BatchId batch{};
    std::optional<std::uint64_t> sample;  ///< Absent for a stage that works on the whole batch.
    std::optional<std::uint32_t> worker;
    LOADERSCOPE_FIELDS(stage, batch, sample, worker)
};

struct StageEnded {
    static constexpr EventDeclaration declaration{.number = 103, .seenBy = SeenBy::NoRules};
    std::string stage;
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    std::optional<std::uint32_t> worker;
    std::uint64_t durationNs = 0;
    LOADERSCOPE_FIELDS(stage, batch, sample, worker, durationNs)
};

/// The batch enters the prefetch queue.
struct BatchReady {
    static constexpr EventDeclaration declaration{.number = 104, .retention = Retention::Overview};
    BatchId batch{};
    std::optional<std::uint64_t> cpuNs;     ///< That its thread ran since BatchBegan,
    std::optional<std::uint64_t> queuedNs;  ///< and that it was ready to but had no core.
    LOADERSCOPE_FIELDS(batch, cpuNs, queuedNs)
};

/// The consumer asks for its next batch.
struct WaitBegan {
    static constexpr EventDeclaration declaration{.number = 105, .sentence = "The training loop asks for a batch"};
    LoaderId loader{};
    LOADERSCOPE_FIELDS(loader)
};

/// The consumer has the batch in its final form and place. Where something between the loader and the model reads
/// ahead, this comes only once the model is called with it, and the wait that fetched it has ended with WaitEnded.
struct BatchDelivered {
    static constexpr EventDeclaration declaration{.number = 106, .retention = Retention::Overview};
    BatchId batch{};
    std::uint64_t waitNs = 0;              ///< Of the model's thread, since the delivery before.
    std::optional<std::uint64_t> fetchNs;  ///< Of one that was read ahead: how long the loader took to give it.
    bool isGuess = false;                  ///< The model's inputs could not be traced, so it is only the next in line.
    std::optional<std::uint64_t> processCpuNs;  ///< All that the consumer's process has computed so far.
    LOADERSCOPE_FIELDS(batch, waitNs, fetchNs, isGuess, processCpuNs)
};

/// The training step on the batch is over, whether or not its memory is let go.
struct BatchConsumed {
    static constexpr EventDeclaration declaration{.number = 107, .retention = Retention::Overview};
    BatchId batch{};
    LOADERSCOPE_FIELDS(batch)
};

/// An exception from the training step is ending the process. The stack is the exception's.
struct StepFailed {
    static constexpr EventDeclaration declaration{
        .number = 115, .retention = Retention::Always, .sentence = "The training step fails"};
    std::string message;
    BatchId batch{};
    bool isArgument = false;    ///< The failing call was given the batch's memory. Otherwise it is the newest batch,
    bool mayBeAhead = false;    ///< which came through a generator, and so may not have reached the model yet.
    bool isFromKernel = false;  ///< Such a failure surfaces at some later call than the one that launched it.
    LOADERSCOPE_FIELDS(message, batch, isArgument, mayBeAhead, isFromKernel)
};

/// Promised samples that have no index: a shard is absent, or unreadable from some byte on.
struct DataMissing {
    static constexpr EventDeclaration declaration{108};
    LoaderId loader{};
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    bool wholeFile = true;
    std::string message;
    std::string fix;
    LOADERSCOPE_FIELDS(loader, file, offsetBytes, wholeFile, message, fix)
};

/// A random generator has just been drawn from. Only the first few draws of an epoch are recorded.
struct GeneratorSeen {
    static constexpr EventDeclaration declaration{109};
    std::string name;
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::optional<std::uint32_t> worker;
    std::uint64_t stateHash = 0;
    bool isLocal = false;  ///< A variable of a stream's __iter__, which may well make the same data in every epoch.
    std::string seedingMethod;  ///< Its library's own, where that has one: "dataset.steps.set_random_seed".
    LOADERSCOPE_FIELDS(name, loader, epoch, worker, stateHash, isLocal, seedingMethod)
};

/// The consumer is back with no batch and the epoch goes on: it has started the workers, read ahead, or got an
/// exception.
struct WaitEnded {
    static constexpr EventDeclaration declaration{.number = 110,
                                                  .sentence = "The training loop stops waiting, with no batch"};
    LoaderId loader{};
    LOADERSCOPE_FIELDS(loader)
};

/// A sample's part of a collated field holds NaN or infinity.
struct NonFiniteSeen {
    static constexpr EventDeclaration declaration{111};
    BatchId batch{};
    std::uint64_t sample = 0;
    std::string field;
    bool isNan = false;
    LOADERSCOPE_FIELDS(batch, sample, field, isNan)
};

/// The stack is where the stage's code is defined.
struct StageLocated {
    static constexpr EventDeclaration declaration{.number = 112, .retention = Retention::Always};
    LoaderId loader{};
    std::string stage;
    LOADERSCOPE_FIELDS(loader, stage)
};

/// The values of a delivered batch, stored because the user asked.
struct ContentsKept {
    static constexpr EventDeclaration declaration{113};
    BatchId batch{};
    std::string bytes;
    bool isOfStages = false;  ///< They are its samples after each transform instead.
    LOADERSCOPE_FIELDS(batch, bytes, isOfStages)
};

/// The largest container of Python objects that the loader's dataset reaches. Only traces of release 0.1 have it.
struct ContainerSeen {
    static constexpr EventDeclaration declaration{.number = 114, .retention = Retention::Always};
    LoaderId loader{};
    NodeId object{};
    std::string path;  ///< "dataset.paths"
    std::string type;
    std::uint64_t items = 0;
    std::string itemType;     ///< Empty where they are of several.
    std::uint64_t bytes = 0;  ///< With its items, estimated from a few of them.
    LOADERSCOPE_FIELDS(loader, object, path, type, items, itemType, bytes)
};

}  // namespace event
}  // namespace loaderscope::inline trace
