#include "tests/capture/recorded.h"

#include "core/base/locations.h"
#include "core/trace/file/trace_reader.h"

namespace loaderscope::test {

Recorded::Recorded(const TraceWriter& writer) {
    TraceReader trace = valueOf(TraceReader::open(valueOf(writer.reopen())));
    valueOf(trace.forEach(0, trace.eventCount(), [&](const Event& event) { rules.apply(events.emplace_back(event)); }));
    complete = trace.complete();
}

RecordedProgram scenario(const std::string& name) {
    return {.command = {installationFolder() / "bin/capture_scenarios", name},
            .sources = {testsFolder() / "capture", "tests/capture"},
            .keepsSource = true};
}

Recorded recordScenario(const std::string& name) {
    const auto writer = valueOf(TraceWriter::createScratch());
    if (valueOf(recordProgram(scenario(name), *writer)).exitCode.value_or(0) != 0)
        throw std::runtime_error("the scenario failed: " + name);
    return Recorded(*writer);
}

}  // namespace loaderscope::test
