#pragma once

#include "core/base/result.h"

#include <string>
#include <string_view>

namespace loaderscope::inline trace {

struct Event;

/// Appends the event as one record of core/base/wire/records.h.
void encodeRecord(const Event& event, std::string& out);

/// Decodes the record at the front of `in`, and removes it from there.
Result<Event> decodeRecord(std::string_view& in);

}  // namespace loaderscope::inline trace
