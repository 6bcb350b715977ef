#include "core/trace/file/bounded_trace.h"

#include "core/trace/file/thinning.h"
#include "core/trace/file/trace_reader.h"

#include <fmt/format.h>

namespace loaderscope::inline trace {

Result<BoundedTrace> BoundedTrace::create(const std::filesystem::path& path, std::uint64_t limitBytes) {
    LS_ASSIGN(std::unique_ptr<TraceWriter> writer, TraceWriter::create(path));
    return BoundedTrace(path, limitBytes, std::move(writer));
}

Result<void> BoundedTrace::flush() {
    return writer_->flush();
}

Result<void> BoundedTrace::moveTo(const std::filesystem::path& path) {
    LS_TRY(writer_->moveTo(path));
    path_ = path;
    return {};
}

Result<void> BoundedTrace::thin() {
    // A block's event takes about a tenth of this once compressed, and more in each checkpoint.
    constexpr std::uint64_t bytesPerKeptNode = 512;
    LS_TRY(writer_->flush());
    LS_ASSIGN(File file, writer_->reopen());
    LS_ASSIGN(TraceReader whole, TraceReader::open(std::move(file)));
    if (!wasThinned_) headEnd_ = whole.eventsWithin(limitBytes_ / 4);
    const Sequence tailStart = std::max(headEnd_, whole.eventsWithin(whole.readableBytes() - limitBytes_ / 4));

    // A trace whose file has been taken away stays nameless until it is given a place again.
    const std::filesystem::path temporary = isAtItsPath() ? path_.string() + ".thinning" : "";
    LS_ASSIGN(std::unique_ptr<TraceWriter> thinner,
              temporary.empty() ? TraceWriter::createScratch() : TraceWriter::create(temporary));
    Result<void> copied = copyThinned(whole, {headEnd_, tailStart, limitBytes_ / bytesPerKeptNode}, *thinner);
    if (copied) copied = thinner->flush();
    if (copied && isAtItsPath() && !temporary.empty()) copied = thinner->moveTo(path_);
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
    LS_TRY(copied);
    writer_ = std::move(thinner);
    wasThinned_ = true;
    if (writer_->sizeBytes() < limitBytes_ - limitBytes_ / 4) return {};
    return fail({.cause = fmt::format("the run's stacks, sources and live blocks alone nearly fill {}",
                                      formatBytes(limitBytes_)),
                 .fix = "raise --max-size",
                 .file = path_});
}

}  // namespace loaderscope::inline trace
