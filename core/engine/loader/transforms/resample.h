#pragma once

#include <cstdint>
#include <utility>

namespace loaderscope::inline engine {

/// One axis of a resize, of which only a part may be wanted, and only a part of the source at hand.
struct Resampling {
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    std::int64_t firstMade = 0;
    std::int64_t made = outputs;
    std::int64_t firstHeld = 0;
    std::int64_t held = inputs;
};

/// The first input that the outputs to be made depend on, and the one after the last. These must be held.
std::pair<std::int64_t, std::int64_t> inputsOf(const Resampling& axis);

/// Pillow's antialiased bilinear filter between packed 8-bit RGB pictures, neither of them empty. The result is
/// Pillow's own, except on tall pictures, whose columns Pillow may filter first: then it is within one level.
void resampleRgb(const std::uint8_t* source, const Resampling& down, const Resampling& across, std::uint8_t* target);

}  // namespace loaderscope::inline engine
