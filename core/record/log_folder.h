#pragma once

#include "core/record/process_log.h"
#include "core/record/temporary_folder.h"

#include <functional>

namespace loaderscope {

/// The folder that a recorded program's processes log into. Merges their logs into one order.
class LogFolder {
public:
    static Result<LogFolder> create();

    /// NAME=VALUE, for the program's environment.
    std::string environmentEntry() const;
    /// Visits the events stamped before this call that have not been visited yet, oldest first.
    Result<void> drain(StackTable& stacks, const std::function<void(const Event&)>& visit);
    std::vector<event::EventsLost> losses() const;

private:
    explicit LogFolder(TemporaryFolder folder) : folder_(std::move(folder)) {}
    Result<void> adoptNewLogs();

    TemporaryFolder folder_;
    std::map<std::filesystem::path, ProcessLog> logs_;
};

}  // namespace loaderscope
