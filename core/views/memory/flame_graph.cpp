#include "core/views/memory/flame_graph.h"

#include "core/views/flame_layout.h"
#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>
#include <map>

namespace loaderscope::inline views {
namespace {

/// The live blocks of one stack, or of all that share a path.
struct FlameLoad {
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    const BlockState* largest = nullptr;
    bool highlighted = false;

    void add(const FlameLoad& more) {
        bytes += more.bytes;
        blocks += more.blocks;
        highlighted = highlighted || more.highlighted;
        if (!largest || more.largest->allocation.bytes > largest->allocation.bytes) largest = more.largest;
    }
};

std::vector<const StackFrame*> flamePathOf(const std::vector<StackFrame>& frames) {
    static const StackFrame unknown{.function = "Unknown site"};
    const auto innermost = std::ranges::find_if(frames, &StackFrame::isUser);
    std::vector<const StackFrame*> path;
    for (auto frame = frames.end(); frame != frames.begin();) {
        --frame;
        if (innermost == frames.end() || frame->isUser) path.push_back(&*frame);
        // The innermost frame of all says more than the wrappers of a module's call.
        if (frame == frames.begin() && innermost != frames.end() && !frame->isUser) path.push_back(&*frame);
    }
    if (path.empty()) path.push_back(&unknown);
    return path;
}

}  // namespace

std::vector<FlameBox> queryFlameGraph(const RunIndex& run, SpaceId space, int widthPixels, NodeId selected) {
    std::map<StackId, FlameLoad> byStack;
    for (const auto& [id, block] : run.state().blocks) {
        if (block.live() && block.allocation.space == space)
            byStack[block.allocated.stack].add({block.allocation.bytes, 1, &block, id == selected});
    }
    std::vector<const FlameLoad*> loads;
    std::vector<FlamePath> paths;
    for (const auto& [stack, load] : byStack) {
        paths.push_back({flamePathOf(run.catalog().frames(stack)), load.bytes});
        loads.push_back(&load);
    }
    const auto siteOf = [&](const FlameLoad& load) { return run.history().siteNumber(load.largest->allocated.stack); };
    const StackFrame root{.function = spaceName(run.catalog(), space)};
    std::vector<FlameBox> boxes;
    for (const FlameCall& call : layOutFlames(paths, widthPixels)) {
        FlameLoad total;
        for (const std::size_t path : call.paths) total.add(*loads[path]);
        const StackFrame& frame = call.frame ? *call.frame : root;
        const bool isSite = call.frame && std::ranges::all_of(call.paths, [&](std::size_t path) {
                                return siteOf(*loads[path]) == siteOf(total);
                            });
        boxes.push_back({call.depth, call.offset, total.bytes, total.blocks, frame.function, placeName(frame),
                         frame.isUser, total.highlighted, total.largest->allocation.block, siteOf(total), isSite});
    }
    return boxes;
}

}  // namespace loaderscope::inline views
