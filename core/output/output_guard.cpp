#include "core/output/output_guard.h"

#include "core/engine/loader/sampler.h"
#include "core/sources/snapshot/opening.h"

namespace loaderscope::inline output {

Result<void> checkNotInDataset(const std::filesystem::path& output, const Dataset& dataset) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(output, ignored) || looksLikeTrace(output)) return {};
    const auto check = [&](const std::filesystem::path& file) -> Result<void> {
        if (!std::filesystem::equivalent(file, output, ignored)) return {};
        return fail({.cause = "writing it would replace a file of the dataset",
                     .fix = "choose another name for the output",
                     .file = output});
    };
    LS_TRY(check(dataset.info().path));
    LS_ASSIGN(const std::uint64_t samples, waitForSize(dataset, {}));
    for (const Error& problem : dataset.problems()) LS_TRY(check(problem.file));
    std::string previous;
    for (std::uint64_t index = 0; index < samples; ++index) {
        LS_ASSIGN(SampleOrigin origin, dataset.locate(index));
        if (origin.file != previous) LS_TRY(check(origin.file));
        previous = std::move(origin.file);
    }
    return {};
}

Result<void> checkNotARun(const std::filesystem::path& output) {
    std::error_code ignored;
    if (!std::filesystem::exists(output, ignored) || !(looksLikeTrace(output) || looksLikeSnapshot(output))) return {};
    return fail({.cause = "writing it would replace a trace or snapshot",
                 .fix = "choose another name for the output",
                 .file = output});
}

}  // namespace loaderscope::inline output
