#include "core/findings/evidence/incidents.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// A block is released by another family of calls than allocated it, or from its middle. Releases from one line make
/// one finding, which shows the first of them.
class MismatchedFreeRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const auto* freed = event.as<event::Freed>();
        if (!freed || freed->family == AllocatorFamily::Unknown) return;
        const BlockState* block = run.state.block(freed->block);
        if (!block || block->releases.size() > 1) return;
        const AllocatorFamily held = block->allocation.family;
        const bool differs =
            held != AllocatorFamily::Unknown && namesOf(held).release != namesOf(freed->family).release;
        if (freed->offsetBytes == 0 && (!differs || !isUsersDoing(*block, run))) return;
        incidents_.note(run, [&] { return describe(*freed, *block, differs, run); });
    }

    Judgement judge(const RunSoFar&) const override { return incidents_.judge("Such releases"); }

private:
    struct FamilyNames {
        std::string_view allocation;
        std::string_view release;
    };

    static FamilyNames namesOf(AllocatorFamily family) {
        switch (family) {
        case AllocatorFamily::New: return {"new", "delete"};
        case AllocatorFamily::NewArray: return {"new[]", "delete[]"};
        case AllocatorFamily::AlignedNew: return {"aligned new", "aligned delete"};
        case AllocatorFamily::Mapping: return {"mmap", "munmap"};
        case AllocatorFamily::Tensor: return {"PyTorch's allocator", "free"};
        default: return {"malloc", "free"};
        }
    }

    /// A library with its own copy of the C++ runtime seems to mix malloc and delete, and is right to.
    static bool isUsersDoing(const BlockState& block, const RunSoFar& run) {
        const std::vector<StackFrame>& release = run.catalog.frames(run.state.now.stack);
        const std::vector<StackFrame>& allocation = run.catalog.frames(block.allocated.stack);
        const auto startsIn = [](const std::vector<StackFrame>& frames, std::string_view name) {
            return !frames.empty() && frames.front().function.starts_with(name);
        };
        if (startsIn(allocation, "operator new") || startsIn(release, "operator delete")) return false;
        const bool bySmartPointer =
            startsIn(release, "std::default_delete") || startsIn(release, "std::_Sp_counted_ptr");
        return (!allocation.empty() && allocation.front().isUser) ||
               (!release.empty() &&
                (release.front().isUser || (bySmartPointer && run.catalog.site(run.state.now.stack)->isUser)));
    }

    static Finding describe(const event::Freed& freed, const BlockState& block, bool differs, const RunSoFar& run) {
        const FamilyNames held = namesOf(block.allocation.family);
        const std::string_view release = namesOf(freed.family).release;
        Finding finding{
            .severity = freed.offsetBytes > 0 ? Severity::Error : Severity::Warning,
            .title = differs ? fmt::format("Memory from {} is released with {}", held.allocation, release)
                             : "A buffer is released from its middle",
            .message =
                fmt::format("{} comes from {}{}, and is given to {}{}", capitalised(describeBuffer(block.allocation)),
                            held.allocation, inFunction(run.catalog, block.allocated.stack), release,
                            inFunction(run.catalog, run.state.now.stack)),
            .fix = differs
                       ? fmt::format("release it with {}, or let a std::vector or std::unique_ptr own it", held.release)
                       : "keep the pointer that the allocation returned, and release that",
            .sites = {{"Released", run.state.now}, {"Allocated", block.allocated}},
            .at = run.state.now,
            .node = freed.block};
        finding.message += freed.offsetBytes > 0
                               ? fmt::format(" by a pointer {} into it.", formatCount(freed.offsetBytes, "byte"))
                               : ". That is undefined, though it may pass until the type or the allocator changes.";
        if (block.allocation.sample) finding.samples = {*block.allocation.sample};
        return finding;
    }

    Incidents incidents_;
};

}  // namespace

extern const FindingKind mismatchedFreeKind{
    .name = "mismatched-free", .makeRule = makeRule<MismatchedFreeRule>, .needs = Evidence::FreeFamilies};

}  // namespace loaderscope::inline findings
