#include "core/views/memory/flame_graph.h"

#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace loaderscope::inline views {
namespace {

constexpr std::size_t deepestFlame = 128;

/// The live blocks of one stack, or of all that share a path.
struct FlameLoad {
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    const BlockState* largest = nullptr;
    bool highlighted = false;
    std::vector<const StackFrame*> path;  ///< Outermost first.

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
    for (auto frame = frames.end(); frame != frames.begin() && path.size() < deepestFlame;) {
        --frame;
        if (innermost == frames.end() || frame->isUser) path.push_back(&*frame);
        // The innermost frame of all says more than the wrappers of a module's call.
        if (frame == frames.begin() && innermost != frames.end() && !frame->isUser) path.push_back(&*frame);
    }
    if (path.empty()) path.push_back(&unknown);
    return path;
}

class FlameBuilder {
public:
    FlameBuilder(const RunIndex& run, std::uint64_t narrowestBytes) : run_(run), narrowestBytes_(narrowestBytes) {}

    /// `loads` share their first `depth` frames, of which `frame` is the last.
    void add(const StackFrame& frame, const std::vector<const FlameLoad*>& loads, std::size_t depth,
             std::uint64_t offsetBytes) {
        struct Callee {
            std::uint64_t bytes = 0;
            std::vector<const FlameLoad*> loads;
        };
        FlameLoad total;
        std::map<std::tuple<std::string_view, std::uint32_t, std::string_view>, Callee> byFrame;
        for (const FlameLoad* load : loads) {
            total.add(*load);
            if (depth == load->path.size()) continue;
            Callee& callee = byFrame[{load->path[depth]->file, load->path[depth]->line, load->path[depth]->function}];
            callee.bytes += load->bytes;
            callee.loads.push_back(load);
        }
        const auto siteOf = [&](const FlameLoad* load) {
            return run_.history().siteNumber(load->largest->allocated.stack);
        };
        const bool isSite = depth > 0 && std::ranges::count(loads, siteOf(&total), siteOf) == std::ssize(loads);
        boxes.push_back({static_cast<int>(depth), offsetBytes, total.bytes, total.blocks, frame.function,
                         placeName(frame), frame.isUser, total.highlighted, total.largest->allocation.block,
                         siteOf(&total), isSite});
        // In order of name and line, so that a box stays put while sizes change.
        for (const auto& [key, callee] : byFrame) {
            if (callee.bytes >= narrowestBytes_)
                add(*callee.loads.front()->path[depth], callee.loads, depth + 1, offsetBytes);
            offsetBytes += callee.bytes;
        }
    }

    std::vector<FlameBox> boxes;

private:
    const RunIndex& run_;
    std::uint64_t narrowestBytes_;
};

}  // namespace

std::vector<FlameBox> queryFlameGraph(const RunIndex& run, SpaceId space, int widthPixels, NodeId selected) {
    std::map<StackId, FlameLoad> byStack;
    for (const auto& [id, block] : run.state().blocks) {
        if (block.live() && block.allocation.space == space)
            byStack[block.allocated.stack].add({block.allocation.bytes, 1, &block, id == selected});
    }
    std::vector<const FlameLoad*> loads;
    std::uint64_t totalBytes = 0;
    for (auto& [stack, load] : byStack) {
        load.path = flamePathOf(run.catalog().frames(stack));
        loads.push_back(&load);
        totalBytes += load.bytes;
    }
    if (totalBytes == 0) return {};
    FlameBuilder builder(
        run, std::max<std::uint64_t>(1, totalBytes / static_cast<std::uint64_t>(std::max(widthPixels / 2, 1))));
    builder.add({.function = spaceName(run.catalog(), space)}, loads, 0, 0);
    return std::move(builder.boxes);
}

}  // namespace loaderscope::inline views
