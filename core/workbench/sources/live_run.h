#pragma once

#include "core/engine/loader/training_run.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"

namespace loaderscope::inline workbench {

/// The built-in loader writing a scratch trace, held back so that it runs only as far as someone looks. The run
/// ends when the trace reaches its limit.
class LiveRun {
public:
    static Result<std::unique_ptr<LiveRun>> start(std::shared_ptr<const Dataset> dataset, const OpenOptions& openedWith,
                                                  const LoaderSettings& settings, std::uint64_t firstBatch,
                                                  std::uint64_t limitBytes);

    Result<TraceReader> openTrace() const;
    std::uint64_t firstBatch() const { return firstBatch_; }
    std::uint64_t allowedBatches() const { return allowedBatches_; }
    /// Present once the limit has ended it.
    const std::optional<Error>& whyStopped() const { return whyStopped_; }

    /// Lets the consumer take at least this many batches in all.
    void allow(std::uint64_t batches);
    /// Makes its events so far visible in the trace, and ends the trace once the run is over.
    Result<void> publish();

private:
    LiveRun(std::unique_ptr<TraceWriter> writer, std::uint64_t firstBatch, std::uint64_t allowedBatches,
            std::uint64_t limitBytes);

    std::unique_ptr<TraceWriter> writer_;
    EventSink sink_;
    std::unique_ptr<TrainingRun> run_;
    std::uint64_t firstBatch_;
    std::uint64_t allowedBatches_;
    std::uint64_t limitBytes_;
    std::optional<Error> whyStopped_;
};

}  // namespace loaderscope::inline workbench
