#include "core/record/process_log.h"

#include "core/base/units.h"

#include <fcntl.h>

namespace loaderscope {

void ProcessLog::refresh() {
    // A log that is shorter than its header has only just been created.
    ls_log_header header{};
    if (file_.readExactly(0, std::as_writable_bytes(std::span(&header, 1)))) header_ = header;
}

const LogRecord* ProcessLog::peek() {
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
    if (header_.lost_records > 0 || header_.record_bytes == 0)
        return event::EventsLost{header_.lost_records, "a process could not write to its log; the disk may be full"};
    return std::nullopt;
}

bool ProcessLog::buffer(std::size_t bytes) {
    if (buffer_.size() - consumed_ >= bytes) return true;
    if (header_.record_bytes <= bufferedUpTo_) return false;
    buffer_.erase(0, std::exchange(consumed_, 0));
    const std::size_t kept = buffer_.size();
    const std::size_t wanted =
        std::min(header_.record_bytes - bufferedUpTo_, std::max<std::uint64_t>(bytes, 256 * KiB));
    buffer_.resize(kept + wanted);
    damaged_ =
        !file_.readExactly(sizeof header_ + bufferedUpTo_, std::as_writable_bytes(std::span(buffer_).subspan(kept)));

    // Whole mebibytes go, except the first, which has the header. Where holes are not supported the log just stays.
    const std::uint64_t freedUpTo = std::max(MiB, bufferedUpTo_ / MiB * MiB);
    bufferedUpTo_ += wanted;
    if (const std::uint64_t end = bufferedUpTo_ / MiB * MiB; end > freedUpTo) {
        ::fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(freedUpTo),
                    static_cast<off_t>(end - freedUpTo));
    }
    return !damaged_ && buffer_.size() >= bytes;
}

}  // namespace loaderscope
