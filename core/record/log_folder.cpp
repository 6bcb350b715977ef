#include "core/record/log_folder.h"

#include "core/base/atomic_file.h"
#include "core/events/sink.h"

#include <cerrno>
#include <fcntl.h>

namespace loaderscope {

Result<LogFolder> LogFolder::create() {
    LS_ASSIGN(TemporaryFolder folder, TemporaryFolder::create());
    LS_ASSIGN(AtomicFile ids, AtomicFile::create(folder.path() / LS_LOG_ID_FILE));
    LS_TRY(ids.append(Bytes(sizeof(std::uint64_t))));
    LS_TRY(ids.commit());
    return LogFolder(std::move(folder));
}

std::string LogFolder::environmentEntry() const {
    return LS_LOG_FOLDER_VARIABLE "=" + folder_.path().string();
}

Result<void> LogFolder::drain(StackTable& stacks, const std::function<void(const Event&)>& visit) {
    // An event stamped later may follow from one that another log committed just after we looked at it.
    const std::int64_t watermarkNs = monotonicNs();
    LS_TRY(adoptNewLogs());
    std::multimap<std::int64_t, ProcessLog*> due;
    const auto queue = [&](ProcessLog& log) {
        if (const auto timeNs = log.nextTimeNs(); timeNs && *timeNs <= watermarkNs) due.emplace(*timeNs, &log);
    };
    for (auto& [path, log] : logs_) {
        log.refresh();
        queue(log);
    }
    while (!due.empty()) {
        ProcessLog& log = *due.extract(due.begin()).mapped();
        visit(log.take(stacks));
        queue(log);
    }
    return {};
}

std::vector<event::EventsLost> LogFolder::losses() const {
    std::vector<event::EventsLost> all;
    for (const auto& [path, log] : logs_) {
        if (std::optional<event::EventsLost> loss = log.loss()) all.push_back(std::move(*loss));
    }
    return all;
}

Result<void> LogFolder::adoptNewLogs() {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder_.path(), failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const std::filesystem::path& path = entry->path();
        if (path.extension() != LS_LOG_EXTENSION || logs_.contains(path)) continue;
        Descriptor descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC));
        if (!descriptor) return fail(systemError("open it", path, errno));
        logs_.try_emplace(path, File(std::move(descriptor), path));
    }
    if (failure) return fail(systemError("list it", folder_.path(), failure.value()));
    return {};
}

}  // namespace loaderscope
