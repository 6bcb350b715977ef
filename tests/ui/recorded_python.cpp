#include "tests/ui/recorded_python.h"

#include "core/record/recorder.h"
#include "core/trace/trace_writer.h"

namespace loaderscope::test {

std::string testPython() {
    return qEnvironmentVariable("LOADERSCOPE_TEST_PYTHON").toStdString();
}

std::filesystem::path recordPython(const Folder& folder, const std::filesystem::path& script,
                                   const std::vector<std::string>& arguments) {
    RecordedProgram program{.command = {testPython(), script}, .injection = Injection{}};
    program.command.insert(program.command.end(), arguments.begin(), arguments.end());
    const std::filesystem::path trace = folder / "run.lstrace";
    if (valueOf(recordProgram(program, *valueOf(TraceWriter::create(trace)))).exitCode != 0U)
        throw std::runtime_error(script.string() + " failed");
    return trace;
}

}  // namespace loaderscope::test
