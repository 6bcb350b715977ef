#pragma once

#include "core/base/file.h"
#include "core/events/run_events.h"
#include "core/wire/log.h"

namespace loaderscope {

struct LogRecord {
    std::string_view fields() const { return whole.substr(sizeof header); }

    ls_record_header header{};
    std::string_view whole;
};

/// Reads one process's log while it grows, and frees the disk space of what it has read.
class ProcessLog {
public:
    explicit ProcessLog(File file) : file_(std::move(file)) {}

    /// Takes note of the records committed since the last look.
    void refresh();
    /// The next record, which lasts until it is popped; null if none has been committed.
    const LogRecord* peek();
    void pop();
    /// For a record that makes no sense. Nothing more is read.
    void markDamaged() { damaged_ = true; }
    /// What the process could not write, or has overwritten.
    std::optional<event::EventsLost> loss() const;

private:
    /// False if the log has fewer, for now.
    bool buffer(std::size_t bytes);

    File file_;
    ls_log_header header_{};
    std::uint64_t bufferedUpTo_ = 0;  ///< Like `record_bytes`, from the first record.
    std::string buffer_;
    std::size_t consumed_ = 0;
    bool damaged_ = false;
    LogRecord next_;
};

}  // namespace loaderscope
