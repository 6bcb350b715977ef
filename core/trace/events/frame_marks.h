#pragma once

/// The functions of frames that stand for others in a recorded stack.
namespace loaderscope::inline trace::frame_mark {

inline constexpr const char* omitted = "…";
/// Python's machinery for importing.
inline constexpr const char* importing = "<import>";

}  // namespace loaderscope::inline trace::frame_mark
