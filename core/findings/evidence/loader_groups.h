#pragma once

#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

namespace loaderscope::inline findings {

/// Which of a run's loaders are one loader on several ranks, and what each is for.
class LoaderGroups {
public:
    struct Member {
        event::LoaderCreated declared;
        Moment made;
        LoaderId group{};         ///< The first to be declared of those that the same call made on each rank.
        bool everTrains = false;  ///< It has begun an epoch with gradients on.
        bool drawsRandomNumbers = false;
        std::uint64_t epochs = 0;
        std::uint64_t usedBatches = 0;  ///< That the model was seen to be called with.
        std::uint64_t trainedBatches = 0;
        /// Where a library has made the loader, the user's own code in its stages.
        std::vector<FindingSite> ownCode;
        bool isMadeByLibrary = false;
    };

    /// `state` and `catalog` already include the event.
    void apply(const Event& event, const State& state, const Catalog& catalog);

    /// A blank for one that was never declared.
    const Member& operator[](LoaderId loader) const;
    /// Whether its batches are seen to be followed by backward passes.
    bool isTrainedOn(LoaderId loader) const;
    /// Whether the model is seen to get its batches without training on them, though it trains on another's.
    bool isScored(LoaderId loader) const;
    /// Where the model is not seen: whether it runs only without gradients, or keeps its order beside one that
    /// shuffles.
    bool evaluates(LoaderId loader) const;
    /// Whether it evaluates, and another one trains.
    bool validates(LoaderId loader) const { return evaluates(loader) && anyTrains_; }
    /// Whether the two are told to read the same data, as the ranks of one tensor-parallel group are.
    bool shareByDesign(LoaderId one, LoaderId other) const;
    /// Whether the finding is about this loader, or another from the same call, or no loader in particular.
    bool mayConcern(const Finding& finding, LoaderId loader) const;

    /// Adds the loader's name and line to the finding, and that to the others. Of findings about loaders from one call,
    /// only the most severe stays.
    void report(LoaderId loader, Finding finding, std::vector<Finding>& findings) const;

private:
    void declare(const event::LoaderCreated& created, const State& state, const Catalog& catalog);
    Member* find(LoaderId loader);
    std::string callOf(LoaderId loader) const;

    std::map<LoaderId, Member> members_;
    std::map<std::pair<StackId, std::uint32_t>, std::size_t> madeByRank_;
    std::map<StackId, std::vector<LoaderId>> groupsByCall_;
    bool anyTrains_ = false;
    bool anyTrainedOn_ = false;
    bool anyShuffles_ = false;
};

}  // namespace loaderscope::inline findings
