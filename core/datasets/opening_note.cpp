#include "core/datasets/opening_note.h"

#include "core/base/units.h"

#include <fmt/format.h>
#include <span>

namespace loaderscope::inline datasets {

std::string someOf(const std::vector<std::string>& names) {
    constexpr std::size_t mostNamed = 8;
    if (names.size() < 2) return names.empty() ? "" : names.front();
    const bool isCut = names.size() > mostNamed + 1;
    const std::span named = std::span(names).first(isCut ? mostNamed : names.size() - 1);
    return fmt::format("{} and {}", fmt::join(named, ", "),
                       isCut ? formatCount(names.size() - mostNamed) + " more" : names.back());
}

}  // namespace loaderscope::inline datasets
