#pragma once

#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"

#include <future>

namespace loaderscope::inline trace {

/// A trace file that is kept within a size, by thinning its middle each time that it fills.
class BoundedTrace {
public:
    static constexpr std::uint64_t smallestLimitBytes = MiB;

    static Result<BoundedTrace> create(const std::filesystem::path& path, std::uint64_t limitBytes);

    /// See TraceWriter. A thinned copy has other events, and so its own state.
    void borrowState(const State& state) { writer_->borrowState(state); }
    void append(const Event& event) { writer_->append(event); }
    /// Also puts a thinned copy in the file's place, once it is ready. Waits for that only if the file is at its limit.
    /// Fails if the copy is still nearly full.
    Result<void> flush();
    Result<void> finish(const std::optional<Verdict>& verdict);
    Result<void> sync() const { return writer_->sync(); }

    const std::filesystem::path& path() const { return path_; }
    bool isAtItsPath() const { return writer_->isAtItsPath(); }
    Result<void> moveTo(const std::filesystem::path& path);

    /// It leaves room for what arrives while the copy is made.
    bool isThinningDue() const { return !thinned_.valid() && writer_->sizeBytes() >= limitBytes_ - limitBytes_ / 8; }
    /// Starts a copy with less detail in its middle. That takes minutes, so a thread of its own makes it.
    Result<void> startThinning();
    bool wasThinned() const { return wasThinned_; }

private:
    BoundedTrace(std::filesystem::path path, std::uint64_t limitBytes, std::unique_ptr<TraceWriter> writer)
        : path_(std::move(path)), limitBytes_(limitBytes), writer_(std::move(writer)) {}

    /// Removes its file unless that has become the trace.
    struct Copy {
        ~Copy();

        std::filesystem::path temporaryPath;
        std::unique_ptr<TraceWriter> writer;
        std::optional<TraceReader> original;
    };

    Result<void> finishThinning();

    std::filesystem::path path_;
    std::uint64_t limitBytes_;
    std::unique_ptr<TraceWriter> writer_;
    bool wasThinned_ = false;
    Sequence headEnd_ = 0;
    std::unique_ptr<Copy> copy_;
    std::future<Result<void>> thinned_;  ///< Last, so that its thread ends before the copy does.
};

}  // namespace loaderscope::inline trace
