#pragma once

#include <string>

namespace loaderscope::inline base {

/// Appends U+FFFD for a number that is no character.
inline void appendUtf8(std::string& text, char32_t character) {
    if (character > 0x10FFFF || (character >= 0xD800 && character < 0xE000)) character = 0xFFFD;
    const int following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    const char32_t lead = following == 0 ? 0 : 0xFF80 >> following;
    text += static_cast<char>(lead | character >> (6 * following));
    for (int shift = 6 * (following - 1); shift >= 0; shift -= 6)
        text += static_cast<char>(0x80 | (character >> shift & 0x3F));
}

}  // namespace loaderscope::inline base
