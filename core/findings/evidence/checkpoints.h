#pragma once

#include "core/findings/evidence/sample_ledger.h"
#include "core/trace/events/model_events.h"

#include <deque>
#include <memory>

namespace loaderscope::inline findings {

/// What one process trained on during one pass over a loader, in order.
struct TrainedPass {
    std::size_t batches() const { return batchEnds.size(); }
    std::span<const std::uint64_t> firstBatches(std::size_t count) const;

    event::LoaderCreated declared;
    event::EpochBegan start;
    std::vector<std::uint64_t> samples;  ///< By index, or in a stream by content.
    std::vector<std::size_t> batchEnds;
    std::vector<Moment> batchMoments;          ///< Only of one that follows a resume.
    std::optional<std::uint64_t> resumedFrom;  ///< The checkpoint that was loaded just before it.
    std::size_t batchesOfPassBefore = 0;
    bool isKnown = true;  ///< Every sample of it could be told from the others.
    bool hasEnded = false;
    bool isComplete = false;
    bool isFollowed = false;  ///< The process went on to another pass.
};

/// Where training stood when each checkpoint was saved, and how it went on after each was loaded.
class Checkpoints {
public:
    struct Saved {
        std::uint64_t checkpoint = 0;
        std::shared_ptr<const TrainedPass> pass;
        std::size_t batches = 0;  ///< Of that pass, by then.
        Moment at;
        bool isAmbiguous = false;  ///< The very same file was also saved at another place in the data.
    };
    struct Resume {
        std::uint64_t checkpoint = 0;
        Moment at;
        std::shared_ptr<const TrainedPass> pass;
        std::optional<Saved> saved;  ///< Where this run had saved it by then.
    };

    /// All of the others already include the event.
    void apply(const Event& event, const State& state, const SampleLedger& ledger, const LoaderGroups& loaders);

    /// Null for one that was not seen, or is forgotten.
    const Saved* find(std::uint64_t checkpoint, std::uint32_t rank) const;
    /// The first few that were followed by training.
    const std::vector<Resume>& resumes() const { return resumes_; }

private:
    struct Trainer {
        std::shared_ptr<TrainedPass> pass;
        std::optional<Resume> resume;  ///< Until training goes on.
    };

    void train(Trainer& trainer, const event::BatchUsed& used, const LedgerPass& pass, const Moment& now,
               const event::LoaderCreated& declared);
    void save(std::uint64_t checkpoint, const Trainer& trainer, const Moment& now);

    std::map<std::uint32_t, Trainer> trainers_;  ///< By process.
    std::deque<Saved> saved_;
    std::vector<Resume> resumes_;
};

}  // namespace loaderscope::inline findings
