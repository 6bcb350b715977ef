#pragma once

#include "core/trace/events/event.h"

#include <filesystem>
#include <map>
#include <set>

namespace loaderscope::inline sources {

/// Takes a sample's file to be the first that its thread opened for reading while it loaded that sample alone. For one
/// process.
class SampleFiles {
public:
    /// `site` stands for the user's line. Gives the sample's own file if that line now opens another instead.
    std::optional<event::SampleFileMissed> noteOpened(const Stamp& stamp, const std::string& path, const void* site);
    /// Absent unless the thread is loading one sample, and the call was to open a file for it.
    std::optional<event::SampleFileMissed> missedBy(const Stamp& stamp, const event::FileCallFailed& call);
    /// Fills in the file of a SampleRead that names none.
    void complete(Event& event, const std::set<LoaderId>& streams);

private:
    struct Loading {
        std::optional<std::uint64_t> sample;
        BatchId batch{};
        std::string file;
        const void* site = nullptr;
        bool hasMissedFile = false;
    };

    std::string pathFrom(const std::string& path, std::uint32_t process);

    std::uint32_t reopenings_ = 0;
    std::map<std::uint32_t, Loading> threads_;
    std::filesystem::path folder_;  ///< The process's own, as of its newest batch. Empty until it is needed.
};

}  // namespace loaderscope::inline sources
