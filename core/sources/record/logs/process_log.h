#pragma once

#include "core/base/file.h"
#include "core/base/wire/log.h"
#include "core/trace/events/run_events.h"

namespace loaderscope::inline sources {

/// Whether the id is of our own PID namespace. Any other means nothing to kill() or /proc.
constexpr bool isReachable(std::uint32_t process) {
    return process < LS_LOG_FOREIGN_TASKS;
}

struct LogRecord {
    std::string_view fields() const { return whole.substr(sizeof header); }

    ls_record_header header{};
    std::string_view whole;
};

/// Reads one process's log while it grows, and removes the files that it has read.
class ProcessLog {
public:
    /// `stem` is the path of the log's files up to their numbers.
    ProcessLog(std::string stem, std::uint64_t firstFile)
        : stem_(std::move(stem)), number_(firstFile), firstKept_(firstFile) {}

    /// Opens its first file.
    Result<void> open();
    /// Takes note of the records committed since the last look.
    void refresh();
    /// The next record, which lasts until it is popped; null if none has been committed.
    const LogRecord* peek();
    void pop();
    /// For a record that makes no sense. Nothing more is read.
    void markDamaged() { damaged_ = true; }
    /// What the process could not write, or has overwritten.
    std::optional<event::EventsLost> loss() const;
    /// Removes the files that have been read to their ends, and returns what they added to the backlog.
    std::uint64_t removeReadFiles();
    /// For a log that is done with. False if a file is left.
    bool removeLastFile();

private:
    /// False if the log has fewer, for now.
    bool buffer(std::size_t bytes);
    /// False unless the file is read and the log has gone on to another.
    bool turnToNextFile();
    std::string pathOf(std::uint64_t number) const;

    std::string stem_;
    std::uint64_t number_;
    std::uint64_t firstKept_;
    std::uint64_t keptBytes_ = 0;    ///< Of the files from `firstKept_` to the one before `number_`.
    std::uint64_t lostRecords_ = 0;  ///< Of earlier files.
    std::optional<File> file_;
    ls_log_header header_{};
    std::uint64_t bufferedUpTo_ = 0;  ///< Like `record_bytes`, from the first record.
    std::string buffer_;
    std::size_t consumed_ = 0;
    bool damaged_ = false;
    LogRecord next_;
};

}  // namespace loaderscope::inline sources
