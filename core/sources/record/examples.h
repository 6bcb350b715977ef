#pragma once

#include "core/base/result.h"
#include "core/trace/file/trace_writer.h"

#include <span>
#include <stop_token>

namespace loaderscope::inline sources {

struct ExampleInfo {
    std::string_view name;   ///< "copied-dataset"
    std::string_view title;  ///< "A copied dataset"
    std::string_view summary;
};

/// The programs of app/examples, each with one known fault.
std::span<const ExampleInfo> examples();

/// Fails with the list of names.
Result<ExampleInfo> findExample(std::string_view name);

/// Where the paths in an example's stacks start from.
std::filesystem::path exampleSourceFolder();

/// Runs one as a child process, and finishes the trace. Its source has the kind "example", the name as its title, and
/// the attributes "example", "fixed", "summary" and "main-source". A stop request fails it as Cancelled.
Result<void> recordExample(std::string_view name, bool fixed, TraceWriter& trace, const std::stop_token& stop = {});

}  // namespace loaderscope::inline sources
