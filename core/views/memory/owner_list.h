#pragma once

#include "core/findings/owners/memory_account.h"

namespace loaderscope::inline views {

class RunIndex;

/// What each owner held at an earlier moment.
struct Baseline {
    static Baseline atCursor(const RunIndex& run);
    /// Once the first step has made the gradients and the optimizer's state. Absent if the run has no census.
    static std::optional<Baseline> atStart(const RunIndex& run);

    std::int64_t growthOf(const AccountOwner& owner) const;

    Moment at;
    std::string when;  ///< "batch 5"
    bool isChosen = false;
    std::unordered_map<std::string, std::pair<std::uint64_t, std::uint64_t>> bytes;  ///< On the host and on GPUs.
};

struct OwnerRow {
    std::string key;
    std::string label;  ///< It goes on from that of the row that it is under.
    std::string name;
    std::string remark;
    MemoryRole role = MemoryRole::Unknown;
    int depth = 0;
    std::uint64_t bytes = 0;
    std::optional<std::int64_t> growthBytes;  ///< Absent where it is too little to mean anything.
    std::string where;                        ///< "main, workers", "GPU 0"
    bool isInferred = false;
};

/// The tree of owners, each followed by those under it. Against a chosen baseline, those that grew most come first.
std::vector<OwnerRow> listOwners(const MemoryAccount& account, const Baseline* baseline);

/// "batch 17", or "2.4 s" before the first.
std::string momentName(const RunIndex& run, const Moment& moment);
/// When the host's figures were taken, and what they leave out, in whole sentences.
std::string noteOnAccount(const RunIndex& run, const MemoryAccount& account);
/// "3.2 GiB of host memory, as the kernel counts it, and 19 GiB on the GPU"
std::string summaryOfAccount(const MemoryAccount& account);

}  // namespace loaderscope::inline views
