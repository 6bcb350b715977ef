#include "core/record/process_log.h"

#include "core/base/units.h"
#include "core/events/codec.h"
#include "core/events/field_codec.h"

#include <fcntl.h>

namespace loaderscope {

void ProcessLog::refresh() {
    // A log that is shorter than its header has only just been created.
    ls_log_header header{};
    if (file_.readExactly(0, std::as_writable_bytes(std::span(&header, 1)))) header_ = header;
}

std::optional<std::int64_t> ProcessLog::nextTimeNs() {
    while (!next_ && !damaged_ && buffer(sizeof(ls_record_header))) {
        const auto header = loadUnaligned<ls_record_header>(asBytes(buffer_).data() + consumed_);
        // Only whole records are committed, so one that does not fit has been overwritten by a stray pointer.
        damaged_ = header.size < sizeof header || header.size > LS_LOG_MAX_RECORD_BYTES || !buffer(header.size);
        if (!damaged_) readRecord(header);
    }
    return next_ ? std::optional(next_->stamp.timeNs) : std::nullopt;
}

Event ProcessLog::take(StackTable& stacks) {
    Event event = *std::exchange(next_, std::nullopt);
    const auto* created = event.as<event::ObjectCreated>();
    const bool makesCopy = created && created->origin != Origin::New;
    const auto [known, isNew] = knownStacks_.try_emplace({std::exchange(nextStack_, {}), makesCopy});
    if (isNew) known->second = stacks.define(known->first.first, symbols_, makesCopy);
    event.stamp.stack = known->second;
    return event;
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
    const std::size_t wanted = std::min(header_.record_bytes - bufferedUpTo_, std::max<std::uint64_t>(bytes, MiB));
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

void ProcessLog::readRecord(const ls_record_header& header) {
    std::string_view record = std::string_view(buffer_).substr(consumed_, header.size);
    consumed_ += header.size;
    FieldReader fields(record.substr(sizeof header));
    if (header.kind == LS_LOG_STACK) {
        nextStack_.clear();
        fields.read(nextStack_);
    } else if (header.kind == LS_LOG_MODULE) {
        std::string path;
        std::uint64_t loadBias = 0;
        fields.read(path);
        fields.read(loadBias);
        if (fields.ok()) symbols_.addModule(path, loadBias);
    } else if (Result<Event> event = decodeRecord(record)) {
        next_ = std::move(*event);
    } else {
        damaged_ = true;
    }
    damaged_ = damaged_ || !fields.ok();
}

}  // namespace loaderscope
