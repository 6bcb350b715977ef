#pragma once

#include "core/sources/record/control/control_file.h"
#include "core/sources/record/launch/temporary_folder.h"
#include "core/sources/record/logs/process_log.h"
#include "core/trace/events/sink.h"

#include <functional>
#include <map>

namespace loaderscope::inline sources {

/// The folder that a recorded program's processes log into. Merges their logs into one order.
class LogFolder {
public:
    /// Returns false for a record that makes no sense, which ends its log.
    using Visitor = std::function<bool(std::uint64_t log, const LogRecord& record)>;

    static Result<LogFolder> create(const ls_log_control& control);
    /// Takes the place of a recorder that was killed. Either way, the folder goes with this.
    static LogFolder adopt(const std::filesystem::path& orphan, ControlFile locked);

    const std::filesystem::path& path() const { return folder_.path(); }
    const ControlFile& control() const { return control_; }
    /// Visits the records stamped up to that time that have not been visited yet, oldest first. With a backlog it
    /// returns false after a while, so that the caller can see to other things. What it has visited stays on the disk
    /// until the next call, by which time it should be in the trace.
    Result<bool> drain(const Visitor& visit, std::int64_t watermarkNs = monotonicNs());
    /// Its process will write no more. It is removed once it has been read.
    void retire(std::uint64_t log);
    /// Tells the processes to log nothing more.
    void stop();
    std::vector<event::EventsLost> losses() const;

private:
    LogFolder(TemporaryFolder folder, ControlFile control, bool isOrphan)
        : control_(std::move(control)), folder_(std::move(folder)), isOrphan_(isOrphan) {}
    Result<void> adoptNewLogs();
    void removeRetiredLogs();

    ControlFile control_;  ///< Its lock lasts until the folder is gone.
    TemporaryFolder folder_;
    bool isOrphan_;
    std::map<std::uint64_t, ProcessLog> logs_;
    std::vector<std::uint64_t> retired_;
    std::optional<event::EventsLost> retiredLoss_;
};

}  // namespace loaderscope::inline sources
