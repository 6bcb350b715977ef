#pragma once

#include <functional>
#include <span>

namespace loaderscope::test {

/// Kinds of frame that optimised code has. The twins' are equally large, and one function makes both allocas.
enum class FrameKind { Twin, OtherTwin, Large, ShortAlloca, LongAlloca, HalfMegabyte };

/// Calls `innermost` through a frame of each kind, outermost first.
void callThrough(std::span<const FrameKind> kinds, const std::function<void()>& innermost);

/// Calls `innermost` twice at one depth. The second path is a call shorter, and an alloca spans the return address that
/// the first has left, so that only a saved frame pointer tells the two apart.
void callOverAnOldFrame(const std::function<void()>& innermost);

}  // namespace loaderscope::test
