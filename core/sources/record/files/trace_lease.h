#pragma once

#include "core/base/file.h"

namespace loaderscope::inline sources {

/// The right to write the trace of one name: a hidden file beside it, which goes with this.
///
/// On its own machine the holder is known to live by its lock on that file. Many shared disks do not carry locks
/// between machines, so others go by how lately it has touched the file.
class TraceLease {
public:
    /// Absent if another recorder has it.
    static Result<std::optional<TraceLease>> take(const std::filesystem::path& trace);
    TraceLease(TraceLease&& other) noexcept = default;
    TraceLease& operator=(TraceLease&&) = delete;
    ~TraceLease();

    /// To be called every few seconds. False if the file has been removed or replaced.
    bool renew();

private:
    explicit TraceLease(File file) : file_(std::move(file)) {}

    File file_;
};

}  // namespace loaderscope::inline sources
