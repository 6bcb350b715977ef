#pragma once

#include "core/record/process_log.h"
#include "core/record/temporary_folder.h"

#include <functional>
#include <map>

namespace loaderscope {

/// The folder that a recorded program's processes log into. Merges their logs into one order.
class LogFolder {
public:
    /// Returns false for a record that makes no sense, which ends its log.
    using Visitor = std::function<bool(std::uint64_t log, const LogRecord& record)>;

    static Result<LogFolder> create(const ls_log_control& control);

    const std::filesystem::path& path() const { return folder_.path(); }
    /// Visits the records stamped before this call that have not been visited yet, oldest first. With a backlog it
    /// returns false after a while, so that the caller can see to other things.
    Result<bool> drain(const Visitor& visit);
    /// Its process will write no more. It is removed once it has been read.
    void retire(std::uint64_t log);
    /// Tells the processes to log nothing more.
    void stop();
    std::vector<event::EventsLost> losses() const;

private:
    LogFolder(TemporaryFolder folder, File control) : folder_(std::move(folder)), control_(std::move(control)) {}
    Result<void> adoptNewLogs();
    void removeRetiredLogs();

    TemporaryFolder folder_;
    File control_;
    std::map<std::uint64_t, ProcessLog> logs_;
    std::vector<std::uint64_t> retired_;
    std::optional<event::EventsLost> retiredLoss_;
};

}  // namespace loaderscope
