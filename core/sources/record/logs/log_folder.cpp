#include "core/sources/record/logs/log_folder.h"

#include <atomic>
#include <cerrno>
#include <queue>

namespace loaderscope::inline sources {

Result<LogFolder> LogFolder::create(const ls_log_control& control) {
    LS_ASSIGN(TemporaryFolder folder, TemporaryFolder::create());
    LS_ASSIGN(ControlFile file, ControlFile::create(folder.path(), control));
    return LogFolder(std::move(folder), std::move(file), false);
}

LogFolder LogFolder::adopt(const std::filesystem::path& orphan, ControlFile locked) {
    LogFolder logs(TemporaryFolder(orphan), std::move(locked), true);
    logs.stop();
    return logs;
}

// A record stamped after the watermark may follow from one that another log committed just after we looked at it.
Result<bool> LogFolder::drain(const Visitor& visit, std::int64_t watermarkNs) {
    constexpr std::size_t maxBytesAtOnce = 512 << 10;
    LS_TRY(adoptNewLogs());
    using Due = std::pair<std::int64_t, std::uint64_t>;
    std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
    for (auto& [id, log] : logs_) {
        std::atomic_ref(control_->backlog.removed_bytes) += log.removeReadFiles();
        log.refresh();
        if (const LogRecord* record = log.peek()) due.emplace(record->header.time_ns, id);
    }
    for (std::size_t visited = 0; !due.empty() && due.top().first <= watermarkNs;) {
        const std::uint64_t id = due.top().second;
        due.pop();
        const std::int64_t untilNs = due.empty() ? watermarkNs : std::min(watermarkNs, due.top().first);
        ProcessLog& log = logs_.at(id);
        const LogRecord* record = log.peek();
        for (; record && record->header.time_ns <= untilNs; record = log.peek()) {
            if (visited >= maxBytesAtOnce) return false;
            visited += record->header.size;
            if (!visit(id, *record)) log.markDamaged();
            log.pop();
        }
        if (record) due.emplace(record->header.time_ns, id);
    }
    removeRetiredLogs();
    return true;
}

void LogFolder::retire(std::uint64_t log) {
    retired_.push_back(log);
}

void LogFolder::removeRetiredLogs() {
    for (const std::uint64_t id : std::exchange(retired_, {})) {
        const auto log = logs_.find(id);
        if (log == logs_.end()) continue;
        std::atomic_ref(control_->backlog.removed_bytes) += log->second.removeReadFiles();
        // One that stayed would be adopted again.
        if (!log->second.removeLastFile()) continue;
        if (!retiredLoss_) retiredLoss_ = log->second.loss();
        logs_.erase(log);
    }
}

void LogFolder::stop() {
    std::uint32_t running = 0;
    std::atomic_ref(control_->stopped).compare_exchange_strong(running, LS_LOG_RECORDER_STOPPED);
}

std::vector<event::EventsLost> LogFolder::losses() const {
    std::vector<event::EventsLost> all;
    if (retiredLoss_) all.push_back(*retiredLoss_);
    for (const auto& [id, log] : logs_) {
        if (std::optional<event::EventsLost> loss = log.loss()) all.push_back(std::move(*loss));
    }
    return all;
}

Result<void> LogFolder::adoptNewLogs() {
    std::map<std::uint64_t, std::uint64_t> firstFiles;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(path(), failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const std::string name = entry->path().filename();
        if (!name.ends_with(LS_LOG_EXTENSION)) continue;
        char* dot = nullptr;
        const std::uint64_t id = std::strtoull(name.c_str(), &dot, 10);
        const std::uint64_t number = std::strtoull(dot + 1, nullptr, 10);
        // A listing may miss a file that is made meanwhile. Only an orphan's logs start at a later one.
        if (logs_.contains(id) || (number > 0 && !isOrphan_)) continue;
        std::uint64_t& first = firstFiles.try_emplace(id, number).first->second;
        first = std::min(first, number);
    }
    if (failure == std::errc::too_many_files_open) return {};
    if (failure) return fail(systemError("list it", path(), failure.value()));
    for (const auto& [id, first] : firstFiles) {
        ProcessLog log(path() / std::to_string(id), first);
        if (Result<void> opened = log.open(); !opened) {
            // With more new logs than descriptors, the rest wait until some are retired.
            return errno == EMFILE ? Result<void>() : opened;
        }
        logs_.try_emplace(id, std::move(log));
    }
    return {};
}

}  // namespace loaderscope::inline sources
