// The recorder's side of `with loaderscope.record()`. See python/loaderscope/recording.py for the other.
//
// Standard input brings a line of JSON about the program, and later one byte for how the block ended. Standard output
// takes a line of JSON with the variables to set, and at the end the text to show.

#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "core/output/text_report.h"
#include "core/sources/record/files/recovery.h"
#include "core/sources/record/judged_recording.h"
#include "core/sources/record/launch/command_names.h"

#include <fmt/format.h>
#include <iostream>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace loaderscope::cli {
namespace {

RecordedProgram askingProgram(const RecordOptions& options) {
    std::string line;
    std::getline(std::cin, line);
    const Json asked = Json::parse(line);
    RecordedProgram program{.command = asked.at("command"),
                            .keepsSource = options.keepsSource,
                            .injection = Injection{.keepsContents = options.keepsContents, .isForBlock = true}};
    for (const Json& cell : asked.at("cells"))
        program.sources.cells[cell.at("file")] = {cell.at("name"), cell.at("text")};
    const auto cell = program.sources.cells.find(asked.at("file"));
    program.source = {.kind = recordedBlockKind,
                      .title =
                          cell == program.sources.cells.end() ? titleOfCommand(program.command) : cell->second.name};
    return program;
}

/// The end cannot be told by the pipe's closing, since the program's forked workers may keep it open.
void awaitEndOfBlock(JudgedRecording& run) {
    Recording& recording = run.recording();
    while (!recording.end()) {
        const int waitMs = run.advance() ? static_cast<int>(recording.drainInterval().count()) : 0;
        if (pollfd input{STDIN_FILENO, POLLIN}; ::poll(&input, 1, waitMs) <= 0) continue;
        const int status = std::cin.get();
        recording.noteEndOfBlock(status == '0' || status == '1' ? event::ProcessEnded{status == '1' ? 1U : 0U}
                                                                : event::ProcessEnded{});
    }
}

}  // namespace

Result<ExitStatus> recordBlock(const Invocation& call) {
    const RecordedProgram program = askingProgram(call.record);
    LS_ASSIGN(TraceHome home, TraceHome::claim(call.output.empty() ? freshTracePath({}) : call.output, true));
    LS_ASSIGN(const auto run, JudgedRecording::start(program, std::move(home), call.record.maxBytes));
    if (run->failure()) return fail(*run->failure());
    LS_ASSIGN(const std::vector<std::string> variables, environmentFor(program, run->recording().logFolder()));
    std::cout << Json{{"variables", variables}, {"trace", run->tracePath().string()}} << '\n' << std::flush;
    const std::jthread sweeper(sweepOrphanedLogs);
    awaitEndOfBlock(*run);
    const Report report = run->finish();
    if (run->failure()) printWarning(*run->failure());
    printLine(shortText(report));
    if (run->tracePath().empty()) return CannotProceed;
    std::error_code ignored;
    const std::string shown = std::filesystem::proximate(run->tracePath(), ignored);
    printLine(fmt::format("Saved {}. {}", shown, howToSee(shown)));
    return AllWell;
}

}  // namespace loaderscope::cli
