#pragma once

#include "core/sources/record/symbols/stack_table.h"
#include "core/trace/events/log_records.h"

namespace loaderscope::inline sources {

/// The stacks of one process's log, by their slots.
class ProcessStacks {
public:
    ProcessStacks(FrameTable& frames, StackTable& stacks) : frames_(frames), stacks_(stacks) {}

    void note(const logged::ModuleMapped& module);
    void note(const logged::FrameNamed& frame);
    /// Takes a StackStored's words. False if they are malformed.
    bool defineStack(std::string_view words);
    /// Null for slot 0.
    const KnownStack* inSlot(std::uint32_t slot) const;

private:
    struct Mapping {
        std::uint64_t start = 0;
        std::uint64_t fileOffset = 0;
        std::string path;
    };

    const Mapping* mappingOf(std::uint64_t address) const;
    const std::vector<const KnownFrame*>& framesAt(std::uint64_t entry);

    FrameTable& frames_;
    StackTable& stacks_;
    std::map<std::uint64_t, Mapping> mappings_;  ///< By their ends.
    std::unordered_map<std::uint64_t, std::vector<const KnownFrame*>> entries_;
    std::vector<const KnownStack*> slots_;
};

}  // namespace loaderscope::inline sources
