#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline workbench {

struct ChatTurn {
    std::string role;
    std::string content;
};

/// Empty unless the field holds chat messages: as JSON, or as the texts that go with a sibling's roles.
std::vector<ChatTurn> conversationIn(const Field& field, std::span<const Field> siblings);

}  // namespace loaderscope::inline workbench
