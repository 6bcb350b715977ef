#include "core/sources/record/symbols/process_stacks.h"

#include "core/base/bytes.h"
#include "core/trace/events/frame_marks.h"

namespace loaderscope::inline sources {

void ProcessStacks::note(const logged::FrameNamed& frame) {
    entries_[frame.token] = std::vector{frames_.pythonFrame(frame.file, frame.line, frame.function)};
}

void ProcessStacks::note(const logged::ModuleMapped& module) {
    Mapping mapping{module.start, module.fileOffset, module.path,
                    !module.path.empty() && frames_.isUsersModule(module.path)};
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
    std::vector<std::uint64_t> entries;
    entries.reserve(words.size() / wordBytes);
    for (std::size_t offset = wordBytes; offset < words.size(); offset += wordBytes) entries.push_back(wordAt(offset));
    const std::size_t leftOut = entriesInsideImport(entries);
    Slot& slot = slots_[static_cast<std::uint32_t>(wordAt(0))] = {stackOf(std::span(entries).subspan(leftOut))};
    if (leftOut > 0) slot.whole = std::move(entries);
    return true;
}

const ProcessStacks::Mapping* ProcessStacks::mappingOf(std::uint64_t address) const {
    const auto found = mappings_.upper_bound(address);
    return found != mappings_.end() && found->second.start <= address && !found->second.path.empty() ? &found->second
                                                                                                     : nullptr;
}

std::size_t ProcessStacks::entriesInsideImport(std::span<const std::uint64_t> entries) const {
    std::size_t inside = 0;
    std::size_t lastPythonLine = 0;
    for (std::size_t at = 0; at < entries.size(); ++at) {
        const auto known = entries_.find(entries[at]);
        const KnownFrame* frame = known == entries_.end() || known->second.empty() ? nullptr : known->second.front();
        if (!frame || !frame->module.empty()) {
            if (const Mapping* mapping = mappingOf(entries[at] - 1); mapping && mapping->isUser) break;
        } else if (frame->shown.isUser) {
            break;
        } else if (frame->shown.function == frame_mark::importing) {
            inside = lastPythonLine;
        } else if (!frame->isPlumbing) {
            lastPythonLine = at;
        }
    }
    return inside;
}

const KnownStack* ProcessStacks::stackOf(std::span<const std::uint64_t> entries) {
    std::vector<const KnownFrame*> frames;
    for (const std::uint64_t entry : entries) {
        const std::vector<const KnownFrame*>& calls = framesAt(entry);
        frames.insert(frames.end(), calls.begin(), calls.end());
    }
    return stacks_.intern(frames);
}

const std::vector<const KnownFrame*>& ProcessStacks::framesAt(std::uint64_t entry) {
    const auto [known, isNew] = entries_.try_emplace(entry);
    // The return address itself may already belong to the next line.
    const std::uint64_t call = entry - 1;
    if (const Mapping* mapping = isNew ? mappingOf(call) : nullptr)
        known->second = frames_.nativeFrames(mapping->path, call - mapping->start + mapping->fileOffset);
    return known->second;
}

const KnownStack* ProcessStacks::inSlot(std::uint32_t slot) {
    const auto found = slots_.find(slot);
    if (slot == 0 || found == slots_.end()) return nullptr;
    return found->second.whole.empty() ? found->second.brief : stackOf(found->second.whole);
}

const KnownStack* ProcessStacks::briefInSlot(std::uint32_t slot) const {
    const auto found = slots_.find(slot);
    return slot == 0 || found == slots_.end() ? nullptr : found->second.brief;
}

}  // namespace loaderscope::inline sources
