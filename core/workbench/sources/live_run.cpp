#include "core/workbench/sources/live_run.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

/// Enough batches to fill the timeline and for every rule to judge, but no more than about ten seconds of steps.
std::uint64_t openingBatches(const LoaderSettings& settings) {
    return std::clamp<std::uint64_t>(10'000 / std::max(settings.stepMs, 1U), 2, 48);
}

}  // namespace

LiveRun::LiveRun(std::unique_ptr<TraceWriter> writer, std::uint64_t firstBatch, std::uint64_t allowedBatches,
                 std::uint64_t limitBytes)
    : writer_(std::move(writer)), sink_([this](const Event& event) { writer_->append(event); }),
      firstBatch_(firstBatch), allowedBatches_(allowedBatches), limitBytes_(limitBytes) {}

Result<std::unique_ptr<LiveRun>> LiveRun::start(std::shared_ptr<const Dataset> dataset, const OpenOptions& openedWith,
                                                const LoaderSettings& settings, std::uint64_t firstBatch,
                                                std::uint64_t limitBytes) {
    LS_ASSIGN(auto writer, TraceWriter::createScratch());
    std::unique_ptr<LiveRun> live(new LiveRun(std::move(writer), firstBatch, openingBatches(settings), limitBytes));
    TrainingRun::Options options{
        .openedWith = openedWith, .firstBatch = firstBatch, .allowedBatches = live->allowedBatches_};
    LS_ASSIGN(live->run_, TrainingRun::start(std::move(dataset), settings, live->sink_, std::move(options)));
    return live;
}

Result<TraceReader> LiveRun::openTrace() const {
    LS_ASSIGN(File file, writer_->reopen());
    return TraceReader::open(std::move(file));
}

void LiveRun::allow(std::uint64_t batches) {
    if (batches > allowedBatches_) run_->allow(allowedBatches_ = batches);
}

Result<void> LiveRun::publish() {
    if (!whyStopped_ && !run_->finished() && writer_->sizeBytes() >= limitBytes_) {
        run_->requestStop();
        whyStopped_ = {.cause = fmt::format("the run has stopped, as its trace in the temporary folder has reached {}",
                                            formatBytes(limitBytes_)),
                       .fix = "save the run if you want to keep it; going to a later batch starts a new one there"};
    }
    return run_->finished() ? writer_->finish() : writer_->flush();
}

}  // namespace loaderscope::inline workbench
