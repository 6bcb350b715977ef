#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace loaderscope::inline datasets {

/// The Python values that npy headers are made of.
struct PythonLiteral {
    enum class Kind { String, Integer, Boolean, Sequence, Dictionary };

    Kind kind = Kind::String;
    std::string text;
    std::int64_t number = 0;           ///< A Boolean's is 0 or 1.
    std::vector<PythonLiteral> items;  ///< A dictionary's keys and values alternate.

    /// A dictionary's value for a string key, or null.
    const PythonLiteral* find(std::string_view key) const;
};

/// Nothing unless the text is one literal. It is parsed, never evaluated. Strings come out as UTF-8.
std::optional<PythonLiteral> parsePythonLiteral(std::string_view text, bool isLatin1);

}  // namespace loaderscope::inline datasets
