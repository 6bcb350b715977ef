#include "core/output/compare/run_comparison.h"
#include "core/sources/merging/merging.h"
#include "core/trace/file/thinning.h"
#include "core/trace/file/trace_writer.h"
#include "tests/findings/made_run.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// One recorder's trace. Its monotonic clock starts where every other's does.
struct MadePart {
    std::string name;
    std::optional<std::uint32_t> rank;
    std::uint32_t worldSize = 2;
    std::vector<Attribute> attributes;
    std::string title = "python train.py";
    std::uint64_t startSeconds = 0;
    std::int64_t seconds = 100;
    std::vector<event::EvidenceMissed> gaps;
};

std::vector<Attribute> taskOf(int task, int count) {
    return {{taskAttribute, std::to_string(task)}, {taskCountAttribute, std::to_string(count)}};
}

void writeMadePart(const Folder& folder, const MadePart& part) {
    constexpr std::int64_t secondNs = 1000 * millisecondNs;
    const auto writer = valueOf(TraceWriter::create(folder / (part.name + ".lstrace")));
    const auto add = [&](auto what, std::int64_t seconds = 0) {
        writer->append(Event({.timeNs = (1 + seconds) * secondNs, .process = 7}, std::move(what)));
    };
    add(event::SourceDeclared{"recorded program", part.title, MadeRun::everything, part.attributes});
    add(event::ClockAnchored{(1'000'000 + part.startSeconds) * secondNs});
    add(event::ProcessStarted{{"python"}});
    add(event::SourceFileSeen{part.name + ".py", 3, 4});
    add(event::SourceLineKept{part.name + ".py", 5, "pass"});
    if (part.rank) {
        add(event::LoaderCreated{
            .loader = MadeRun::loader, .name = part.name, .rank = *part.rank, .worldSize = part.worldSize});
    }
    for (const event::EvidenceMissed& gap : part.gaps) add(gap);
    add(event::ProcessEnded{.exitCode = 0}, part.seconds);
    valueOf(writer->finish());
}

Result<Report> reportOnParts(const std::vector<MadePart>& parts) {
    const Folder folder;
    for (const MadePart& part : parts) writeMadePart(folder, part);
    return openRun({folder.path()}).map([](const TraceReader& trace) { return reportOnTrace(trace, "run"); });
}

/// Empty if it was measured in full, or not at all.
std::string whyPartlyMeasured(const Report& report, std::string_view kind) {
    std::string reasons;
    for (const PartlyMeasured& entry : report.verdict.partlyMeasured) {
        if (entry.kind == kind) reasons += entry.whyWithShare();
    }
    return reasons;
}

RunProfile profileOfMade(const MadeRun& run, bool isThinned = false) {
    const auto whole = valueOf(TraceWriter::createScratch());
    for (const Event& event : run.events) whole->append(event);
    valueOf(whole->finish());
    TraceReader trace = valueOf(TraceReader::open(valueOf(whole->reopen())));
    if (!isThinned) return profileOfTrace(trace, "whole");
    const auto thin = valueOf(TraceWriter::createScratch());
    valueOf(copyThinned(trace, {trace.eventCount() / 4, trace.eventCount() * 3 / 4, 100}, *thin));
    valueOf(thin->finish());
    return profileOfTrace(valueOf(TraceReader::open(valueOf(thin->reopen()))), "thin");
}

}  // namespace

class MergingTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void whatCannotBeOneRunIsRefusedWithItsCause() {
        VERIFY_FAILS(reportOnParts({{"a", 0, 2}, {"b", 3, 4}}), "b.lstrace: it is of a run with 4 ranks");
        VERIFY_FAILS(reportOnParts({{"a", {}, 0, taskOf(0, 2)}, {"b", {}, 0, taskOf(2, 3)}}), "a run with 3 tasks");
        VERIFY_FAILS(reportOnParts({{"a", {}, 0, taskOf(1, 2)}, {"b", {}, 0, taskOf(1, 2)}}), "task 1, and so is");
        VERIFY_FAILS(
            reportOnParts({{"a", 0, 2, {{"node", "0"}, {"nodes", "2"}}}, {"b", 1, 2, {{"node", "2"}, {"nodes", "3"}}}}),
            "a run with 3 nodes");
        VERIFY_FAILS(reportOnParts({{"a", 0, 2, {{"job", "1"}}}, {"b", 1, 2, {{"job", "2"}}}}), "another job");
        VERIFY_FAILS(reportOnParts({{"a", 0}, {.name = "b", .rank = 1, .startSeconds = 130}}),
                     "a.lstrace: it ended 30");
        VERIFY_FAILS(reportOnParts({{"run.a"}, {.name = "run.b", .title = "date"}}), "neither has a rank or task");
        VERIFY_FAILS(reportOnParts({{"run.a"}, {.name = "run.b", .startSeconds = 101}}), "it ended before");
        VERIFY_FAILS(reportOnParts({{"small-rate"}, {"large-rate"}}), "nothing shows that it is of one run");
    }

    void theStaleFilesAreNamedAndNotTheNewOnes() {
        const Result<Report> report = reportOnParts({{.name = "run.rank0", .rank = 0, .startSeconds = 900},
                                                     {.name = "run.rank1", .rank = 1, .startSeconds = 900},
                                                     {"run.rank2", 2, 4},
                                                     {"run.rank3", 3, 4}});
        QVERIFY(!report);
        const std::string& fix = report.error().fix;
        for (const char* stale : {"run.rank2.lstrace", "run.rank3.lstrace"}) VERIFY_CONTAINS(fix, stale);
        QVERIFY(fix.find("rank0") == std::string::npos && fix.find("rank1") == std::string::npos);
    }

    void truePartsAreMergedThoughClocksDifferOrSomeKnowNoRank() {
        VERIFY_OK(reportOnParts({{"a", 0}, {.name = "b", .rank = 1, .title = "python other.py", .startSeconds = 105}}));
        VERIFY_OK(reportOnParts({{.name = "died-early", .rank = 0, .worldSize = 3, .seconds = 1},
                                 {.name = "began-late", .rank = 1, .worldSize = 3, .startSeconds = 90},
                                 {"all-along", 2, 3}}));
        VERIFY_OK(reportOnParts({{"a", 0, 2, {{"job", "1"}}}, {"b", 1}}));
        QVERIFY(valueOf(reportOnParts({{"a", {}, 0, {{"job", "1"}}}, {"b", {}, 0, {{"job", "1"}}}}))
                    .catalog.notices.empty());
        for (const MadePart& first : {MadePart{"run"}, MadePart{"other", 0}}) {
            const Report report = valueOf(reportOnParts({first, {.name = "run.host-12", .seconds = 3}}));
            VERIFY_CONTAINS(report.catalog.notices.at(0), "only the program and the time");
        }
    }

    void anAbsentTaskLeavesEveryKindPartlyMeasured() {
        const Report report = valueOf(reportOnParts({{"a", 0, 4, taskOf(0, 4)}, {"b", 1, 4, taskOf(1, 4)}}));
        for (const char* kind : {"crash", "double-free"})
            QCOMPARE(whyPartlyMeasured(report, kind), "there is no trace of the launcher's tasks 2–3 (50% was seen)");
    }

    void whatOnePartCouldNotSeeIsAPartOfTheRunWhicheverPartItIs() {
        const event::EvidenceMissed blind{"it was blind", Evidence::Signals | Evidence::Aliases, Extent::Process};
        for (const std::uint32_t rank : {0, 1}) {
            const Report report =
                valueOf(reportOnParts({{.name = "a", .rank = rank, .gaps = {blind}}, {"b", 1 - rank}}));
            for (const char* kind : {"crash", "dangling-alias"}) {
                QCOMPARE(whyPartlyMeasured(report, kind),
                         "on rank " + std::to_string(rank) + ", it was blind (50% was seen)");
            }
        }
        const Report report = valueOf(
            reportOnParts({{.name = "a", .rank = 0, .gaps = {blind}}, {.name = "b", .rank = 1, .gaps = {blind}}}));
        for (const char* kind : {"crash", "dangling-alias"})
            QCOMPARE(std::ranges::count(report.verdict.notMeasured, kind, &NotMeasured::kind), 1);
    }

    void gapsKeepTheirLoadersAndSourceLinesSurvive() {
        const event::EvidenceMissed ofLoader{"some were skipped", Evidence::Aliases, Extent::Part, MadeRun::loader};
        const event::EvidenceMissed ofMachine{"some were lost", Evidence::Signals, Extent::Part, {}, 3, 1};
        const Report report = valueOf(reportOnParts(
            {{.name = "a", .rank = 0, .gaps = {ofMachine}}, {.name = "b", .rank = 1, .gaps = {ofLoader, ofMachine}}}));
        QCOMPARE(whyPartlyMeasured(report, "dangling-alias"), "in the loader of b, some were skipped");
        QCOMPARE(whyPartlyMeasured(report, "crash"), "some were lost (75% was seen)");
        QCOMPARE(report.catalog.seenSourceFiles.size(), 2U);
        QCOMPARE(std::string(report.catalog.sourceLine("b.py", 5)), "pass");
    }

    void aThinnedTraceComparesEqualInAllThatIsNotMarked() {
        MadeRun run;
        for (std::uint64_t step = 0; step < 100; ++step) {
            const bool isInMiddle = step > 40 && step < 60;
            run.step({.samples = {{step}}, .waitNs = (isInMiddle ? 50 : 1) * millisecondNs});
            if (step == 50) run.add(event::Freed{run.allocate(GiB, run.at(1))});
        }
        const RunComparison comparison = compareRuns(profileOfMade(run), profileOfMade(run, true));
        std::vector<std::string> whole;
        for (const FigureGroup& group : comparison.groups) {
            for (const FigureChange& figure : group.figures) {
                if (figure.isPartial) continue;
                QVERIFY2(figure.before == figure.after, figure.name.c_str());
                whole.push_back(figure.name);
            }
        }
        QCOMPARE(whole, (std::vector<std::string>{"Batches", "Duration", "Total wait", "The kind that held most"}));
        VERIFY_CONTAINS(comparison.caveats.at(0), "start and end of the second run");
    }

    void aFindingHasNotGoneFromARunThatMayHaveMissedIt() {
        MadeRun faulty;
        const NodeId block = faulty.allocate(8, faulty.at(1));
        for (const std::uint32_t line : {2, 3}) faulty.add(event::Freed{block}, faulty.at(line));
        MadeRun later;
        const auto change = [&] { return compareRuns(profileOfMade(faulty), profileOfMade(later)).findings.at(0); };
        QCOMPARE(change().fateName(), "went");
        later.add(event::EvidenceMissed{"one process was not watched", Evidence::CheckedMemory});
        QCOMPARE(change().fateName(), "partly measured");
        VERIFY_CONTAINS(change().doubt, "one process was not watched");
        VERIFY_CONTAINS(compareRuns(profileOfMade(later), profileOfMade(faulty)).findings.at(0).doubt, "first run");
    }
};

LOADERSCOPE_TEST(MergingTest)
#include "merging_test.moc"
