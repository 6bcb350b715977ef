#pragma once

#include "core/trace/file/trace_writer.h"

namespace loaderscope::inline trace {

/// A trace file that is kept within a size, by thinning its middle each time that it fills.
class BoundedTrace {
public:
    static constexpr std::uint64_t smallestLimitBytes = MiB;

    static Result<BoundedTrace> create(const std::filesystem::path& path, std::uint64_t limitBytes);

    void append(const Event& event) { writer_->append(event); }
    Result<void> flush();
    Result<void> finish(const std::optional<Verdict>& verdict) { return writer_->finish(verdict); }
    Result<void> sync() const { return writer_->sync(); }

    const std::filesystem::path& path() const { return path_; }
    bool isAtItsPath() const { return writer_->isAtItsPath(); }
    Result<void> moveTo(const std::filesystem::path& path);

    /// Whether it is time to thin(). It leaves room for what arrives between two flushes.
    bool isFull() const { return writer_->sizeBytes() >= limitBytes_ - limitBytes_ / 8; }
    /// Replaces the file with one that has its first and last quarter, and a summary between. Fails if that is still
    /// nearly full.
    Result<void> thin();
    bool wasThinned() const { return wasThinned_; }

private:
    BoundedTrace(std::filesystem::path path, std::uint64_t limitBytes, std::unique_ptr<TraceWriter> writer)
        : path_(std::move(path)), limitBytes_(limitBytes), writer_(std::move(writer)) {}

    std::filesystem::path path_;
    std::uint64_t limitBytes_;
    std::unique_ptr<TraceWriter> writer_;
    bool wasThinned_ = false;
    Sequence headEnd_ = 0;
};

}  // namespace loaderscope::inline trace
