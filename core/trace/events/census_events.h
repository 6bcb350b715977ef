#pragma once

#include "core/trace/events/declaration.h"

/// The event that says who holds a recorded program's memory.
namespace loaderscope::inline trace {

/// What memory is for. The numbers are stored in traces.
enum class MemoryRole : std::uint8_t {
    Dataset,
    Batches,
    Parameters,
    Gradients,
    Optimizer,
    Activations,
    Variables,  ///< Anything else that a name reaches.
    Libraries,  ///< Their code, and what importing them made.
    Files,      ///< Mapped data.
    Allocator,  ///< Free, but kept.
    Unknown,
};

enum class CensusOccasion : std::uint8_t {
    Delivery,
    WithinStep,  ///< Before a backward pass, or after an update. Much of what it counts does not outlast that step.
    Pause,
    OutOfMemory,
    FromOutside,  ///< By the recorder alone, which cannot search the program's variables.
};

/// Its bytes are proportional set size, without those of its children.
struct MemoryOwner {
    std::uint32_t parent = 0;  ///< Counted from 1 among the owners before it; 0 if it has none. It has the same role.
    MemoryRole role = MemoryRole::Unknown;
    std::string name;    ///< "train_set.annotations"
    std::string remark;  ///< "list of 4,100,000 dict"
    StackId stack{};     ///< Where it is set, or else allocated.
    bool isInferred = false;
    bool isCopy = false;  ///< Pages that forked workers no longer share with their parent.
    std::uint64_t mainBytes = 0;
    std::uint64_t workerBytes = 0;
    std::uint64_t helperBytes = 0;  ///< In other processes that the program has started.
    std::uint64_t sharedBytes = 0;  ///< Shared or pinned, in any of the processes.
    std::uint64_t gpuBytes = 0;     ///< Requested for its blocks there. bytes() leaves them out.
    LOADERSCOPE_FIELDS(parent, role, name, remark, stack, isInferred, isCopy, mainBytes, workerBytes, helperBytes,
                       sharedBytes, gpuBytes)

    std::uint64_t bytes() const { return mainBytes + workerBytes + helperBytes + sharedBytes; }
};

/// On the host or a GPU.
struct HeldBlock {
    NodeId block{};
    std::uint32_t owner = 0;  ///< Counted from 1.
    StackId stack{};          ///< That allocated it.
    LOADERSCOPE_FIELDS(block, owner, stack)
};

namespace event {

/// Accounts for the memory of the stamp's process and of those under it that take no batches. It replaces that
/// process's census before, and has no owners once the process has ended.
struct CensusTaken {
    static constexpr EventDeclaration declaration{
        .number = 170, .retention = Retention::Overview, .sentence = "Memory's owners are counted"};
    CensusOccasion occasion = CensusOccasion::Delivery;
    std::vector<MemoryOwner> owners;
    std::vector<HeldBlock> blocks;  ///< Oldest first. What importing has made is left out.
    std::optional<std::uint32_t> rank;
    std::uint32_t workers = 0;
    std::uint32_t helpers = 0;
    std::uint32_t unreadProcesses = 0;  ///< They had ended by the time that the recorder came to them.
    std::optional<std::uint64_t> limitBytes;
    std::uint64_t durationNs = 0;  ///< For which the program was held up.
    bool isCutShort = false;       ///< The search of its variables ran out of time.
    LOADERSCOPE_FIELDS(occasion, owners, blocks, rank, workers, helpers, unreadProcesses, limitBytes, durationNs,
                       isCutShort)
};

}  // namespace event
}  // namespace loaderscope::inline trace
