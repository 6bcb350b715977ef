#include "core/workbench/live_run.h"

#include <algorithm>

namespace loaderscope {
namespace {

/// Enough batches to fill the timeline and for every rule to judge, but no more than about ten seconds of steps.
std::uint64_t openingBatches(const LoaderSettings& settings) {
    return std::clamp<std::uint64_t>(10'000 / std::max(settings.stepMs, 1U), 2, 48);
}

}  // namespace

LiveRun::LiveRun(std::unique_ptr<TraceWriter> writer, std::uint64_t firstBatch, std::uint64_t allowedBatches)
    : writer_(std::move(writer)), sink_([this](const Event& event) { writer_->append(event); }),
      firstBatch_(firstBatch), allowedBatches_(allowedBatches) {}

Result<std::unique_ptr<LiveRun>> LiveRun::start(std::shared_ptr<const Dataset> dataset, const OpenOptions& openedWith,
                                                const LoaderSettings& settings, std::uint64_t firstBatch) {
    LS_ASSIGN(auto writer, TraceWriter::createScratch());
    std::unique_ptr<LiveRun> live(new LiveRun(std::move(writer), firstBatch, openingBatches(settings)));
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
    return run_->finished() ? writer_->finish() : writer_->flush();
}

}  // namespace loaderscope
