#include "app/cli/run_files.h"

#include "core/sources/merging/merging.h"

namespace loaderscope::cli {

ImportProgress drawnOn(ProgressBar& bar, double from, double to) {
    return [&bar, from, to](double fraction) {
        bar.update(from + fraction * (to - from));
        return true;
    };
}

std::vector<std::filesystem::path> pathsIn(const Invocation& call) {
    std::vector paths{call.path};
    paths.insert(paths.end(), call.morePaths.begin(), call.morePaths.end());
    return paths;
}

Result<TraceReader> openRunWithProgress(const std::vector<std::filesystem::path>& paths) {
    if (const auto warning = paths.size() == 1 ? warningOfHiddenParts(paths.front()) : std::nullopt)
        printWarning(*warning);
    ProgressBar bar("Reading");
    return openRun(paths, drawnOn(bar, 0, 1));
}

}  // namespace loaderscope::cli
