#include "core/views/naming.h"

#include "core/findings/wording.h"
#include "core/trace/events/event.h"
#include "core/views/index/run_index.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

class EventSentence {
public:
    explicit EventSentence(const RunIndex& run) : run_(run) {}

    std::string operator()(const std::monostate&) const { return "An event from a newer release"; }
    template <class Kind> std::string operator()(const Kind&) const { return std::string(Kind::declaration.sentence); }
    std::string operator()(const event::ProcessStarted& started) const {
        return started.isForked || started.command.empty() ? "A process is forked" : started.command[0] + " starts";
    }
    std::string operator()(const event::ProcessEnded& ended) const {
        return ended.signal ? "A process dies of " + signalName(*ended.signal) : "A process ends";
    }
    std::string operator()(const event::NoticeGiven& notice) const { return "A notice: " + notice.text; }
    std::string operator()(const event::EvidenceMissed& gap) const { return "Something is not seen: " + gap.why; }
    std::string operator()(const event::SignalReceived& received) const {
        return "A thread gets " + signalName(received.signal);
    }
    std::string operator()(const event::FileCallFailed& call) const { return call.call + " fails on " + call.path; }
    std::string operator()(const event::ProcessRead& read) const {
        return fmt::format("A process has {} of its own and {}", formatBytes(read.anonymousBytes),
                           formatCount(read.descriptors, "descriptor"));
    }
    std::string operator()(const event::SpanSummarised& span) const {
        const std::string batches = span.batches == 0 ? "" : " with " + formatCount(span.batches, "batch", "batches");
        return fmt::format("{}{} are left out here", formatCount(span.events, "event"), batches);
    }
    std::string operator()(const event::BlockRecalled& recalled) const {
        return node(recalled.allocation.block) + " was freed earlier";
    }
    std::string operator()(const event::SourceFileKept& kept) const { return "The text of " + kept.path + " is kept"; }
    std::string operator()(const event::SourceFileSeen& seen) const { return "A stack names " + seen.path; }
    std::string operator()(const event::SourceLineKept& kept) const {
        return fmt::format("Line {} of {} is kept", kept.line, kept.path);
    }
    std::string operator()(const event::EventsLost& lost) const { return "Events are lost: " + lost.reason; }
    std::string operator()(const event::CounterRead& read) const {
        return read.name + " is " + formatCount(read.value);
    }
    std::string operator()(const event::RunFailed& failed) const { return "The run fails: " + failed.message; }

    std::string operator()(const event::SpaceDeclared& space) const { return space.name + " memory comes into use"; }
    std::string operator()(const event::SegmentMapped& mapped) const {
        return fmt::format("{} reserves a segment of {}", space(mapped.space), formatBytes(mapped.bytes));
    }
    std::string operator()(const event::SegmentResized& resized) const {
        return "An expandable segment now spans " + formatBytes(resized.bytes);
    }
    std::string operator()(const event::CacheReleased& released) const {
        if (released.forRequestBytes == 0) return "The program empties the cache of " + space(released.space);
        return fmt::format("{} empties its cache to find room for {}", space(released.space),
                           formatBytes(released.forRequestBytes));
    }
    std::string operator()(const event::FreeDeferred& deferred) const {
        return node(deferred.block) + " is let go, but another stream still uses it";
    }
    std::string operator()(const event::Transferred& copy) const {
        return fmt::format("{} of {} memory are copied to {}", formatBytes(copy.bytes),
                           copy.pinned ? "pinned" : "pageable", space(copy.space));
    }
    std::string operator()(const event::BlockAssigned& assigned) const {
        return node(assigned.block) + " holds a part of " + batch(assigned.batch);
    }
    std::string operator()(const event::Allocated& block) const {
        return fmt::format("{} {} {}", space(block.space), block.preexisting ? "already holds" : "allocates",
                           node(block.block));
    }
    std::string operator()(const event::Freed& freed) const {
        return freed.by == NodeId::None ? node(freed.block) + " is freed"
                                        : node(freed.by) + " frees " + node(freed.block);
    }
    std::string operator()(const event::AccessRefused& access) const {
        return fmt::format("A stale or overlong {} of {} is caught", access.isWrite ? "write" : "read",
                           node(access.block));
    }
    std::string operator()(const event::Copied& copy) const {
        return formatBytes(copy.bytes) + " are copied to " + node(copy.to);
    }
    std::string operator()(const event::OutOfMemory& failed) const {
        return fmt::format("{} has no room for {}", space(failed.space), formatBytes(failed.requestedBytes));
    }

    std::string operator()(const event::ObjectCreated& object) const {
        if (object.origin == Origin::New) return objectName(object) + (object.isFound ? " is seen" : " is created");
        return fmt::format("{} is {} to {}", node(object.source), object.origin == Origin::Copy ? "copied" : "moved",
                           objectName(object));
    }
    std::string operator()(const event::ObjectDestroyed& destroyed) const {
        const std::optional<NodeRecord> record = run_.node(destroyed.object);
        const Event creation = record ? run_.eventAt(record->created) : Event();
        const auto* object = creation.as<event::ObjectCreated>();
        return node(destroyed.object) + (object && object->isFound ? " is no longer followed" : " is destroyed");
    }
    std::string operator()(const event::Linked& link) const {
        return fmt::format("{} now {} {}", node(link.holder), verbFor(link.relation), node(link.target));
    }
    std::string operator()(const event::Unlinked& link) const {
        return node(link.holder) + " lets go of " + node(link.target);
    }
    std::string operator()(const event::HandleCreated& handle) const {
        return fmt::format("{} handle {:#x} is acquired", handle.type, handle.value);
    }
    std::string operator()(const event::HandleDisposed& handle) const {
        return fmt::format("{} handle {:#x} is disposed", handle.type, handle.value);
    }
    std::string operator()(const event::TensorDescribed& tensor) const {
        if (tensor.object == NodeId::None)
            return fmt::format("Field {} of {} is {}", tensor.field, batch(tensor.batch), tensorName(tensor));
        return node(tensor.object) + " is now " + tensorName(tensor);
    }

    std::string operator()(const event::EpochBegan& began) const { return fmt::format("Epoch {} begins", began.epoch); }
    std::string operator()(const event::EpochEnded& ended) const { return fmt::format("Epoch {} ends", ended.epoch); }
    std::string operator()(const event::BatchBegan& began) const {
        return worker(began.worker) + " begins " + batch(began.batch);
    }
    std::string operator()(const event::SampleRead& read) const {
        return fmt::format("Sample {} takes slot {} of {}", read.sample, read.slot, batch(read.batch));
    }
    std::string operator()(const event::SampleFailed& failed) const {
        return fmt::format("Sample {} fails: {}", failed.sample, failed.message);
    }
    std::string operator()(const event::StageBegan& stage) const {
        return worker(stage.worker) + " starts " + work(stage);
    }
    std::string operator()(const event::StageEnded& stage) const {
        return worker(stage.worker) + " finishes " + work(stage);
    }
    std::string operator()(const event::BatchReady& ready) const { return "The queue gains " + batch(ready.batch); }
    std::string operator()(const event::StageLocated& located) const {
        return "The code of " + located.stage + " is noted";
    }
    std::string operator()(const event::ContentsKept& kept) const {
        return "The values of " + batch(kept.batch) + " are kept";
    }
    std::string operator()(const event::ContainerSeen& seen) const {
        return "The dataset's largest container is " + seen.path;
    }
    std::string operator()(const event::NonFiniteSeen& seen) const {
        const bool hasSample = seen.sample != UINT64_MAX;
        return fmt::format("{} holds {} in {}", hasSample ? fmt::format("Sample {}", seen.sample) : "A batch",
                           seen.isNan ? "NaN" : "infinity", seen.field);
    }
    std::string operator()(const event::BatchDelivered& delivered) const {
        return "The training loop gets " + batch(delivered.batch);
    }
    std::string operator()(const event::BatchConsumed& consumed) const {
        return "The step on " + batch(consumed.batch) + " ends";
    }
    std::string operator()(const event::DataMissing& missing) const { return missing.file + ": " + missing.message; }
    std::string operator()(const event::GeneratorSeen& seen) const { return "The state of " + seen.name + " is noted"; }

private:
    std::string node(NodeId id) const { return nodeName(run_, id); }
    std::string space(SpaceId id) const { return spaceName(run_.catalog(), id); }
    std::string batch(BatchId id) const {
        const BatchLife* record = run_.history().batch(id);
        return record ? fmt::format("batch {}", record->start.number) : "a batch";
    }
    static std::string worker(std::optional<std::uint32_t> index) {
        return index ? fmt::format("Worker {}", *index) : "The training loop";
    }
    template <class Stage> std::string work(const Stage& stage) const {
        return fmt::format("{} on {}", stage.stage,
                           stage.sample ? fmt::format("sample {}", *stage.sample) : batch(stage.batch));
    }

    const RunIndex& run_;
};

/// The caller that made a copy, rather than the copy constructors that it ran.
const StackFrame* makerOf(const std::vector<StackFrame>& frames) {
    const auto isConstructor = [](std::string_view function) {
        const std::size_t split = function.rfind("::");
        return split != std::string_view::npos && function.substr(0, split).ends_with(function.substr(split + 2));
    };
    const auto maker = std::ranges::find_if(
        frames, [&](const StackFrame& frame) { return frame.isUser && !isConstructor(frame.function); });
    return maker == frames.end() ? nullptr : &*maker;
}

}  // namespace

std::string keyOf(const Finding& finding) {
    return finding.kind + ' ' + finding.subject;
}

std::string asSentence(std::string clause) {
    if (clause.empty()) return clause;
    if (clause.front() >= 'a' && clause.front() <= 'z') clause.front() = static_cast<char>(clause.front() - 'a' + 'A');
    return clause.ends_with('.') ? clause : clause + '.';
}

std::string spaceName(const Catalog& catalog, SpaceId space) {
    const event::SpaceDeclared* declared = catalog.space(space);
    return declared ? declared->name : "Memory";
}

std::string streamName(std::uint64_t stream) {
    constexpr std::uint64_t lowestPointer = 1 << 16;
    if (stream == 0) return "Default stream";
    return stream < lowestPointer ? fmt::format("Stream {}", stream) : fmt::format("Stream {:#x}", stream);
}

std::string poolName(std::uint64_t privatePool) {
    return fmt::format("private pool ({}, {})", privatePool >> 32U, privatePool & UINT32_MAX);
}

std::string placeName(const StackFrame& frame) {
    if (frame.file.empty()) return {};
    return fmt::format("{}:{}", frame.file.substr(frame.file.find_last_of("/\\") + 1), frame.line);
}

std::string spanName(std::int64_t spanNs, bool hasClock) {
    if (hasClock) return formatDuration(spanNs);
    return formatCount(static_cast<std::uint64_t>(spanNs / clocklessEntryNs), "entry", "entries") + " of the history";
}

std::string siteName(const Catalog& catalog, StackId stack) {
    const StackFrame* frame = catalog.site(stack);
    return frame ? frame->function + "  " + placeName(*frame) : "Unknown site";
}

std::string objectName(const event::ObjectCreated& object) {
    return object.name.empty() ? fmt::format("{} #{}", object.type, fmt::underlying(object.object)) : object.name;
}

const event::Allocated* allocationIn(const Event& creation) {
    const auto* recalled = creation.as<event::BlockRecalled>();
    return recalled ? &recalled->allocation : creation.as<event::Allocated>();
}

std::string nodeName(const RunIndex& run, NodeId node) {
    if (const std::optional<NodeRecord> record = run.node(node)) {
        const Event creation = run.eventAt(record->created);
        if (const auto* object = creation.as<event::ObjectCreated>()) return objectName(*object);
        if (const event::Allocated* block = allocationIn(creation)) {
            return fmt::format("{} buffer #{}", formatBytes(block->bytes), fmt::underlying(node));
        }
    }
    return "something older than the trace";
}

std::string originOf(const Catalog& catalog, const event::ObjectCreated& object, StackId stack) {
    if (object.origin == Origin::New) return {};
    std::string origin =
        fmt::format("{} #{}", object.origin == Origin::Copy ? "copy of" : "moved from", fmt::underlying(object.source));
    if (const StackFrame* maker = makerOf(catalog.frames(stack))) {
        const std::size_t scope = maker->function.rfind("::");
        origin += fmt::format(" by {}()", maker->function.substr(scope == std::string::npos ? 0 : scope + 2));
    }
    return origin;
}

std::string tensorName(const event::TensorDescribed& tensor) {
    if (tensor.collation == Collation::List) {
        return fmt::format("{}, list of {}", nameOf(tensor.dtype), formatCount(tensor.samples.size()));
    }
    return fmt::format("{} {}", nameOf(tensor.dtype), formatShape(tensor.shape));
}

std::string_view verbFor(Relation relation) {
    switch (relation) {
    case Relation::Owns: return "owns";
    case Relation::Shares: return "shares";
    case Relation::Borrows: return "borrows";
    case Relation::Aliases: return "aliases";
    }
    return "holds";
}

std::string describeEvent(const RunIndex& run, const Event& event) {
    return std::visit(EventSentence(run), event.body);
}

}  // namespace loaderscope::inline views
