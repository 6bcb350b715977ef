#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline workbench {

struct ChatTurn {
    std::string role;
    std::string content;
};

/// Empty unless the field holds chat messages: as JSON, or as the first one's words, with the rest in its siblings.
std::vector<ChatTurn> conversationIn(const Field& field, std::span<const Field> siblings);

}  // namespace loaderscope::inline workbench
