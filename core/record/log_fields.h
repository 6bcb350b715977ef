#pragma once

#include "core/base/ids.h"
#include "core/events/field_codec.h"
#include "core/record/process_log.h"

namespace loaderscope {

/// Reads a record that exists only in logs. Missing fields keep their values. False if it is malformed.
template <class... Fields> bool readLogFields(const LogRecord& record, Fields&... fields) {
    struct Group {
        std::tuple<Fields&...> all;
        std::tuple<Fields&...> fields() { return all; }
    } group{{fields...}};
    FieldReader reader(record.fields());
    reader.readFields(group);
    return reader.ok();
}

/// Absent unless the id stands for whichever block holds an address. See core/wire/log.h.
inline std::optional<std::uint64_t> addressIn(NodeId block) {
    const auto id = static_cast<std::uint64_t>(block);
    return id % 2 == 1 ? std::optional(id >> 1) : std::nullopt;
}

}  // namespace loaderscope
