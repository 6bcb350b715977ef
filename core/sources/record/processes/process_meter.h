#pragma once

#include "core/sources/record/processes/system_files.h"

#include <map>

namespace loaderscope::inline sources {

/// Takes the readings of one process.
class ProcessMeter {
public:
    explicit ProcessMeter(std::uint32_t process);

    event::ProcessRead read(const ProcessStatus& status);
    /// The newest descriptor of the reading's commonest kind, and what it points to.
    const std::pair<int, std::filesystem::path>& typicalDescriptor() const { return typical_; }

    /// Whether enough pages may have been copied since the last addPages() to be worth its milliseconds.
    bool arePagesDue(const ProcessStatus& status) const { return status.pageFaults >= faultsWhenPagesAreDue_; }
    void addPages(const ProcessStatus& status, event::ProcessRead& reading);

private:
    std::optional<std::uint64_t> readQueuedNs();
    void sortDescriptors(const std::vector<int>& descriptors);

    std::uint32_t process_;
    std::string folder_;
    std::map<int, std::uint64_t> queuedNsByThread_;
    std::uint64_t queuedNs_ = 0;

    std::size_t descriptorsWhenSorted_ = 0;
    std::string descriptorKind_;
    double kindShare_ = 0;
    std::pair<int, std::filesystem::path> typical_{-1, {}};

    std::uint64_t faultsWhenPagesAreDue_ = 0;
    std::optional<std::uint64_t> firstFaults_;
    std::int64_t lastCopiedBytes_ = 0;
};

}  // namespace loaderscope::inline sources
