#pragma once

#include "core/engine/loader/run_recipe.h"
#include "core/trace/events/sink.h"

#include <limits>

namespace loaderscope::inline engine {

class LoadedBatch;

/// The built-in loader, and a consumer on its own thread that holds each batch for a simulated training step.
/// Everything it does, from SourceDeclared on, goes to the sink.
class TrainingRun {
public:
    static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

    struct Options {
        OpenOptions openedWith;        ///< Kept in the trace, to open the dataset again.
        std::uint64_t firstBatch = 0;  ///< Earlier ones are never loaded. Past the end it means the last batch.
        std::uint64_t allowedBatches = unlimited;
        /// Called on the consumer's thread. An error ends the run.
        std::function<Result<void>(const LoadedBatch&)> onBatch;
    };

    /// Returns at once: it fails on bad settings or a missing device, and waits for no index. `sink` must outlive it.
    static Result<std::unique_ptr<TrainingRun>> start(std::shared_ptr<const Dataset> dataset,
                                                      const LoaderSettings& settings, EventSink& sink, Options options);
    /// Stops promptly, even inside a step, and frees every batch.
    virtual ~TrainingRun() = default;

    /// The consumer pauses, still holding its batch, once it has taken this many in all and finished the step.
    virtual void allow(std::uint64_t batches) = 0;
    /// Ends the run early without waiting for it.
    virtual void requestStop() = 0;
    /// True once the last event has been recorded.
    virtual bool finished() const = 0;
    /// Waits for the end. Damaged samples are left out and do not fail a run; running out of memory does.
    virtual Result<void> wait() = 0;
};

}  // namespace loaderscope::inline engine
