#include "core/sources/record/processes/process_meter.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

std::string kindOfDescriptor(const std::filesystem::path& target) {
    const std::string& text = target.native();
    if (text.starts_with("/dev/shm/") || text.starts_with("/memfd:")) return "shared memory";
    if (text.starts_with('/')) return "files in " + target.parent_path().string();
    if (text.starts_with("anon_inode:")) return text.substr(text.find(':') + 1);
    return text.substr(0, text.find(':')) + 's';
}

}  // namespace

ProcessMeter::ProcessMeter(std::uint32_t process) : process_(process), folder_(fmt::format("/proc/{}/", process)) {}

event::ProcessRead ProcessMeter::read(const ProcessStatus& status) {
    const std::string pages = readSystemFile(folder_ + "statm");
    const std::uint64_t resident = numberAt(pages, 1).value_or(0);
    const std::uint64_t anonymous = resident - std::min(resident, numberAt(pages, 2).value_or(0));
    const std::vector<int> descriptors = numberedEntries(folder_ + "fd");
    sortDescriptors(descriptors);
    event::ProcessRead reading{.anonymousBytes = anonymous * static_cast<std::uint64_t>(::getpagesize()),
                               .cpuNs = status.cpuNs,
                               .queuedNs = readQueuedNs(),
                               .threads = status.threads,
                               .isStopped = status.isStopped,
                               .descriptors = descriptors.size(),
                               .descriptorKind = descriptorKind_,
                               .descriptorsOfKind = static_cast<std::uint64_t>(kindShare_ * descriptors.size())};
    const std::string io = readSystemFile(folder_ + "io");
    if (const auto bytes = numberAfter(io, "rchar:"))
        reading.ioBytes = *bytes + numberAfter(io, "wchar:").value_or(0) + numberAfter(io, "read_bytes:").value_or(0);
    if (rlimit limit{}; ::prlimit(static_cast<pid_t>(process_), RLIMIT_NOFILE, nullptr, &limit) == 0)
        reading.descriptorLimit = limit.rlim_cur;
    return reading;
}

/// The kernel counts by thread, and forgets one that has ended.
std::optional<std::uint64_t> ProcessMeter::readQueuedNs() {
    std::map<int, std::uint64_t> byThread;
    for (const int thread : numberedEntries(folder_ + "task")) {
        const auto queuedNs = numberAt(readSystemFile(fmt::format("{}task/{}/schedstat", folder_, thread)), 1);
        if (!queuedNs) continue;
        byThread[thread] = *queuedNs;
        queuedNs_ += *queuedNs - std::min(*queuedNs, queuedNsByThread_[thread]);
    }
    queuedNsByThread_ = std::move(byThread);
    return queuedNsByThread_.empty() ? std::nullopt : std::optional(queuedNs_);
}

/// Looks at a spread of them, each time that there are a quarter more.
void ProcessMeter::sortDescriptors(const std::vector<int>& descriptors) {
    constexpr std::size_t minDescriptors = 24;
    constexpr std::size_t maxLooks = 64;
    if (descriptors.size() < std::max(minDescriptors, descriptorsWhenSorted_ + descriptorsWhenSorted_ / 4)) return;
    descriptorsWhenSorted_ = descriptors.size();
    std::map<std::string, std::size_t> counts;
    std::size_t looks = 0;
    std::size_t most = 0;
    for (std::size_t index = 0; index < descriptors.size(); index += descriptors.size() / maxLooks + 1, ++looks) {
        std::error_code closed;
        std::filesystem::path target =
            std::filesystem::read_symlink(fmt::format("{}fd/{}", folder_, descriptors[index]), closed);
        std::string kind = kindOfDescriptor(target);
        if (closed || ++counts[kind] < most) continue;
        most = counts[kind];
        descriptorKind_ = std::move(kind);
        typical_ = {descriptors[index], std::move(target)};
    }
    kindShare_ = static_cast<double>(most) / static_cast<double>(looks);
}

void ProcessMeter::addPages(const ProcessStatus& status, event::ProcessRead& reading) {
    const std::string text = readSystemFile(folder_ + "smaps_rollup");
    const auto bytesOf = [&](std::string_view label) { return numberAfter(text, label).value_or(0) * KiB; };
    if (!numberAfter(text, "Private_Dirty:")) return;
    reading.anonymousBytes = bytesOf("Anonymous:");
    reading.privateDirtyBytes = bytesOf("Private_Dirty:");
    reading.sharedDirtyBytes = bytesOf("Shared_Dirty:");
    reading.proportionalBytes = bytesOf("Pss:");

    // Each copied page is a fault. Where most faults are copies, look again soon; where they are not, hardly ever.
    const auto pageBytes = static_cast<std::uint64_t>(::getpagesize());
    const auto copiedBytes = static_cast<std::int64_t>(*reading.privateDirtyBytes - reading.anonymousBytes);
    const bool isCopying = copiedBytes - lastCopiedBytes_ > static_cast<std::int64_t>(2 * MiB);
    if (!firstFaults_) firstFaults_ = status.pageFaults;
    const std::uint64_t soFar = status.pageFaults - *firstFaults_;
    faultsWhenPagesAreDue_ = status.pageFaults + std::max(8 * MiB / pageBytes, isCopying ? soFar / 3 : soFar * 3);
    lastCopiedBytes_ = copiedBytes;
}

}  // namespace loaderscope::inline sources
