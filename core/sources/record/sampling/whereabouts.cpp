#include "core/sources/record/sampling/whereabouts.h"

#include "core/base/atomic_file.h"
#include "core/sources/record/control/pause_control.h"
#include "core/trace/events/event.h"
#include "core/trace/events/field_codec.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/state/catalog.h"

#include <fstream>
#include <thread>

namespace loaderscope::inline sources {
namespace {

constexpr const char* whereaboutsFile = "whereabouts";

/// The first event has the attributes that lead to the recorder.
Result<std::filesystem::path> logFolderOfRecording(const std::filesystem::path& path) {
    LS_ASSIGN(const TraceReader trace, TraceReader::open(path));
    Catalog catalog;
    if (Event first; TraceStream(trace).next(first).value_or(false)) catalog.apply(first);
    std::filesystem::path folder(catalog.attribute(controlFolderAttribute));
    const std::uint64_t token =
        std::strtoull(std::string(catalog.attribute(controlTokenAttribute)).c_str(), nullptr, 10);
    const Result<PauseControl> pausing = PauseControl::open(folder, token);
    if (trace.complete() || !pausing || !pausing->isRecording()) {
        return fail(
            {.cause = "no program is being recorded into it on this machine",
             .fix = "ask on the machine where the job runs, as its user; for a run that has ended, use `report`",
             .file = path});
    }
    return folder;
}

}  // namespace

Result<void> writeWhereabouts(const std::filesystem::path& logFolder, std::uint64_t question,
                              const std::vector<ThreadWhereabouts>& threads) {
    std::string bytes;
    FieldWriter writer(bytes);
    writer.write(question);
    writer.write(threads);
    return writeFileAtomically(logFolder / whereaboutsFile, asBytes(bytes));
}

Result<std::vector<ThreadWhereabouts>> askWhereabouts(const std::filesystem::path& trace) {
    using namespace std::chrono_literals;
    LS_ASSIGN(const std::filesystem::path folder, logFolderOfRecording(trace));
    LS_ASSIGN(const ControlFile control, ControlFile::open(folder));
    const std::uint64_t question = ++std::atomic_ref(control->stacks_asked);
    for (const auto deadline = std::chrono::steady_clock::now() + 10s; std::chrono::steady_clock::now() < deadline;
         std::this_thread::sleep_for(20ms)) {
        std::ifstream file(folder / whereaboutsFile, std::ios::binary);
        const std::string bytes(std::istreambuf_iterator<char>(file), {});
        FieldReader reader(bytes);
        std::uint64_t answered = 0;
        std::vector<ThreadWhereabouts> threads;
        reader.read(answered);
        reader.read(threads);
        if (reader.ok() && answered >= question) return threads;
    }
    return fail({.cause = "its recorder did not answer in 10 s", .fix = "see whether that is stopped", .file = trace});
}

}  // namespace loaderscope::inline sources
