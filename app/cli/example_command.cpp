#include "app/cli/commands.h"
#include "app/cli/stop_signal.h"
#include "app/cli/terminal.h"
#include "core/output/json_report.h"
#include "core/output/text_report.h"
#include "core/sources/record/examples.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

void listExamples(bool asJson) {
    Json json;
    for (const ExampleInfo& example : examples()) {
        if (!asJson) printLine(fmt::format("{:<16}{}", example.name, example.summary));
        json["examples"].push_back({{"name", example.name}, {"title", example.title}, {"summary", example.summary}});
    }
    if (asJson) return printJson(json);
    printLine("\nRun one with `loaderscope example NAME`, and its fixed version with --fixed.");
}

}  // namespace

Result<ExitStatus> runExample(const Invocation& call) {
    if (call.example.empty()) {
        if (call.fixed || !call.output.empty())
            return fail({.cause = "no example is named", .fix = "run `loaderscope example` for the list"});
        listExamples(call.json);
        return AllWell;
    }
    // Before the output file is replaced.
    LS_TRY(findExample(call.example));
    LS_ASSIGN(const auto writer, call.output.empty() ? TraceWriter::createScratch() : TraceWriter::create(call.output));
    // An example is over in a moment, and dying before then would leave its temporary folders behind.
    catchStopSignals();
    const Result<void> recorded = recordExample(call.example, call.fixed, *writer);
    if (stopSignal() != 0) return static_cast<ExitStatus>(128 + stopSignal());
    LS_TRY(recorded);
    LS_ASSIGN(File file, writer->reopen());
    LS_ASSIGN(TraceReader trace, TraceReader::open(std::move(file)));

    const Report report = reportOnTrace(trace, call.output);
    if (report.cutShort) printWarning(*report.cutShort);
    if (call.json) {
        Json json{{"example", call.example}, {"fixed", call.fixed}};
        addFindings(report, json);
        printJson(json);
    } else if (call.output.empty()) {
        printLine(fullText(report));
    } else {
        printLine(shortText(report));
        printLine(fmt::format("Saved {}. {}", call.output.string(), howToSee(call.output.string())));
    }
    // An example's fault is what was asked for, not a problem.
    return AllWell;
}

}  // namespace loaderscope::cli
