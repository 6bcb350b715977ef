#include "core/findings/owners/memory_roles.h"

#include "core/trace/events/frame_marks.h"

namespace loaderscope::inline findings {
namespace {

struct RoleClue {
    std::string_view inFile;
    std::string_view inFunction;
    MemoryRole role;
};

constexpr RoleClue roleClues[] = {
    {"", "BlasHandle", MemoryRole::Libraries},
    {"", "Workspace", MemoryRole::Libraries},
    {"torch/optim/", "", MemoryRole::Optimizer},
    {"", "torch::optim::", MemoryRole::Optimizer},
    {"", "torch::autograd::Engine", MemoryRole::Gradients},
    {"", "Backward", MemoryRole::Gradients},
    {"", "backward", MemoryRole::Gradients},
    {"", "forward", MemoryRole::Activations},
    {"torch/nn/functional.py", "", MemoryRole::Activations},
    {"torch/nn/modules/module.py", "_call_impl", MemoryRole::Activations},
    {"torch/nn/modules/module.py", "_apply", MemoryRole::Parameters},
    {"torch/nn/modules/module.py", "convert", MemoryRole::Parameters},
    {"torch/nn/modules/", "__init__", MemoryRole::Parameters},
    {"", "from_pretrained", MemoryRole::Parameters},
    {"torch/utils/data/", "", MemoryRole::Batches},
};

}  // namespace

std::string_view jsonNameOf(MemoryRole role) {
    constexpr std::array<std::string_view, memoryRoleCount> keys{"dataset",   "batches",     "parameters", "gradients",
                                                                 "optimizer", "activations", "variables",  "libraries",
                                                                 "files",     "allocator",   "unknown"};
    return keys.at(static_cast<std::size_t>(role));
}

std::string_view nameOf(MemoryRole role) {
    switch (role) {
    case MemoryRole::Variables: return "other variables";
    case MemoryRole::Files: return "mapped files";
    case MemoryRole::Allocator: return "kept free";
    default: return jsonNameOf(role);
    }
}

bool isOfImport(const Catalog& catalog, StackId stack) {
    const std::vector<StackFrame>& frames = catalog.frames(stack);
    const auto telling = std::ranges::find_if(
        frames, [](const StackFrame& frame) { return frame.isUser || frame.function == frame_mark::importing; });
    return telling != frames.end() && !telling->isUser;
}

MemoryRole inferRole(const Catalog& catalog, StackId stack) {
    if (isOfImport(catalog, stack)) return MemoryRole::Libraries;
    // Innermost first, since a checkpointed forward pass runs inside the backward one.
    for (const StackFrame& frame : catalog.frames(stack)) {
        for (const RoleClue& clue : roleClues) {
            if (frame.file.find(clue.inFile) != std::string::npos &&
                frame.function.find(clue.inFunction) != std::string::npos)
                return clue.role;
        }
    }
    return MemoryRole::Unknown;
}

}  // namespace loaderscope::inline findings
