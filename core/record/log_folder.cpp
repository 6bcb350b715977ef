#include "core/record/log_folder.h"

#include "core/base/atomic_file.h"
#include "core/events/sink.h"

#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <queue>
#include <sys/file.h>

namespace loaderscope {

Result<LogFolder> LogFolder::create(const ls_log_control& control) {
    LS_ASSIGN(TemporaryFolder folder, TemporaryFolder::create());
    LS_ASSIGN(AtomicFile fresh, AtomicFile::create(folder.path() / LS_LOG_CONTROL_FILE));
    LS_TRY(fresh.append(std::as_bytes(std::span(&control, 1))));
    LS_ASSIGN(File file, fresh.commit());
    if (::flock(file.descriptor(), LOCK_EX) != 0) {
        Error error = systemError("lock it", file.path(), errno);
        error.fix = "set TMPDIR to a folder on a local disk";
        return fail(std::move(error));
    }
    return LogFolder(std::move(folder), std::move(file));
}

Result<bool> LogFolder::drain(const Visitor& visit) {
    constexpr std::size_t maxRecordsAtOnce = 10'000;
    // A record stamped later may follow from one that another log committed just after we looked at it.
    const std::int64_t watermarkNs = monotonicNs();
    LS_TRY(adoptNewLogs());
    using Due = std::pair<std::int64_t, std::uint64_t>;
    std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
    for (auto& [id, log] : logs_) {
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
            if (visited++ == maxRecordsAtOnce) return false;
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
        std::error_code failure;
        // One that stayed would be adopted again.
        if (log == logs_.end() || !std::filesystem::remove(path() / fmt::format("{}" LS_LOG_EXTENSION, id), failure))
            continue;
        if (!retiredLoss_) retiredLoss_ = log->second.loss();
        logs_.erase(log);
    }
}

void LogFolder::stop() {
    const std::uint32_t stopped = 1;
    reportIfFailed(control_.write(offsetof(ls_log_control, stopped), std::as_bytes(std::span(&stopped, 1))));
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
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(path(), failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const std::filesystem::path& file = entry->path();
        const std::uint64_t id = std::strtoull(file.filename().c_str(), nullptr, 10);
        if (file.extension() != LS_LOG_EXTENSION || logs_.contains(id)) continue;
        Descriptor descriptor(::open(file.c_str(), O_RDWR | O_CLOEXEC));
        // With more new logs than descriptors, the rest wait until some are retired.
        if (!descriptor && errno == EMFILE) break;
        if (!descriptor) return fail(systemError("open it", file, errno));
        logs_.try_emplace(id, File(std::move(descriptor), file));
    }
    if (failure) return fail(systemError("list it", path(), failure.value()));
    return {};
}

}  // namespace loaderscope
