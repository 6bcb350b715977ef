#pragma once

#include <cstdint>
#include <iterator>

namespace loaderscope::inline sources {

/// In a map from addresses to things that have `bytes`: the one that holds the address, or end().
template <class Ranges> auto rangeHolding(Ranges& ranges, std::uint64_t address) {
    const auto next = ranges.upper_bound(address);
    if (next == ranges.begin()) return ranges.end();
    const auto found = std::prev(next);
    return address - found->first < found->second.bytes ? found : ranges.end();
}

}  // namespace loaderscope::inline sources
