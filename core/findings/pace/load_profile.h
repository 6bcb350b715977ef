#pragma once

#include "core/findings/evidence/deliveries.h"

#include <array>

namespace loaderscope::inline findings {

/// Elapsed time, by what the thread was doing.
struct ElapsedTime {
    static constexpr std::size_t activities = static_cast<std::size_t>(ThreadActivity::WaitingForCore) + 1;

    double totalNs() const;
    double ns(ThreadActivity activity) const { return byActivity.at(static_cast<std::size_t>(activity)); }
    /// In which the thread ran, or could have.
    double runnableNs() const { return ns(ThreadActivity::Running) + ns(ThreadActivity::WaitingForCore); }
    ThreadActivity mainActivity() const;
    /// "71% computing, 29% waiting for I/O"
    std::string split() const;
    ElapsedTime& operator+=(const ElapsedTime& other);

    std::array<double, activities> byActivity{};
    std::uint64_t samples = 0;
};

/// "computing", "waiting for a core"
std::string_view nameOf(ThreadActivity activity);

/// The innermost line of the user's code, or where a stack has none, its innermost line.
struct HotLine {
    const StackFrame* frame = nullptr;
    StackId stack{};  ///< The one through it that took longest.
    ElapsedTime time;
    double share = 0;
};

/// Sampled stacks, added up.
class LoadProfile {
public:
    using Key = std::pair<std::string, StackId>;  ///< A stage and a stack in it.

    /// With `sample`, only what was spent on that one.
    void add(const BatchRecord& batch, std::optional<std::uint64_t> sample = std::nullopt);
    void add(const LoadProfile& other);

    /// On a busy machine the sampler mostly gets a core when the loader has just gone to sleep. So the stacks that
    /// were running are scaled up to the share of the time in which the kernel says that the loader ran, or could have.
    std::map<Key, ElapsedTime> stacks() const;
    /// These two are of one stage or, with none, of all.
    ElapsedTime total(std::string_view stage = {}) const;
    /// The slowest first. They are good for as long as the catalog is.
    std::vector<HotLine> hotLines(const Catalog& catalog, std::string_view stage = {}) const;
    /// A virtual machine's kernel counts the time that its host takes away as none of a thread's, just like sleep. A
    /// sample tells the two apart, since such a thread is still running. What chance could explain is left out.
    double stolenShareOfSleep() const;

private:
    ElapsedTime asSampled() const;

    std::map<Key, ElapsedTime> stacks_;  ///< As sampled.
    std::uint64_t runningSamples_ = 0;
    std::uint64_t sleepingSamples_ = 0;
    double squaredRunningWeights_ = 0;
    double runnableNs_ = 0;  ///< These two are by the kernel, for whole batches without the hook's work.
    double asleepNs_ = 0;
};

/// Adds the few slowest lines to the message, the figures and, in front, the sites. Too few samples add nothing.
void blameLines(const LoadProfile& profile, const Catalog& catalog, Finding& finding);

}  // namespace loaderscope::inline findings
