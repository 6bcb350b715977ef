#include "core/findings/report.h"

#include "core/trace/events/event.h"
#include "core/trace/file/trace_reader.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

std::optional<Error> whyPartIsIncomplete(const Catalog& merged) {
    constexpr const char* fix = "copy or record that trace again";
    if (const std::string_view damage = merged.attribute(damagedPartAttribute); !damage.empty())
        return Error{.cause = std::string(damage), .fix = fix, .kind = ErrorKind::Damaged};
    const std::string_view cut = merged.attribute(cutPartAttribute);
    return cut.empty() ? std::nullopt : std::optional(Error{.cause = std::string(cut), .fix = fix});
}

}  // namespace

bool Report::hasProblems(std::optional<Severity> least) const {
    const auto isSerious = [&](const Finding& finding) { return least && finding.severity <= *least; };
    return std::ranges::any_of(verdict.findings, isSerious) || (cutShort && cutShort->kind == ErrorKind::Damaged);
}

Report reportOnRun(const RuleSet& rules) {
    const State& state = rules.state();
    const std::uint64_t batches = state.now.batchesDelivered + rules.catalog().summarised.batches;
    Report report{rules.catalog(), rules.verdict(), state.eventCount, batches, state.now.timeNs};
    report.loading = rules.loading();
    for (const auto& [space, usage] : state.spaces) {
        report.usage[space] = state.usage(space);
        if (GpuPeak peak = rules.gpuLevels().peak(space); peak.bytes > 0) report.gpuPeaks[space] = std::move(peak);
    }
    return report;
}

Report reportOnTrace(const TraceReader& trace, const std::filesystem::path& path, const RunObserver& observe) {
    RuleSet rules;
    TraceStream stream(trace);
    Result<bool> read;
    for (Event event; (read = stream.next(event)).value_or(false);) {
        rules.apply(event);
        if (observe) observe(event, rules);
    }
    const std::uint64_t events = rules.state().eventCount;
    std::optional<Error> cutShort = read ? whyIncomplete(trace, path) : read.error();
    // The rest of the run is lost to the rules, which then call nothing clean.
    if (cutShort) rules.apply(Event({}, event::EventsLost{0, cutShort->cause}));

    Report report = reportOnRun(rules);
    report.events = events;
    report.checkpoints = rules.checkpoints();
    report.cutShort = cutShort ? std::move(cutShort) : whyPartIsIncomplete(report.catalog);
    return report;
}

std::optional<Error> whyIncomplete(const TraceReader& trace, const std::filesystem::path& path) {
    if (trace.complete() || trace.damage()) return trace.damage();
    if (const int number = trace.writeError(); number != 0) {
        return Error{.cause = "the recording stopped here, as it could not be written: " +
                              std::generic_category().message(number),
                     .fix = "record it again where there is more room, or with a smaller --max-size",
                     .file = path,
                     .offsetBytes = trace.readableBytes()};
    }
    return Error{.cause = "the trace stops here, before the end of its run",
                 .fix = "if it is still being written, look again later; otherwise copy or record it again",
                 .file = path,
                 .offsetBytes = trace.readableBytes()};
}

}  // namespace loaderscope::inline findings
