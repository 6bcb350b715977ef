#include "core/sources/record/symbols/stack_table.h"

#include "core/trace/events/event.h"
#include "core/trace/events/frame_marks.h"

#include <algorithm>

namespace loaderscope::inline sources {
namespace {

/// Of a run of library frames: what was done, and what the user called. The dispatchers between would multiply the
/// number of distinct stacks.
constexpr std::size_t innerLibraryFrames = 6;
constexpr std::size_t outerLibraryFrames = 3;

const KnownFrame* omissionMark() {
    static const KnownFrame mark{{.function = frame_mark::omitted}};
    return &mark;
}

std::vector<const KnownFrame*> abridged(const std::vector<const KnownFrame*>& frames) {
    std::vector<const KnownFrame*> kept;
    std::size_t runStart = 0;
    const auto closeRun = [&] {
        if (kept.size() - runStart <= innerLibraryFrames + outerLibraryFrames + 1) return;
        const auto middle = kept.begin() + static_cast<std::ptrdiff_t>(runStart + innerLibraryFrames);
        *middle = omissionMark();
        kept.erase(middle + 1, kept.end() - outerLibraryFrames);
    };
    for (const KnownFrame* frame : frames) {
        if (frame->isPlumbing) continue;
        const bool entersPython = !kept.empty() && frame->module.empty() && !kept.back()->module.empty();
        const bool isTelling = frame->shown.isUser || frame->isAutogradNode;
        if (isTelling || entersPython) {
            closeRun();
            runStart = kept.size() + (isTelling ? 1 : 0);
        }
        kept.push_back(frame);
        // What lies beyond is the C library's start-up.
        if (frame->shown.function == "main" && !frame->module.empty()) break;
    }
    closeRun();
    return kept;
}

void readClues(KnownStack& stack) {
    const auto isIn = [&](std::string_view function) {
        return std::ranges::any_of(stack.frames,
                                   [&](const KnownFrame* frame) { return frame->shown.function == function; });
    };
    stack.allocatesTensor = isIn("c10::alloc_cpu");
    stack.wrapsArray = isIn("torch::utils::tensor_from_numpy");

    const auto site = std::ranges::find_if(stack.frames, [](const KnownFrame* frame) { return frame->shown.isUser; });
    if (site == stack.frames.end()) return;
    stack.site = *site;
    const std::string& function = stack.site->shown.function;
    const std::size_t lastScope = function.rfind("::");
    // GCC gives a member of an unnamed namespace, once inlined, no name but its own.
    if (function.starts_with('~')) stack.destroyedType = function.substr(1);
    if (lastScope == std::string::npos) return;
    const std::string type = function.substr(0, lastScope);
    const std::string member = function.substr(lastScope + 2);
    if (member.starts_with('~')) stack.destroyedType = type;
    if (type == member || type.ends_with("::" + member)) stack.constructedType = type;
}

}  // namespace

const KnownStack* StackTable::intern(const std::vector<const KnownFrame*>& frames) {
    const auto [entry, isNew] = stacks_.try_emplace(abridged(frames));
    if (isNew) {
        entry->second.frames = entry->first;
        readClues(entry->second);
    }
    return entry->first.empty() ? nullptr : &entry->second;
}

const KnownStack* StackTable::askerOfCopy(const KnownStack* stack) {
    if (!stack) return nullptr;
    return intern({std::ranges::find(stack->frames, false, &KnownFrame::isCopyOrMoveConstructor), stack->frames.end()});
}

StackId StackTable::write(const KnownStack& stack) {
    event::StackDefined defined{stack.id = static_cast<StackId>(++written_)};
    for (const KnownFrame* frame : stack.frames) sources_.noteFile(defined.frames.emplace_back(frame->shown).file);
    out_(Event({}, std::move(defined)));
    return stack.id;
}

}  // namespace loaderscope::inline sources
