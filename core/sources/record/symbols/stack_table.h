#pragma once

#include "core/sources/record/symbols/source_file_policy.h"

namespace loaderscope::inline sources {

/// A distinct stack, and what its frames give away.
struct KnownStack {
    std::vector<const KnownFrame*> frames;  ///< Innermost first.
    const KnownFrame* site = nullptr;       ///< The innermost user frame.
    std::string constructedType;            ///< If `site` is in a constructor, like `destroyedType`.
    std::string destroyedType;
    bool allocatesTensor = false;
    bool wrapsArray = false;  ///< It is in from_numpy, whose tensor keeps its array alive.
    mutable StackId id{};     ///< None until it has been written.
};

/// Writes each distinct stack that an event uses into a trace once.
class StackTable {
public:
    StackTable(SourceFilePolicy& sources, const NewEventOut& out) : sources_(sources), out_(out) {}

    /// Leaves out plumbing, and the middle of long runs of library frames. Null if nothing is left.
    const KnownStack* intern(const std::vector<const KnownFrame*>& frames);
    /// Without the copy constructors at its top, which say nothing of who asked for a copy.
    const KnownStack* askerOfCopy(const KnownStack* stack);
    StackId idOf(const KnownStack* stack) {
        return !stack ? StackId::None : stack->id != StackId::None ? stack->id : write(*stack);
    }

private:
    StackId write(const KnownStack& stack);

    SourceFilePolicy& sources_;
    const NewEventOut& out_;
    std::map<std::vector<const KnownFrame*>, KnownStack> stacks_;
    std::uint32_t written_ = 0;
};

}  // namespace loaderscope::inline sources
