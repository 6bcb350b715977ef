#include "tests/ui/recorded_python.h"

#include "core/base/units.h"
#include "core/sources/record/judged_recording.h"

namespace loaderscope::test {

std::string testPython() {
    return qEnvironmentVariable("LOADERSCOPE_TEST_PYTHON").toStdString();
}

std::filesystem::path recordPython(const Folder& folder, const std::filesystem::path& script,
                                   const std::vector<std::string>& arguments) {
    RecordedProgram program{.command = {testPython(), script}, .injection = Injection{}};
    program.command.insert(program.command.end(), arguments.begin(), arguments.end());
    const std::filesystem::path trace = folder / "run.lstrace";
    const auto run = valueOf(JudgedRecording::start(program, valueOf(TraceHome::claim(trace, false)), GiB));
    while (!run->recording().end()) {
        if (run->advance()) QTest::qSleep(20);
    }
    run->finish();
    if (run->recording().end()->exitCode != 0U) throw std::runtime_error(script.string() + " failed");
    return trace;
}

}  // namespace loaderscope::test
