#pragma once

#include "core/findings/evidence/deliveries.h"
#include "core/findings/evidence/loader_groups.h"

#include <set>
#include <span>

namespace loaderscope::inline findings {

/// One sample, as it reached the training loop.
struct LedgerEntry {
    static constexpr std::uint16_t noWorker = 0xffff;

    /// What it is known by on every rank.
    std::uint64_t identity() const { return isKeyed ? asked : sample; }

    std::uint64_t sample = 0;
    std::uint64_t asked = 0;        ///< What its own rank's sampler knows it by.
    std::uint64_t contentHash = 0;  ///< 0 if unknown.
    std::uint32_t batch = 0;        ///< Counted through its epoch, as delivered.
    std::uint16_t worker = noWorker;
    bool isKeyed = false;
    bool isSamplerPadding = false;
    std::uint32_t fileHash = 0;  ///< As in BatchRecord::Sample, like the next.
    std::uint32_t valuesHash = 0;
};

struct LedgerBatch {
    BatchId id{};
    Sequence delivered = 0;
    std::size_t firstEntry = 0;
};

/// One rank's part of an epoch.
struct LedgerPass {
    bool isComplete() const { return end && end->complete && !hasGaps; }
    /// Whether `entries` has every sample delivered, and not only the first of a very long epoch.
    bool isWhole() const { return entries.size() == samples; }
    /// "sample 4", or its key in quotes.
    std::string nameOf(const LedgerEntry& entry) const;
    /// Empty unless it is one of the newest that were entered.
    std::span<const LedgerEntry> entriesOf(BatchId batch) const;

    event::EpochBegan start;
    std::optional<event::EpochEnded> end;
    std::uint32_t rank = 0;
    std::uint32_t process = 0;
    /// It has ended, but its last batches were read ahead and are yet to be delivered.
    std::optional<event::EpochEnded> comingEnd;
    bool followsResume = false;  ///< It is its loader's first since training resumed, so it may have been entered late.
    bool hasGaps = false;        ///< A batch was delivered whose loading was not recorded.
    Moment latest;               ///< Its newest delivery, or its end.
    std::uint64_t batches = 0;
    std::uint64_t samples = 0;
    std::uint64_t largestBatch = 0;
    std::vector<LedgerEntry> entries;         ///< In the order of delivery.
    std::vector<LedgerBatch> enteredBatches;  ///< By LedgerEntry::batch.
    std::vector<std::uint64_t> failed;
    std::map<std::uint64_t, std::string> keys;  ///< Of the first few thousand samples.
};

/// One epoch of a loader, on all ranks.
struct LedgerEpoch {
    /// One for each rank that ought to have data of its own.
    std::vector<const LedgerPass*> rivals(const LoaderGroups& loaders) const;
    /// Whether an index seems to mean the same sample on every rank.
    bool isOfOneDataset(const LoaderGroups& loaders) const;
    /// On all ranks that have begun it.
    bool hasEnded() const;
    bool isComplete() const;

    LoaderId group{};
    std::uint32_t number = 0;
    std::map<LoaderId, LedgerPass> passes;
    std::uint64_t entries = 0;
    std::uint64_t fewestBatches = UINT64_MAX;  ///< Of the passes that have ended.
    std::uint32_t endings = 0;                 ///< Of it, or of a process during it, since it has had many ranks.
    bool awaitsReview = false;
};

/// Which sample went to which batch, worker, rank and epoch. Memory is bounded by forgetting the oldest epochs.
class SampleLedger {
public:
    struct Limits {
        std::size_t epochsPerLoader = 8;
        std::uint64_t entriesPerEpoch = 1U << 21;
        std::uint64_t entries = 1U << 22;  ///< The newest two epochs of the loader in use stay in any case.
    };
    using Key = std::pair<LoaderId, std::uint32_t>;  ///< Group and epoch.

    SampleLedger() = default;
    explicit SampleLedger(const Limits& limits) : limits_(limits) {}

    /// All of the others already include the event.
    void apply(const Event& event, const State& state, const Deliveries& deliveries, const LoaderGroups& loaders);

    const std::map<Key, LedgerEpoch>& epochs() const { return epochs_; }
    /// Null for one that is forgotten or has not begun.
    const LedgerEpoch* find(LoaderId group, std::uint32_t epoch) const;
    const LedgerPass* findPass(LoaderId group, LoaderId loader, std::uint32_t epoch) const;
    /// From now on forgotten epochs are set aside for views, up to Limits::entries more. Rules see no difference.
    void keepAllEpochs() { keepsAll_ = true; }
    /// Like find(), but also among those set aside.
    const LedgerEpoch* recall(LoaderId group, std::uint32_t epoch) const;
    /// The epochs that are worth a look at the newest event: they have doubled in size, or they or the run have ended.
    /// Reviewing only these takes time in proportion to the run.
    std::span<const LedgerEpoch* const> dueForReview() const { return due_; }
    /// For each loader that delivered samples which it does not hold, and never did.
    std::vector<Coverage::Gap> gaps() const;

private:
    struct Intake {
        std::uint64_t entered = 0;
        std::uint64_t pastLimit = 0;
        std::uint64_t outsideEpochs = 0;
    };

    void begin(const event::EpochBegan& began, std::uint32_t process, const LoaderGroups::Member& loader);
    void forgetOldEpochs(LoaderId groupInUse);
    void enter(const BatchRecord& batch, const Moment& now, const LoaderGroups::Member& loader);
    void end(const event::EpochEnded& ended, const Moment& now, LoaderId group);
    void noteResume(std::uint32_t process);
    void reviewEnding(LedgerEpoch& epoch);
    void reviewAwaiting();
    /// Both null if the epoch's beginning was not seen.
    std::pair<LedgerEpoch*, LedgerPass*> locate(LoaderId group, LoaderId loader, std::uint32_t epoch);

    Limits limits_;
    std::map<Key, LedgerEpoch> epochs_;
    std::map<Key, LedgerEpoch> setAside_;
    std::uint64_t entriesSetAside_ = 0;
    bool keepsAll_ = false;
    std::vector<Key> byAge_;
    std::uint64_t entries_ = 0;
    std::map<LoaderId, Intake> intakes_;  ///< By group.
    std::set<std::uint32_t> resuming_;    ///< Processes that have loaded a checkpoint, and are yet to train.
    std::vector<const LedgerEpoch*> due_;
};

}  // namespace loaderscope::inline findings
