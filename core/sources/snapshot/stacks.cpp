#include "core/sources/snapshot/stacks.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace loaderscope::inline sources {
namespace {

bool holdsAnyOf(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool isPythonFrame(const StackFrame& frame) {
    // A notebook's cell or `python -c` has a name in angle brackets.
    return frame.file.ends_with(".py") || frame.file.ends_with(".ipynb") ||
           (frame.file.starts_with('<') && frame.line > 0 && frame.file != "<invalid>");
}

bool isInstalledPython(std::string_view file) {
    return holdsAnyOf(file, {"site-packages", "dist-packages", "/lib/python", "\\Lib\\", "<frozen ", "/torch/nn/",
                             "/torch/autograd/", "/torch/optim/", "/torch/utils/", "/torch/_"});
}

bool isAutogradNode(const StackFrame& frame) {
    return holdsAnyOf(frame.function, {"autograd::generated::", "AccumulateGrad::", "CppNode<"}) &&
           holdsAnyOf(frame.function, {"::apply"});
}

bool isAboveAllocator(const StackFrame& frame) {
    return !holdsAnyOf(frame.function, {"unwind::", "CapturedTraceback", "gather_with_cpp", "CachingAllocator"});
}

}  // namespace

std::vector<StackFrame> tellingFrames(const Snapshot& snapshot, std::uint32_t stack) {
    std::vector<StackFrame> frames;
    for (const auto tells : {isPythonFrame, isAutogradNode, isAboveAllocator}) {
        for (const std::uint32_t index : snapshot.stacks[stack]) {
            if (!tells(snapshot.frames[index])) continue;
            StackFrame& frame = frames.emplace_back(snapshot.frames[index]);
            frame.isUser = tells == isPythonFrame && !isInstalledPython(frame.file);
            if (tells != isPythonFrame && frame.line == 0) frame.file.clear();
            if (tells != isAutogradNode) continue;
            frame.function.resize(frame.function.find("::apply"));
            if (const std::size_t scope = frame.function.rfind("::"); scope != std::string::npos)
                frame.function.erase(0, scope + 2);
        }
        if (!frames.empty()) break;
    }
    return frames;
}

}  // namespace loaderscope::inline sources
