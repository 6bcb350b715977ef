#include "core/trace/file/bounded_trace.h"

#include "core/trace/file/thinning.h"

#include <fmt/format.h>

namespace loaderscope::inline trace {

Result<BoundedTrace> BoundedTrace::create(const std::filesystem::path& path, std::uint64_t limitBytes) {
    LS_ASSIGN(std::unique_ptr<TraceWriter> writer, TraceWriter::create(path));
    return BoundedTrace(path, limitBytes, std::move(writer));
}

BoundedTrace::Copy::~Copy() {
    std::error_code ignored;
    std::filesystem::remove(temporaryPath, ignored);
}

Result<void> BoundedTrace::flush() {
    LS_TRY(writer_->flush());
    const bool isReady = thinned_.valid() && thinned_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    return isReady || writer_->sizeBytes() >= limitBytes_ - limitBytes_ / 16 ? finishThinning() : Result<void>();
}

Result<void> BoundedTrace::finish(const std::optional<Verdict>& verdict) {
    Result<void> thinned = finishThinning();
    LS_TRY(writer_->finish(verdict));
    return thinned;
}

Result<void> BoundedTrace::moveTo(const std::filesystem::path& path) {
    LS_TRY(finishThinning());
    LS_TRY(writer_->moveTo(path));
    path_ = path;
    return {};
}

Result<void> BoundedTrace::startThinning() {
    // A live block takes about a tenth of this once compressed, and more in checkpoints.
    constexpr std::uint64_t bytesPerKeptNode = 512;
    LS_TRY(writer_->flush());
    auto copy = std::make_unique<Copy>();
    LS_ASSIGN(File file, writer_->reopen());
    LS_ASSIGN(copy->original, TraceReader::open(std::move(file)));
    // A trace whose file has been taken away stays nameless until it is given a place again.
    if (isAtItsPath()) copy->temporaryPath = path_.string() + ".thinning";
    LS_ASSIGN(copy->writer,
              copy->temporaryPath.empty() ? TraceWriter::createScratch() : TraceWriter::create(copy->temporaryPath));
    copy->writer->setFollowed(false);

    const std::uint64_t eighth = limitBytes_ / 8;
    if (!std::exchange(wasThinned_, true)) headEnd_ = copy->original->eventsWithin(eighth);
    const Thinning thinning{
        .headEnd = headEnd_,
        .tailStart = std::max(headEnd_, copy->original->eventsWithin(copy->original->readableBytes() - eighth)),
        .maxKeptNodes = limitBytes_ / bytesPerKeptNode,
        .samplesUpToBytes = 7 * eighth / 2,
        .batchesUpToBytes = 4 * eighth};
    copy_ = std::move(copy);
    thinned_ = std::async(std::launch::async,
                          [thinning, &copy = *copy_] { return copyThinned(*copy.original, thinning, *copy.writer); });
    return {};
}

Result<void> BoundedTrace::finishThinning() {
    if (!thinned_.valid()) return {};
    const Result<void> thinned = thinned_.get();
    const std::unique_ptr<Copy> copy = std::move(copy_);
    LS_TRY(thinned);
    const std::uint64_t thinnedBytes = copy->writer->sizeBytes();
    LS_TRY(writer_->flush());
    const Sequence copied = copy->original->eventCount();
    copy->original->refresh();
    LS_TRY(copy->original->forEach(copied, copy->original->eventCount(),
                                   [&](const Event& event) { copy->writer->append(event); }));
    LS_TRY(copy->writer->flush());
    if (isAtItsPath() && !copy->temporaryPath.empty()) LS_TRY(copy->writer->moveTo(path_));
    writer_ = std::move(copy->writer);
    writer_->setFollowed(true);
    if (thinnedBytes < limitBytes_ - limitBytes_ / 4) return {};
    return fail({.cause = fmt::format("the run's stacks, sources and live blocks alone nearly fill {}",
                                      formatBytes(limitBytes_)),
                 .fix = "raise --max-size",
                 .file = path_});
}

}  // namespace loaderscope::inline trace
