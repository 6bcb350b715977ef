#pragma once

#include "core/base/ids.h"
#include "core/events/field_codec.h"
#include "core/record/process_log.h"

namespace loaderscope {

template <class... Fields> struct LooseFields {
    std::tuple<Fields&...> all;
    std::tuple<Fields&...> fields() { return all; }
};

/// Lets variables be read as if they were one struct's fields.
template <class... Fields> LooseFields<Fields...> groupOf(Fields&... fields) {
    return {{fields...}};
}

/// Reads a record that exists only in logs. Missing fields keep their values. False if it is malformed.
template <class... Fields> bool readLogFields(const LogRecord& record, Fields&... fields) {
    auto group = groupOf(fields...);
    FieldReader reader(record.fields());
    reader.readFields(group);
    return reader.ok();
}

/// The id that the trace has for a process which another has named by the id of their own PID namespace.
inline std::uint32_t processNamedBy(const LogRecord& record, std::uint32_t id) {
    return id == 0 ? 0 : id + (record.header.process - record.header.process % LS_LOG_FOREIGN_TASKS);
}

/// Absent unless the id stands for whichever block holds an address. See core/wire/log.h.
inline std::optional<std::uint64_t> addressIn(NodeId block) {
    const auto id = static_cast<std::uint64_t>(block);
    return id % 2 == 1 ? std::optional(id >> 1) : std::nullopt;
}

}  // namespace loaderscope
