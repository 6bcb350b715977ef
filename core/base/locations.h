#pragma once

#include <filesystem>

namespace loaderscope::inline base {

/// The folder above the running program's own: it holds bin/, lib/ and libexec/.
std::filesystem::path installationFolder();

/// Loaderscope's part of the user's cache folder. It may not exist yet.
std::filesystem::path cacheFolder();

/// Where short-lived files go: $TMPDIR, or /tmp.
std::filesystem::path scratchFolder();

}  // namespace loaderscope::inline base
