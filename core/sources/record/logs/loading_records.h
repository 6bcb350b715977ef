#pragma once

#include "core/sources/record/logs/log_fields.h"
#include "core/trace/events/event.h"

#include <functional>

namespace loaderscope::inline sources {

/// Whether it is one of the short forms in which a log has stages and samples, of which there are millions.
inline bool isPackedLoading(const LogRecord& record) {
    return isOfKind<logged::StageChanged>(record) || isOfKind<logged::SamplesPacked>(record);
}

/// Visits the events that such a record stands for. False if it is malformed.
bool unpackLoading(const LogRecord& record, const std::function<void(Event&)>& visit);

}  // namespace loaderscope::inline sources
