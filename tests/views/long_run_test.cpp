#include "core/findings/evidence/loader_groups.h"
#include "core/trace/file/checkpoint.h"
#include "core/views/index/run_index.h"
#include "core/views/memory/lifetimes.h"
#include "tests/trace/random_run.h"

namespace loaderscope::test {

class LongRunTest : public QObject {
    Q_OBJECT

    static constexpr SpaceId host{1};
    static constexpr IndexLimits small{.wholeRangeEvents = 20'000, .stretchEvents = 8'000};

    Folder folder_;
    std::optional<RunIndex> whole_;

    RunIndex open(const char* name, IndexLimits limits) const {
        RunIndex run(valueOf(TraceReader::open(folder_ / name)), limits);
        run.catchUp();
        return run;
    }

    static std::int64_t peakOf(const UsageCurve& curve) { return curve.allocatedBytes.maxIn(0, curve.changes.size()); }

private Q_SLOTS:
    void initTestCase() {
        const std::vector<Event> events = heapRun(3, 150'000);
        const Verdict verdict{{{.kind = "leak", .title = "As its writer found", .at = {.sequence = 77}}}};
        writeTrace(folder_ / "judged.lstrace", events, events.size(), verdict);
        writeTrace(folder_ / "unjudged.lstrace", events, events.size());
        whole_.emplace(open("unjudged.lstrace", {}));
    }

    void historyChunksGiveWhatReadingEveryEventDoes() {
        RunIndex run = open("judged.lstrace", small);
        QCOMPARE(run.judgedFraction(), 0);
        QCOMPARE(whole_->judgedFraction(), 1);
        QCOMPARE(run.verdict().findings.at(0).at.sequence, 77);
        QCOMPARE(run.eventCount(), whole_->eventCount());
        QCOMPARE(run.history().head().timeNs, whole_->history().head().timeNs);
        QVERIFY(run.history().deliveries() == whole_->history().deliveries());
        QCOMPARE(run.history().delivery(140).delivered->sequence, whole_->history().delivery(140).delivered->sequence);
        QCOMPARE(run.history().stageNames(), std::vector<std::string>{"Read"});
        QCOMPARE(run.catalog().space(host)->name, "Host");
        QCOMPARE(peakOf(run.history().spaces().at(host)), peakOf(whole_->history().spaces().at(host)));
        for (const std::int64_t timeNs : {149'000'500, 0, 70'123'456, 4'096'000}) {
            run.moveToTime(timeNs);
            whole_->moveTo(static_cast<Sequence>(timeNs / 1000));
            QVERIFY(encodeCheckpoint(run.state()) == encodeCheckpoint(whole_->state()));
        }
        run.judgeMore();
        QCOMPARE(run.judgedFraction(), 1);
        QCOMPARE(run.loaders()[LoaderId{2}].declared.name, "rows");
    }

    void detailFollowsTheCursorAndStaysSmall() {
        for (const char* name : {"judged.lstrace", "unjudged.lstrace"}) {
            RunIndex run = open(name, small);
            for (const Sequence cursor : {100'000, 149'990, 30'000}) {
                run.moveTo(cursor);
                QVERIFY(run.lacksIndexAtCursor());
                const NodeId block = run.state().blocks.begin()->first;
                QCOMPARE(run.node(block)->created, whole_->node(block)->created);
                QVERIFY(run.indexAroundCursor() && !run.lacksIndexAtCursor());
                QVERIFY(run.range().end() - run.range().first() <= small.stretchEvents);
                QCOMPARE(run.node(block)->ended, whole_->node(block)->ended);

                const TimeRange near{run.state().now.timeNs - 1'000'000, 1'000'000};
                QCOMPARE(queryLifetimes(run, host, near, {}).heightBytes,
                         queryLifetimes(*whole_, host, near, {}).heightBytes);
                QCOMPARE(queryTimeline(run, {}, near, 100).curves.at(0).allocatedBytes,
                         queryTimeline(*whole_, {}, near, 100).curves.at(0).allocatedBytes);
                const TimeRange all{0, run.history().head().timeNs};
                QCOMPARE(queryTimeline(run, {}, all, 100).stageNames, std::vector<std::string>{"Loading"});
                QVERIFY(queryLifetimes(run, host, all, {}).range.spanNs < all.spanNs / 10);
            }
        }
    }

    void aCoarseCurveKeepsPeaksAndTheLastLevel() {
        UsageCurve curve;
        for (Sequence at = 0; at < 100'000; ++at) {
            const std::uint64_t bytes = at == 54'321 ? GiB : at % 777;
            curve.addCoarsely({host, at, static_cast<std::int64_t>(at), bytes, bytes});
        }
        QVERIFY(curve.changes.size() <= 50);
        QCOMPARE(curve.changes[curve.allocatedBytes.findAtLeast(0, GiB)].sequence, 54'321);
        QCOMPARE(curve.allocatedBytes[curve.changes.size() - 1], 99'999 % 777);
    }
};

LOADERSCOPE_TEST(LongRunTest)

}  // namespace loaderscope::test

#include "long_run_test.moc"
