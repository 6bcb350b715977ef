#include "core/output/compare/run_comparison.h"
#include "core/output/json_report.h"
#include "core/output/text_report.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"
#include "tests/findings/made_run.h"

#include <nlohmann/json.hpp>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

MadeRun runWithDoubleFree() {
    MadeRun run;
    run.add(event::SourceFileKept{"train.cpp", "p = malloc(8);\r\n\tfree(p);\r\n"});
    const NodeId block = run.allocate(8, run.at(1));
    run.add(event::Freed{block}, run.at(2));
    run.add(event::Freed{block}, run.at(30, "tidy"));
    return run;
}

Report reportOnStored(const MadeRun& run, bool finished) {
    const auto writer = valueOf(TraceWriter::createScratch());
    for (const Event& event : run.events) writer->append(event);
    valueOf(finished ? writer->finish() : writer->flush());
    TraceReader trace = valueOf(TraceReader::open(valueOf(writer->reopen())));
    return reportOnTrace(trace, "run.lstrace");
}

}  // namespace

class ReportTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aChangeIsNeverShownAsZero() {
        const auto changeTo = [](double after) { return FigureGroup::changeText({"wait", 1000.0, after}); };
        QCOMPARE(changeTo(1000), "same");
        QCOMPARE(changeTo(997), "<1%");
        QCOMPARE(changeTo(1004), "<1%");
        QCOMPARE(changeTo(980), "-2%");
        QCOMPARE(changeTo(2500), "2.5×");
    }

    void theTextQuotesTheUsersLinesThatTheTraceHas() {
        const std::string text = fullText(reportOnRun(runWithDoubleFree().rules));
        VERIFY_CONTAINS(text, "error: A buffer is freed twice [double-free]\n");
        VERIFY_CONTAINS(text, "First freed at train.cpp:2, in work\n      2 | free(p);\n");
        VERIFY_CONTAINS(text, "Freed again at train.cpp:30, in tidy\n          called from train.cpp:99, in main\n");
        VERIFY_CONTAINS(text, "\n1 error; ");
        QVERIFY(text.find("library.cpp") == std::string::npos);
    }

    void theShortTextHasTheLineToBlameAndTheFix() {
        VERIFY_CONTAINS(shortText(reportOnRun(runWithDoubleFree().rules)),
                        "  at train.cpp:30, in tidy\n  fix: give the buffer one owner");
    }

    void theJsonHasTheLineToBlameFirst() {
        nlohmann::ordered_json json;
        addFindings(reportOnRun(runWithDoubleFree().rules), json);
        QCOMPARE(json["findings"].size(), 1U);
        QCOMPARE(json["findings"][0]["frames"][0].dump(),
                 R"({"file":"train.cpp","line":30,"function":"tidy","role":"Freed again"})");
        QCOMPARE(json["not_measured"].size(), json["not_measured_reasons"].size());
        VERIFY_CONTAINS(json["not_measured"].dump(), "\"leak\"");
    }

    void aStoredRunReportsAsTheLiveOneDid() {
        const MadeRun run = runWithDoubleFree();
        QCOMPARE(fullText(reportOnStored(run, true)), fullText(reportOnRun(run.rules)));
    }

    void anUnfinishedTraceKeepsWhatItProvesAndCallsNothingClean() {
        const Report report = reportOnStored(runWithDoubleFree(), false);
        QCOMPARE(report.verdict.findings.size(), 1U);
        QCOMPARE(report.cutShort.value().file, "run.lstrace");
        QVERIFY(std::ranges::count(report.verdict.notMeasured, "dangling-alias", &NotMeasured::kind) == 1);
        VERIFY_CONTAINS(fullText(report), "in the part of the trace that could be read");
    }

    void aNoteIsNoProblem() {
        MadeRun run;
        run.add(event::OutOfMemory{MadeRun::gpu, 2 * GiB});
        QVERIFY(reportOnRun(run.rules).hasProblems());
        for (int step = 0; step < 3; ++step) run.step();
        QVERIFY(!reportOnRun(run.rules).hasProblems());
    }

    void aProgramsEarlyEndIsStated() {
        MadeRun run;
        run.add(event::ProcessEnded{.signal = 9});
        VERIFY_CONTAINS(fullText(reportOnRun(run.rules)), "The program was ended by signal 9.");
    }
};

LOADERSCOPE_TEST(ReportTest)
#include "report_test.moc"
