#include "core/sources/record/examples.h"

#include "core/base/locations.h"
#include "core/sources/record/launch/temporary_folder.h"
#include "core/sources/record/recorder.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline sources {

std::span<const ExampleInfo> examples() {
    static constexpr ExampleInfo all[] = {
        {"copied-dataset", "A copied dataset",
         "A dataset that owns a raw array is passed by value, and every copy frees the array."},
        {"leaked-handle", "A leaked handle", "A wrapper stores its native handle in one field and releases another."},
        {"batch-layouts", "Batch layouts",
         "A ragged batch is resized, split up and shared; one kept sample holds its whole buffer."},
        {"missing-part", "A missing part", "An OFRecord folder lacks its first part, and the epochs come up short."},
        {"shared-tensor", "A shared tensor",
         "A tensor is borrowed, then reshaped by its owner while it is still read."},
    };
    return all;
}

Result<ExampleInfo> findExample(std::string_view name) {
    std::string names;
    for (const ExampleInfo& example : examples()) {
        if (example.name == name) return example;
        names += fmt::format("{}{}", names.empty() ? "" : ", ", example.name);
    }
    return fail({.cause = fmt::format("there is no example named \"{}\"", name),
                 .fix = "choose one of " + names,
                 .kind = ErrorKind::NotFound});
}

std::filesystem::path exampleSourceFolder() {
    return installationFolder() / "libexec/loaderscope/examples/sources";
}

Result<void> recordExample(std::string_view name, bool fixed, TraceWriter& trace, const std::stop_token& stop) {
    LS_ASSIGN(const ExampleInfo example, findExample(name));
    // An example that is stopped cannot remove its own files.
    LS_ASSIGN(const TemporaryFolder files, TemporaryFolder::create());
    const std::filesystem::path folder = installationFolder() / "libexec/loaderscope/examples";
    const std::string executable = folder / fmt::format("{}{}", name, fixed ? "-fixed" : "");
    RecordedProgram program{.command = {executable},
                            .environment = {"TMPDIR=" + files.path().string()},
                            .sources = {exampleSourceFolder(), "app/examples", "support", folder},
                            .mainSource = fmt::format("{}.cpp", name),
                            .keepsSource = true,
                            .source = {.kind = "example",
                                       .title = std::string(name),
                                       .attributes = {{"example", std::string(name)},
                                                      {"fixed", fixed ? "true" : "false"},
                                                      {"summary", std::string(example.summary)}}}};
    std::ranges::replace(program.mainSource, '-', '_');

    Result<event::ProcessEnded> ended = recordProgram(program, trace, stop);
    if (!ended) {
        if (ended.error().file == executable)
            ended.error().fix = "build the target loaderscope_examples, as scripts/run does";
        return fail(std::move(ended.error()));
    }
    if (stop.stop_requested()) return fail({.cause = "the example was stopped", .kind = ErrorKind::Cancelled});
    if (!ended->signal && ended->exitCode.value_or(0) == 0) return {};
    return fail({.cause = ended->signal ? fmt::format("the example was ended by signal {}", *ended->signal)
                                        : fmt::format("the example exited with status {}", *ended->exitCode),
                 .fix = "check that there is free memory, and free space in the temporary folder",
                 .kind = ErrorKind::System,
                 .file = executable});
}

}  // namespace loaderscope::inline sources
