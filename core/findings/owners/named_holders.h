#pragma once

#include "core/findings/owners/memory_account.h"

#include <functional>

/// What findings say of the variables that hold memory.
namespace loaderscope::inline findings {

struct NamedHolder {
    /// Adds it to the title, the figures and the sites.
    void blameIn(Finding& finding) const;

    std::string key;      ///< In an account.
    std::string name;     ///< "trainer.history"
    std::string remark;   ///< "list of 40 Tensor"
    std::string example;  ///< The whole name of one thing that it holds.
    Moment set;           ///< Its stack is the line that sets the variable, if that is known.
    NodeId block{};
    std::uint64_t bytes = 0;  ///< On the host, or what it has grown by.
};

/// The narrowest owner of most of the chosen blocks in one census. Absent if no variable reaches those.
std::optional<NamedHolder> holderOfBlocks(const Census& census, const std::function<bool(const HeldBlock&)>& isChosen);
/// Likewise, in the newest census between steps that has such blocks.
std::optional<NamedHolder> holderOfBlocks(const CensusLog& log, const std::function<bool(const HeldBlock&)>& isChosen);
/// The variable that has grown most on the host since the run got under way.
std::optional<NamedHolder> fastestGrowing(const CensusLog& log);
/// The container that workers have copied most of.
std::optional<NamedHolder> mostCopied(const CensusLog& log);

/// "model 2.6 GiB, optimizer.state 5.2 GiB", as figures. With None, of the host.
void addLargestOwners(const MemoryAccount& account, SpaceId gpu, Finding& finding);
/// For a process that the kernel has killed: the last account before that, and when it was taken.
void addLastAccount(const CensusLog& log, const Catalog& catalog, const Moment& now, Finding& finding);

}  // namespace loaderscope::inline findings
