#pragma once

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

}  // namespace loaderscope
