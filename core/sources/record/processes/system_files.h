#pragma once

#include "core/trace/events/process_events.h"
#include "core/trace/events/run_events.h"

#include <filesystem>
#include <string_view>

/// What Linux says of processes in /proc, and of their limits in /sys/fs/cgroup.
namespace loaderscope::inline sources {

/// Empty if it cannot be read. Such files claim a size of 0.
std::string readSystemFile(const std::string& path);
/// The number that follows the first line to start with `label`.
std::optional<std::uint64_t> numberAfter(std::string_view text, std::string_view label);
/// The number at that position among words that spaces separate.
std::optional<std::uint64_t> numberAt(std::string_view text, std::size_t position);
/// The entries that are numbers, such as a process's threads.
std::vector<int> numberedEntries(const std::string& folder);

struct ProcessStatus {
    bool isStopped = false;
    std::uint64_t pageFaults = 0;
    std::uint64_t cpuNs = 0;
    std::uint32_t threads = 0;
    std::optional<event::ProcessEnded> end;  ///< Set until its parent has waited for it.
};
/// Absent once the process is gone.
std::optional<ProcessStatus> readProcessStatus(std::uint32_t process);

/// Reads the limits of our own control group, which a program that we start shares.
class MachineReader {
public:
    MachineReader() : MachineReader("/") {}
    /// With /proc and /sys beneath `root`.
    explicit MachineReader(const std::filesystem::path& root);
    event::MachineRead read() const;

private:
    event::MachineRead limits_;
    std::string cpuCounters_;
    std::string memoryCounters_;
};

}  // namespace loaderscope::inline sources
