#pragma once

#include "core/trace/events/census_events.h"
#include "core/trace/events/dataset_events.h"
#include "core/trace/events/input_events.h"
#include "core/trace/events/loader_events.h"
#include "core/trace/events/memory_events.h"
#include "core/trace/events/model_events.h"
#include "core/trace/events/object_events.h"
#include "core/trace/events/process_events.h"
#include "core/trace/events/profile_events.h"
#include "core/trace/events/run_events.h"
#include "core/trace/events/summary_events.h"

#include <variant>

// clang-format off
/// Every kind of event. A new one is a struct and an entry here, from which its C and Python writers are generated.
#define LOADERSCOPE_EACH_EVENT(X) \
    X(SourceDeclared) X(ClockAnchored) X(ProcessStarted) X(ProcessEnded) X(StackDefined) X(SourceFileKept) \
    X(PauseBegan) X(PauseEnded) X(EventsLost) X(CounterRead) X(RunFailed) X(SpaceDeclared) X(SegmentMapped) \
    X(SegmentUnmapped) X(Allocated) X(Freed) X(AccessRefused) \
    X(SegmentResized) X(CacheReleased) X(FreeDeferred) X(Transferred) X(BlockAssigned) \
    X(Copied) X(OutOfMemory) X(ObjectCreated) \
    X(ObjectDestroyed) X(Linked) X(Unlinked) X(TensorDescribed) X(LoaderCreated) X(EpochBegan) X(EpochEnded) \
    X(BatchBegan) X(SampleRead) X(SampleFailed) X(StageBegan) X(StageEnded) X(BatchReady) X(WaitBegan) \
    X(BatchDelivered) X(BatchConsumed) X(DataMissing) X(GeneratorSeen) \
    X(WaitEnded) X(NonFiniteSeen) X(StageLocated) X(ContentsKept) X(ContainerSeen) \
    X(HandleCreated) X(HandleDisposed) \
    X(NoticeGiven) X(StopRequested) X(SignalReceived) X(ThreadProbed) X(FileCallFailed) X(ThreadStarted) \
    X(ProcessRead) X(MachineRead) X(SpanSummarised) X(VerdictKept) X(BlockRecalled) X(EvidenceMissed) \
    X(SourceFileSeen) X(SourceLineKept) X(StepFailed) \
    X(BatchUsed) X(LossSeen) X(StepTaken) X(CheckpointSaved) X(TrainingResumed) \
    X(BatchHashed) X(ClassesCounted) X(DatasetChanged) X(CacheFilled) X(SampleDrifted) X(SampleOverwritten) \
    X(DatasetPickled) X(FileOffsetMoved) X(SampleFileMissed) \
    X(PictureProbed) X(TargetChecked) X(MaskChecked) X(ClipRead) X(TokensCounted) X(IndexRefused) \
    X(CensusTaken) X(StackSampled) X(GarbageCollected) X(BatchPinned)
// clang-format on

namespace loaderscope::inline trace {

/// When, where and from which code. Zero means unknown.
struct Stamp {
    std::int64_t timeNs = 0;
    std::uint32_t process = 0;
    std::uint32_t thread = 0;
    StackId stack{};
};

struct Event {
#define LOADERSCOPE_ALTERNATIVE(Name) , event::Name
    /// The monostate is a kind from a newer release. It keeps its place in the sequence and means nothing.
    using Body = std::variant<std::monostate LOADERSCOPE_EACH_EVENT(LOADERSCOPE_ALTERNATIVE)>;
#undef LOADERSCOPE_ALTERNATIVE

    // Defined out of line, since a variant this wide is slow to compile in every file that touches one.
    Event();
    template <class Kind> Event(Stamp when, Kind what);
    Event(const Event& other);
    Event(Event&& other) noexcept;
    Event& operator=(const Event& other);
    Event& operator=(Event&& other) noexcept;
    ~Event();

    template <class Kind> const Kind* as() const { return std::get_if<Kind>(&body); }
    const EventDeclaration& declaration() const;

    Stamp stamp;
    Body body;
};

}  // namespace loaderscope::inline trace
