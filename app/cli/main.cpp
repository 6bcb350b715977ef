#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "core/sources/snapshot/opening.h"
#include "core/trace/file/trace_reader.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

namespace loaderscope::cli {
namespace {

Result<ExitStatus> dispatch(const Invocation& call, char** argv) {
    const bool isSnapshot = !call.open.format && looksLikeSnapshot(call.path);
    switch (call.command) {
    case Command::Info:
        return isSnapshot                  ? describeSnapshot(call)
               : looksLikeTrace(call.path) ? describeTrace(call)
                                           : describeDataset(call);

    case Command::Sample: return printSample(call);
    case Command::Check: return isSnapshot ? checkSnapshot(call) : checkDataset(call);
    case Command::Predict: return call.pace && looksLikeTrace(call.path) ? predictPace(call) : predictMemory(call);
    case Command::Where: return sayWhere(call);

    case Command::Run: return runLoader(call);

    case Command::Example: return runExample(call);
    case Command::Record: return recordCommand(call);
    case Command::RecordBlock: return recordBlock(call);
    case Command::Report: return reportFindings(call);
    case Command::Show: return showBatch(call);
    case Command::Compare: return compareTraces(call);
    case Command::Export: return exportTrace(call);
    case Command::Doctor: return diagnose(call);

    default: return startWindow(call, argv);
    }
}

/// Otherwise the first file that we open takes a closed stream's place, and our messages are written over it. To us and
/// to a program that we start, the stream still seems closed.
void holdClosedStreams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_PATH | O_CLOEXEC);
    }
}

Result<ExitStatus> run(int argc, char** argv) {
    holdClosedStreams();
    const auto parsed = parseInvocation(argc, argv);
    if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
    LS_ASSIGN(const ExitStatus status, dispatch(std::get<Invocation>(parsed), argv));
    if (std::fflush(stdout) != 0) return fail(systemError("write the output", {}, errno));
    return status;
}

}  // namespace
}  // namespace loaderscope::cli

int main(int argc, char** argv) {
    using namespace loaderscope;
    try {
        const Result<ExitStatus> status = cli::run(argc, argv);
        if (status) return *status;
        cli::printError(status.error());
    } catch (const std::bad_alloc&) {
        std::fputs("loaderscope: out of memory\n", stderr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "loaderscope: %s\n", error.what());
    }
    return CannotProceed;
}
