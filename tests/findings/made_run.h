#pragma once

#include "core/base/units.h"
#include "core/findings/rule_set.h"
#include "core/trace/events/event.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

inline constexpr std::int64_t millisecondNs = 1'000'000;

struct MadeSample {
    std::uint64_t index = 0;
    std::int64_t length = 8;  ///< In bytes.
    std::int64_t durationNs = millisecondNs;
};

struct MadeBatch {
    std::vector<MadeSample> samples;
    std::int64_t paddedTo = 0;  ///< By default the longest sample's length.
    std::uint32_t worker = 0;
    std::int64_t waitNs = 0;
    event::BatchReady times;  ///< Its `batch` is filled in.
};

/// Feeds made-up events to the rules, on a clock that moves only when told to.
class MadeRun {
public:
    static constexpr SpaceId host{1};
    static constexpr SpaceId gpu{2};
    static constexpr LoaderId loader{3};
    static constexpr std::uint64_t gpuBytes = GiB;
    static constexpr Evidence everything = Evidence::Allocations | Evidence::GpuMemory | Evidence::Ownership |
                                           Evidence::Batches | Evidence::Samples | Evidence::Timing |
                                           Evidence::Layouts | Evidence::CheckedMemory | Evidence::FreeFamilies |
                                           Evidence::Aliases | Evidence::Signals | Evidence::Processes;

    explicit MadeRun(event::LoaderCreated declared = {}, Evidence evidence = everything);

    template <class Kind> void add(Kind what, StackId stack = {}) {
        rules.apply(events.emplace_back(Stamp{.timeNs = nowNs, .process = process, .stack = stack}, std::move(what)));
    }
    /// A new stack at that line of train.cpp, in `function`, called from main.
    StackId at(std::uint32_t line, const std::string& function = "work");
    NodeId allocate(std::uint64_t bytes, StackId stack = {}, SpaceId space = host, BatchId batch = {});
    NodeId create(const std::string& type, NodeId copyOf = {}, StackId stack = {});

    /// Batches come from it from now on.
    LoaderId addLoader(event::LoaderCreated declared);

    struct Loaded {
        BatchId batch;
        NodeId storage;
    };
    /// With one field, "tokens".
    Loaded load(const MadeBatch& made);
    /// The loop waits for it, then takes a step of 10 ms. Its storage stays.
    void consume(const Loaded& loaded, std::int64_t waitNs = 0);
    /// Loads, consumes and frees it.
    void step(const MadeBatch& made = {{{}}});

    /// "error double-free, note straggler"
    std::string kinds() const;
    /// Throws if there is none, or several.
    Finding onlyFinding() const;
    /// Empty if it was.
    std::string whyNotMeasured(std::string_view kind) const;
    /// Its reasons with their shares, a line for each. Empty if it was measured in whole, or not at all.
    std::string whyPartlyMeasured(std::string_view kind) const;
    /// "Freed 4, Allocated 2": the role and line of each site that has one.
    std::string linesOf(const Finding& finding) const;

    RuleSet rules;
    std::vector<Event> events;
    std::int64_t nowNs = 1;
    LoaderId inUse = loader;
    std::uint32_t epoch = 0;
    std::uint32_t process = 0;

private:
    std::uint64_t lastId_ = 10;
    std::uint64_t batches_ = 0;
};

/// Samples `first` to `first + count - 1`.
MadeBatch batchFrom(std::uint64_t first, std::uint64_t count);

}  // namespace loaderscope::test
