#include "core/sources/record/symbols/process_stacks.h"

#include "core/base/bytes.h"

namespace loaderscope::inline sources {

void ProcessStacks::note(const logged::FrameNamed& frame) {
    entries_[frame.token] = std::vector{frames_.pythonFrame(frame.file, frame.line, frame.function)};
}

void ProcessStacks::note(const logged::ModuleMapped& module) {
    Mapping mapping{module.start, module.fileOffset, module.path};
    const std::uint64_t end = module.end;
    for (auto old = mappings_.upper_bound(mapping.start); old != mappings_.end() && old->second.start < end;) {
        // Another library has taken the place of one that was unloaded.
        if (old->second.path != mapping.path) {
            std::erase_if(entries_, [&](const auto& entry) {
                return entry.first >= old->second.start && entry.first <= old->first;
            });
        }
        old = mappings_.erase(old);
    }
    mappings_.emplace(end, std::move(mapping));
}

bool ProcessStacks::defineStack(std::string_view words) {
    constexpr std::size_t wordBytes = sizeof(std::uint64_t);
    if (words.empty() || words.size() % wordBytes != 0) return false;
    const auto wordAt = [&](std::size_t offset) {
        return loadUnaligned<std::uint64_t>(asBytes(words).data() + offset);
    };
    if (wordAt(0) > LS_LOG_STACK_SLOTS) return false;
    std::vector<const KnownFrame*> frames;
    for (std::size_t offset = wordBytes; offset < words.size(); offset += wordBytes) {
        const std::vector<const KnownFrame*>& calls = framesAt(wordAt(offset));
        frames.insert(frames.end(), calls.begin(), calls.end());
    }
    slots_.resize(LS_LOG_STACK_SLOTS + 1);
    slots_[wordAt(0)] = stacks_.intern(frames);
    return true;
}

const ProcessStacks::Mapping* ProcessStacks::mappingOf(std::uint64_t address) const {
    const auto found = mappings_.upper_bound(address);
    return found != mappings_.end() && found->second.start <= address && !found->second.path.empty() ? &found->second
                                                                                                     : nullptr;
}

const std::vector<const KnownFrame*>& ProcessStacks::framesAt(std::uint64_t entry) {
    const auto [known, isNew] = entries_.try_emplace(entry);
    // The return address itself may already belong to the next line.
    const std::uint64_t call = entry - 1;
    if (const Mapping* mapping = isNew ? mappingOf(call) : nullptr)
        known->second = frames_.nativeFrames(mapping->path, call - mapping->start + mapping->fileOffset);
    return known->second;
}

const KnownStack* ProcessStacks::inSlot(std::uint32_t slot) const {
    return slot == 0 || slot >= slots_.size() ? nullptr : slots_[slot];
}

}  // namespace loaderscope::inline sources
