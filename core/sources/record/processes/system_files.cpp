#include "core/sources/record/processes/system_files.h"

#include "core/base/cores.h"
#include "core/base/file.h"

#include <array>
#include <charconv>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sstream>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

std::optional<std::uint64_t> leadingNumber(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    std::uint64_t value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
    return value;
}

/// Version 1 joins the names of controllers that share a hierarchy, in any order: "cpuacct,cpu".
bool namesController(std::string_view names, std::string_view controller) {
    return fmt::format(",{},", names).find(fmt::format(",{},", controller)) != std::string::npos;
}

std::filesystem::path mountOf(std::string_view controller, const std::filesystem::path& mounts) {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(mounts, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        if (namesController(entry->path().filename().native(), controller)) return entry->path();
    }
    return mounts / controller;
}

/// Our group's folder and those above it, innermost first, under version 1's controller or else in the one hierarchy.
/// A container sees its own group at the root, so some may not exist.
std::vector<std::filesystem::path> groupFolders(std::string_view controller, const std::filesystem::path& root) {
    std::filesystem::path mount = root / "sys/fs/cgroup";
    std::optional<std::filesystem::path> group;
    std::istringstream lines(readSystemFile(root / "proc/self/cgroup"));
    for (std::string number, names, path;
         std::getline(lines, number, ':') && std::getline(lines, names, ':') && std::getline(lines, path);) {
        const bool isOwnHierarchy = namesController(names, controller);
        if (isOwnHierarchy || names.empty()) group = std::filesystem::path(path).relative_path();
        if (!isOwnHierarchy) continue;
        mount = mountOf(controller, mount);
        break;
    }
    std::vector<std::filesystem::path> folders;
    for (; group; group = group->empty() ? std::nullopt : std::optional(group->parent_path()))
        folders.push_back(mount / *group);
    return folders;
}

}  // namespace

std::string readSystemFile(const std::string& path) {
    const Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 8192> text;
    const ssize_t bytes = descriptor ? ::read(descriptor.get(), text.data(), text.size()) : 0;
    return {text.data(), bytes > 0 ? static_cast<std::size_t>(bytes) : 0};
}

std::optional<std::uint64_t> numberAfter(std::string_view text, std::string_view label) {
    for (std::size_t at = text.find(label); at != text.npos; at = text.find(label, at + 1)) {
        if (at == 0 || text[at - 1] == '\n') return leadingNumber(text.substr(at + label.size()));
    }
    return std::nullopt;
}

std::optional<std::uint64_t> numberAt(std::string_view text, std::size_t position) {
    for (; position > 0 && !text.empty(); --position) text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
    return leadingNumber(text);
}

std::vector<int> numberedEntries(const std::string& folder) {
    std::vector<int> numbers;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
    while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
        if (const auto number = leadingNumber(entry->d_name)) numbers.push_back(static_cast<int>(*number));
    }
    return numbers;
}

std::optional<ProcessStatus> readProcessStatus(std::uint32_t process) {
    const std::string text = readSystemFile(fmt::format("/proc/{}/stat", process));
    const std::size_t nameEnd = text.rfind(") ");
    if (nameEnd == std::string::npos || nameEnd + 2 == text.size()) return std::nullopt;
    const std::string_view fields = std::string_view(text).substr(nameEnd + 2);
    // As proc(5) numbers them.
    const auto field = [&](std::size_t number) { return numberAt(fields, number - 3).value_or(0); };
    static const auto tickNs = static_cast<std::uint64_t>(1'000'000'000 / ::sysconf(_SC_CLK_TCK));
    ProcessStatus status{.isStopped = fields[0] == 'T' || fields[0] == 't',
                         .pageFaults = field(10),
                         .cpuNs = (field(14) + field(15)) * tickNs,
                         .threads = static_cast<std::uint32_t>(field(20))};
    if (fields[0] == 'Z' && status.threads <= 1) {
        const auto code = static_cast<int>(field(52));
        status.end.emplace();
        if (WIFSIGNALED(code)) status.end->signal = WTERMSIG(code);
        if (WIFEXITED(code)) status.end->exitCode = WEXITSTATUS(code);
    }
    return status;
}

MachineReader::MachineReader(const std::filesystem::path& root) {
    limits_.usableMillicores = std::uint64_t{1000} * usableCores();
    for (const std::filesystem::path& folder : groupFolders("cpu", root)) {
        std::string quota = readSystemFile(folder / "cpu.max");
        if (quota.empty())
            quota = readSystemFile(folder / "cpu.cfs_quota_us") + ' ' + readSystemFile(folder / "cpu.cfs_period_us");
        const auto allowedUs = numberAt(quota, 0);
        const std::uint64_t periodUs = numberAt(quota, 1).value_or(0);
        if (!allowedUs || periodUs == 0 || *allowedUs * 1000 / periodUs >= limits_.usableMillicores) continue;
        limits_.usableMillicores = *allowedUs * 1000 / periodUs;
        cpuCounters_ = folder / "cpu.stat";
    }
    const auto machineBytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::getpagesize());
    limits_.memoryLimitBytes = machineBytes;
    for (const std::filesystem::path& folder : groupFolders("memory", root)) {
        for (const char* name : {"memory.max", "memory.limit_in_bytes"})
            limits_.memoryLimitBytes =
                std::min(*limits_.memoryLimitBytes, numberAt(readSystemFile(folder / name), 0).value_or(machineBytes));
        for (const char* name : {"memory.events", "memory.oom_control"}) {
            if (memoryCounters_.empty() && numberAfter(readSystemFile(folder / name), "oom_kill "))
                memoryCounters_ = folder / name;
        }
    }
    if (memoryCounters_.empty()) memoryCounters_ = root / "proc/vmstat";
}

event::MachineRead MachineReader::read() const {
    event::MachineRead reading = limits_;
    reading.memoryKills = numberAfter(readSystemFile(memoryCounters_), "oom_kill ");
    if (!cpuCounters_.empty()) {
        const std::string counters = readSystemFile(cpuCounters_);
        const auto throttledUs = numberAfter(counters, "throttled_usec ");
        reading.throttledNs = throttledUs ? *throttledUs * 1000 : numberAfter(counters, "throttled_time ");
    }
    if (struct statvfs mount{}; ::statvfs("/dev/shm", &mount) == 0 && mount.f_blocks > 0) {
        reading.sharedCapacityBytes = mount.f_blocks * mount.f_frsize;
        reading.sharedUsedBytes = (mount.f_blocks - mount.f_bfree) * mount.f_frsize;
    }
    return reading;
}

}  // namespace loaderscope::inline sources
