#pragma once

#include "core/events/event.h"
#include "core/record/log_fields.h"

#include <functional>

namespace loaderscope {

/// Whether it is one of the short forms in which a log has stages and samples, of which there are millions.
inline bool isPackedLoading(const LogRecord& record) {
    return isOfKind<logged::StageChanged>(record) || isOfKind<logged::SamplesPacked>(record);
}

/// Visits the events that such a record stands for. False if it is malformed.
bool unpackLoading(const LogRecord& record, const std::function<void(Event&)>& visit);

}  // namespace loaderscope
