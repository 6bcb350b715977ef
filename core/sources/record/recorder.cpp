#include "core/sources/record/recorder.h"

#include "core/sources/record/recording.h"
#include "core/trace/file/trace_writer.h"

#include <thread>

namespace loaderscope::inline sources {

Result<event::ProcessEnded> recordProgram(const RecordedProgram& program, TraceWriter& trace,
                                          const std::stop_token& stop) {
    constexpr std::chrono::milliseconds drainInterval{20};
    LS_ASSIGN(const auto recording, Recording::start(program, [&](const Event& event) { trace.append(event); }));
    while (!recording->end() && !stop.stop_requested()) {
        LS_ASSIGN(const bool isLevel, recording->advance());
        LS_TRY(trace.flush());
        if (isLevel) std::this_thread::sleep_for(drainInterval);
    }
    LS_ASSIGN(const event::ProcessEnded end, recording->finish());
    LS_TRY(trace.finish());
    return end;
}

}  // namespace loaderscope::inline sources
