#pragma once

#include "core/trace/state/state.h"

namespace loaderscope::inline findings {

/// Which of a run's loaders are one loader on several ranks, and what each is for.
class LoaderGroups {
public:
    struct Member {
        event::LoaderCreated declared;
        Moment made;
        LoaderId group{};  ///< The first to be declared of those that the same call made on each rank.
        bool everTrains = false;
        bool drawsRandomNumbers = false;
    };

    /// `state` already includes the event.
    void apply(const Event& event, const State& state);

    /// A blank for one that was never declared.
    const Member& operator[](LoaderId loader) const;
    /// Whether it runs only without gradients, or keeps its order beside a loader that shuffles.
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
    std::string callOf(LoaderId loader) const;

    std::map<LoaderId, Member> members_;
    std::map<std::pair<StackId, std::uint32_t>, std::size_t> madeByRank_;
    std::map<StackId, std::vector<LoaderId>> groupsByCall_;
    bool anyTrains_ = false;
    bool anyShuffles_ = false;
};

}  // namespace loaderscope::inline findings
