#include "core/sources/record/logs/log_folder.h"
#include "core/sources/record/symbols/function_name.h"
#include "core/trace/events/codec.h"
#include "tests/capture/recorded.h"

#include <csignal>
#include <fmt/format.h>
#include <fstream>
#include <future>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// A log with no stacks, whose events are counters with these times as their values.
std::string logOf(const std::vector<std::int64_t>& timesNs) {
    std::string records;
    for (const std::int64_t timeNs : timesNs)
        encodeRecord(Event({timeNs}, event::CounterRead{.value = static_cast<std::uint64_t>(timeNs)}), records);
    const ls_log_header header{.record_bytes = records.size()};
    return std::string(asText(std::as_bytes(std::span(&header, 1)))) + records;
}

struct Drained {
    std::vector<std::int64_t> timesNs;
    std::size_t losses = 0;
};

Drained drain(const std::vector<std::string>& logs) {
    LogFolder folder = valueOf(LogFolder::create({}));
    for (std::size_t number = 0; number < logs.size(); ++number)
        std::ofstream(folder.path() / fmt::format("{}.0" LS_LOG_EXTENSION, number)) << logs[number];
    Drained drained;
    valueOf(folder.drain([&](std::uint64_t, const LogRecord& record) {
        drained.timesNs.push_back(record.header.time_ns);
        return true;
    }));
    drained.losses = folder.losses().size();
    return drained;
}

}  // namespace

class RecorderTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aStackStartsAtTheProgramsOwnLineAndEndsInMain() {
        const Recorded run = recordScenario("copies");
        const Catalog& catalog = run.rules.catalog();
        const auto allocation = std::ranges::find_if(run.events, &Event::as<event::Allocated>);
        const std::vector<StackFrame>& frames = catalog.frames(allocation->stamp.stack);
        QCOMPARE(frames.size(), 2U);
        QVERIFY(frames[0].function == "copies" && frames[0].isUser && frames[1].function == "main");
        QCOMPARE(frames[0].file, "scenarios.cpp");
        const QStringList lines = QString::fromStdString(catalog.sourceFiles.at("scenarios.cpp")).split('\n');
        VERIFY_CONTAINS(lines.value(frames[0].line - 1).toStdString(), "original.allocate<char>(10)");
    }

    void onlyWhatTheProgramAnnotatesCountsAsMeasured() {
        const Recorded run = recordScenario("copies");
        QCOMPARE(run.rules.catalog().source.evidence,
                 Evidence::Allocations | Evidence::CheckedMemory | Evidence::Aliases | Evidence::Ownership);
    }

    void eventsSurviveAKill() {
        const Recorded run = recordScenario("killed");
        QCOMPARE(run.all<event::ObjectCreated>().at(0).type, "Last");
        QVERIFY(run.complete && run.all<event::ProcessEnded>().at(0).signal == unsigned{SIGKILL});
    }

    void theTraceGrowsWhileTheProgramRunsAndAStopEndsIt() {
        const auto writer = valueOf(TraceWriter::createScratch());
        std::stop_source stopper;
        auto ended = std::async(std::launch::async,
                                [&] { return recordProgram(scenario("waits"), *writer, stopper.get_token()); });
        while (Recorded(*writer).all<event::ObjectCreated>().empty() &&
               ended.wait_for(std::chrono::milliseconds(5)) == std::future_status::timeout) {
        }
        stopper.request_stop();
        QVERIFY(valueOf(ended.get()).signal == unsigned{SIGKILL});
        QVERIFY(Recorded(*writer).complete);
    }

    void aProgramsStatusIsAResultButAMissingProgramIsAnError() {
        const Folder empty;
        QVERIFY(valueOf(recordProgram(scenario("unknown"), *valueOf(TraceWriter::createScratch()))).exitCode == 2U);
        VERIFY_FAILS(recordProgram({.command = {empty / "absent"}}, *valueOf(TraceWriter::createScratch())),
                     "absent: cannot run it");
    }

    void logsAreMergedByTimeUpToThePresent() {
        const Drained drained = drain({logOf({1, 4, 5, INT64_MAX}), logOf({2, 3, 6})});
        QCOMPARE(drained.timesNs, (std::vector<std::int64_t>{1, 2, 3, 4, 5, 6}));
        QCOMPARE(drained.losses, 0U);
    }

    void aDamagedLogKeepsWhatComesBeforeTheDamage() {
        const std::string sound = logOf({1, 2, 3});
        const std::size_t third = logOf({1, 2}).size();
        std::string overwritten = sound;
        overwritten[third] = 1;
        QCOMPARE(drain({overwritten}).timesNs.size(), 2U);
        QCOMPARE(drain({overwritten}).losses, 1U);
        QCOMPARE(drain({sound.substr(0, third + 4)}).losses, 1U);

        std::mt19937 random(5);
        for (int round = 0; round < 200; ++round) {
            overwritten = sound;
            overwritten[third + random() % (sound.size() - third)] = static_cast<char>(random());
            QVERIFY(drain({overwritten}).timesNs.size() >= 2);
        }
    }

    void functionsAreNamedWithoutTheirTypes() {
        const std::pair<const char*, std::string> cases[] = {{"main", "main"},
                                                             {"_Znot_mangled", "_Znot_mangled"},
                                                             {"_ZN12_GLOBAL__N_14loadEi", "load"},
                                                             {"_ZNK2ns3BoxIiE3getIfEET_v", "ns::Box::get"},
                                                             {"_ZZ4mainENKUliE_clEi", "main::lambda"},
                                                             {"_ZN3BoxD2Ev", "Box::~Box"},
                                                             {"_ZNK3BoxltERKS_", "Box::operator<"},
                                                             {"_ZN3BoxixEm", "Box::operator[]"},
                                                             {"_Znwm", "operator new"}};
        for (const auto& [symbol, name] : cases) QCOMPARE(nameOfSymbol(symbol).text, name);
        QVERIFY(nameOfSymbol("_ZN2ns3BoxC2ERKS0_").isCopyOrMoveConstructor);
        QVERIFY(!nameOfSymbol("_ZN2ns3BoxC2Ei").isCopyOrMoveConstructor);
    }
};

LOADERSCOPE_TEST(RecorderTest)
#include "recorder_test.moc"
