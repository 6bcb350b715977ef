#pragma once

#include "core/sources/record/logs/process_log.h"
#include "core/trace/events/field_codec.h"
#include "core/trace/events/log_records.h"

namespace loaderscope::inline sources {

template <class Kind> bool isOfKind(const LogRecord& record) {
    return record.header.kind == Kind::declaration.number;
}

/// Absent if the record is malformed.
template <class Kind> std::optional<Kind> decodeAs(const LogRecord& record) {
    Kind decoded;
    FieldReader reader(record.fields());
    reader.readFields(decoded);
    return reader.ok() ? std::optional(std::move(decoded)) : std::nullopt;
}

/// The id that the trace has for a process which another has named by the id of their own PID namespace.
inline std::uint32_t processNamedBy(const LogRecord& record, std::uint32_t id) {
    return id == 0 ? 0 : id + (record.header.process - record.header.process % LS_LOG_FOREIGN_TASKS);
}

/// Absent unless the id stands for whichever block holds an address. See core/base/wire/log.h.
inline std::optional<std::uint64_t> addressIn(NodeId block) {
    const auto id = static_cast<std::uint64_t>(block);
    return id % 2 == 1 ? std::optional(id >> 1) : std::nullopt;
}

}  // namespace loaderscope::inline sources
