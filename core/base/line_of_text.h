#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace loaderscope::inline base {

/// Counted from 1, and without its line break. Empty if there is no such line.
inline std::string_view lineOfText(std::string_view text, std::uint32_t line) {
    if (line == 0) return {};
    for (std::uint32_t passed = 1; passed < line && !text.empty(); ++passed)
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace loaderscope::inline base
