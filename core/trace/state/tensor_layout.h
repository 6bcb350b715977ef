#pragma once

#include "core/trace/events/object_events.h"

namespace loaderscope::inline trace {

/// A source may describe a stacked field by its shape alone.
void placeStackedSamples(event::TensorDescribed& tensor, std::size_t slots);

/// Takes the newer description. A copy that is described by its shape alone is collated as the original was.
void redescribe(event::TensorDescribed& known, const event::TensorDescribed& newer);

}  // namespace loaderscope::inline trace
