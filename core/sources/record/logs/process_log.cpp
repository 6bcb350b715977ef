#include "core/sources/record/logs/process_log.h"

#include "core/base/units.h"

#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope::inline sources {

std::string ProcessLog::pathOf(std::uint64_t number) const {
    return fmt::format("{}.{}" LS_LOG_EXTENSION, stem_, number);
}

Result<void> ProcessLog::open() {
    file_.reset();
    LS_ASSIGN(file_, File::openForReading(pathOf(number_)));
    return {};
}

void ProcessLog::refresh() {
    const auto read = [&](ls_log_header& header) {
        return file_ && file_->readExactly(0, std::as_writable_bytes(std::span(&header, 1)));
    };
    // A file that is shorter than its header has only just been created.
    ls_log_header header{};
    if (!read(header)) return;
    // One read may mix an old count of records with the news that the file is full.
    if (header.filled_bytes == 0 || read(header)) header_ = header;
}

bool ProcessLog::turnToNextFile() {
    const bool isRead = bufferedUpTo_ >= header_.record_bytes && consumed_ == buffer_.size();
    if (header_.filled_bytes == 0 || !(isRead || damaged_)) return false;
    const ls_log_header read = std::exchange(header_, {});
    keptBytes_ += read.filled_bytes;
    lostRecords_ += read.lost_records;
    ++number_;
    buffer_.clear();
    bufferedUpTo_ = consumed_ = 0;
    if (!open()) damaged_ = true;
    refresh();
    return true;
}

const LogRecord* ProcessLog::peek() {
    // A damaged log's files are passed over too, or they would pile up.
    while (turnToNextFile()) {
    }
    if (damaged_ || !buffer(sizeof next_.header)) return nullptr;
    next_.header = loadUnaligned<ls_record_header>(asBytes(buffer_).data() + consumed_);
    const std::uint32_t size = next_.header.size;
    // Only whole records are committed, so one that does not fit has been overwritten by a stray pointer.
    damaged_ = size < sizeof next_.header || size > LS_LOG_MAX_RECORD_BYTES || !buffer(size);
    if (damaged_) return nullptr;
    next_.whole = std::string_view(buffer_).substr(consumed_, size);
    return &next_;
}

void ProcessLog::pop() {
    consumed_ += next_.header.size;
}

std::optional<event::EventsLost> ProcessLog::loss() const {
    if (damaged_) return event::EventsLost{0, "a process's log is damaged"};
    const std::uint64_t lost = lostRecords_ + header_.lost_records;
    if (lost > 0 || (number_ == 0 && header_.record_bytes == 0))
        return event::EventsLost{lost, "a process could not write to its log; the disk may be full"};
    return std::nullopt;
}

std::uint64_t ProcessLog::removeReadFiles() {
    for (; firstKept_ < number_; ++firstKept_) ::unlink(pathOf(firstKept_).c_str());
    return std::exchange(keptBytes_, 0);
}

bool ProcessLog::removeLastFile() {
    return ::unlink(pathOf(number_).c_str()) == 0;
}

bool ProcessLog::buffer(std::size_t bytes) {
    if (buffer_.size() - consumed_ >= bytes) return true;
    if (header_.record_bytes <= bufferedUpTo_ || !file_) return false;
    buffer_.erase(0, std::exchange(consumed_, 0));
    const std::size_t kept = buffer_.size();
    const std::size_t wanted =
        std::min(header_.record_bytes - bufferedUpTo_, std::max<std::uint64_t>(bytes, 256 * KiB));
    buffer_.resize(kept + wanted);
    damaged_ =
        !file_->readExactly(sizeof header_ + bufferedUpTo_, std::as_writable_bytes(std::span(buffer_).subspan(kept)));
    bufferedUpTo_ += wanted;
    return !damaged_ && buffer_.size() >= bytes;
}

}  // namespace loaderscope::inline sources
