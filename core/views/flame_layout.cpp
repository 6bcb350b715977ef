#include "core/views/flame_layout.h"

#include <algorithm>
#include <tuple>

namespace loaderscope::inline views {

std::vector<FlameCall> layOutFlames(std::span<const FlamePath> paths, int widthPixels) {
    constexpr std::size_t deepest = 128;
    FlameCall root;
    std::uint64_t total = 0;
    for (const FlamePath& path : paths) {
        root.paths.push_back(root.paths.size());
        total += path.weight;
    }
    if (total == 0) return {};
    const std::uint64_t narrowest =
        std::max<std::uint64_t>(1, total / static_cast<std::uint64_t>(std::max(widthPixels / 2, 1)));
    std::vector<FlameCall> calls;
    for (std::vector<FlameCall> pending{std::move(root)}; !pending.empty();) {
        const FlameCall& caller = calls.emplace_back(std::move(pending.back()));
        pending.pop_back();
        // In order of name and line, so that a box stays put while sizes change.
        std::map<std::tuple<std::string_view, std::uint32_t, std::string_view>, std::pair<FlameCall, std::uint64_t>>
            callees;
        const auto depth = static_cast<std::size_t>(caller.depth);
        for (const std::size_t path : caller.paths) {
            if (depth == std::min(paths[path].frames.size(), deepest)) continue;
            const StackFrame* frame = paths[path].frames[depth];
            auto& [callee, weight] = callees[{frame->file, frame->line, frame->function}];
            callee.frame = frame;
            callee.paths.push_back(path);
            weight += paths[path].weight;
        }
        const auto first = std::ssize(pending);
        std::uint64_t offset = caller.offset;
        for (auto& [key, entry] : callees) {
            auto& [callee, weight] = entry;
            if (weight >= narrowest)
                pending.push_back({caller.depth + 1, offset, callee.frame, std::move(callee.paths)});
            offset += weight;
        }
        std::reverse(pending.begin() + first, pending.end());
    }
    return calls;
}

}  // namespace loaderscope::inline views
