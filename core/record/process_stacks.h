#pragma once

#include "core/record/process_log.h"
#include "core/record/stack_table.h"

namespace loaderscope {

/// The stacks of one process's log, by their slots.
class ProcessStacks {
public:
    ProcessStacks(FrameTable& frames, StackTable& stacks) : frames_(frames), stacks_(stacks) {}

    /// Takes in a module, frame or stack. False if it is malformed.
    bool define(const LogRecord& record);
    /// Null for slot 0.
    const KnownStack* inSlot(std::uint32_t slot) const;

private:
    struct Mapping {
        std::uint64_t start = 0;
        std::uint64_t fileOffset = 0;
        std::string path;
    };

    bool defineStack(std::string_view words);
    const std::vector<const KnownFrame*>& framesAt(std::uint64_t entry);

    FrameTable& frames_;
    StackTable& stacks_;
    std::map<std::uint64_t, Mapping> mappings_;  ///< By their ends.
    std::unordered_map<std::uint64_t, std::vector<const KnownFrame*>> entries_;
    std::unordered_map<std::uint32_t, const KnownStack*> slots_;
};

}  // namespace loaderscope
