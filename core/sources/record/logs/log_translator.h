#pragma once

#include "core/sources/record/gpu/backward_callers.h"
#include "core/sources/record/gpu/gpu_translator.h"
#include "core/sources/record/logs/handle_tracker.h"
#include "core/sources/record/logs/heap_tracker.h"
#include "core/sources/record/logs/process_log.h"
#include "core/sources/record/logs/sample_files.h"
#include "core/sources/record/symbols/process_stacks.h"

namespace loaderscope::inline sources {

/// Turns the records of one log into events of the trace.
class LogTranslator {
public:
    LogTranslator(RecordingContext& context, GpuSpaces& gpuSpaces)
        : context_(context), stacks_(context.frames, context.stacks), backward_(context.stacks), heap_(context),
          gpus_(context, gpuSpaces, heap_) {}

    /// False if the record is malformed.
    bool translate(const LogRecord& record);
    /// The process has ended, or gone on to run another program.
    void close(const Stamp& stamp);
    LiveBlocks liveBlocks() const;
    /// The stack that opened this descriptor, if it was seen to open a file of that name.
    const KnownStack* openerOf(int descriptor, const std::filesystem::path& target) const;

private:
    struct Failure {
        event::FileCallFailed call;
        CallContext where;
    };

    /// Hands a record that exists only in logs to the part that has a use for it.
    template <class Kind> bool take(const LogRecord& record, const CallContext& now);
    void resolve(NodeId& block, std::uint64_t& offsetBytes) const;
    void passOn(Event event, CallContext where);
    void noteFailure(const event::FileCallFailed& call, const CallContext& where);
    void recallFailure(const Stamp& now);

    RecordingContext& context_;
    ProcessStacks stacks_;
    BackwardCallers backward_;
    HeapTracker heap_;
    GpuTranslator gpus_;
    HandleTracker handles_;
    std::unordered_map<int, std::pair<std::string, const KnownStack*>> openers_;
    std::map<std::uint32_t, Failure> failures_;  ///< Each thread's last.
    std::uint32_t exhaustions_ = 0;
    SampleFiles sampleFiles_;
};

}  // namespace loaderscope::inline sources
