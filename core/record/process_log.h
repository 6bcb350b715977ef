#pragma once

#include "core/base/file.h"
#include "core/events/event.h"
#include "core/record/stack_table.h"
#include "core/wire/log.h"

namespace loaderscope {

/// Reads one process's log while it grows, and frees the disk space of what it has read.
class ProcessLog {
public:
    explicit ProcessLog(File file) : file_(std::move(file)) {}

    /// Takes note of the records committed since the last look.
    void refresh();
    /// The time of the next event, if one has been committed.
    std::optional<std::int64_t> nextTimeNs();
    /// The event that nextTimeNs() announced, with its stack defined.
    Event take(StackTable& stacks);
    /// What the process could not write, or has overwritten.
    std::optional<event::EventsLost> loss() const;

private:
    /// False if the log has fewer, for now.
    bool buffer(std::size_t bytes);
    void readRecord(const ls_record_header& header);

    File file_;
    ls_log_header header_{};
    std::uint64_t bufferedUpTo_ = 0;  ///< Like `record_bytes`, from the first record.
    std::string buffer_;
    std::size_t consumed_ = 0;
    bool damaged_ = false;

    std::optional<Event> next_;
    std::vector<std::uint64_t> nextStack_;
    Symbolizer symbols_;
    std::map<std::pair<std::vector<std::uint64_t>, bool>, StackId> knownStacks_;
};

}  // namespace loaderscope
