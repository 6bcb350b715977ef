#pragma once

#include "core/datasets/survey/filter.h"

namespace loaderscope::inline datasets {

struct FilterToken {
    enum class Kind { Word, QuotedName, Text, Number, Symbol, End };

    Kind kind = Kind::End;
    std::string text;  ///< Without quotes and escapes.
    std::size_t offsetBytes = 0;
    std::size_t sizeBytes = 0;

    /// Whether it is that symbol, or that word in any letter case.
    bool is(std::string_view spelling) const;
};

/// The last token is always an End.
tl::expected<std::vector<FilterToken>, FilterError> splitFilter(std::string_view text);

bool equalIgnoringCase(std::string_view left, std::string_view right);

}  // namespace loaderscope::inline datasets
