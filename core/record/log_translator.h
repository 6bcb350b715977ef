#pragma once

#include "core/record/gpu/backward_callers.h"
#include "core/record/gpu/gpu_translator.h"
#include "core/record/handle_ledger.h"
#include "core/record/heap_ledger.h"
#include "core/record/process_log.h"
#include "core/record/process_stacks.h"
#include "core/record/sample_files.h"

namespace loaderscope {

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
    /// The stack that opened this descriptor, if it was seen to open a file of that name.
    const KnownStack* openerOf(int descriptor, const std::filesystem::path& target) const;

private:
    struct Failure {
        event::FileCallFailed call;
        Occasion occasion;
    };

    /// Hands a record that exists only in logs to the part that has a use for it.
    template <class Kind> bool take(const LogRecord& record, const Occasion& now);
    void resolve(NodeId& block, std::uint64_t& offsetBytes) const;
    void passOn(Event event, Occasion occasion);
    void noteFailure(const event::FileCallFailed& call, const Occasion& occasion);
    void recallFailure(const Stamp& now);

    RecordingContext& context_;
    ProcessStacks stacks_;
    BackwardCallers backward_;
    HeapLedger heap_;
    GpuTranslator gpus_;
    HandleLedger handles_;
    std::unordered_map<int, std::pair<std::string, const KnownStack*>> openers_;
    std::map<std::uint32_t, Failure> failures_;  ///< Each thread's last.
    std::uint32_t exhaustions_ = 0;
    SampleFiles sampleFiles_;
};

}  // namespace loaderscope
