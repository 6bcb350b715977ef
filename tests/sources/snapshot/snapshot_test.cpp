#include "core/base/locations.h"
#include "core/findings/predict/comparison.h"
#include "core/findings/predict/placement_check.h"
#include "core/sources/snapshot/importer.h"
#include "core/sources/snapshot/opening.h"
#include "core/trace/events/codec.h"
#include "core/views/index/run_index.h"
#include "core/views/memory/flame_graph.h"
#include "core/views/memory/memory_map.h"
#include "tests/sources/snapshot/made_snapshot.h"
#include "tests/support/suite.h"

#include <fmt/format.h>
#include <random>

using namespace loaderscope;
using test::valueOf;

class SnapshotTest : public QObject {
    Q_OBJECT

    static RunIndex openMade() {
        const test::Folder folder;
        RunIndex run(valueOf(openTraceOrSnapshot(folder.write("made.pickle", test::madeSnapshot()))));
        run.catchUp();
        run.moveTo(run.eventCount());
        return run;
    }

    static SpaceId gpuOf(const RunIndex& run, std::size_t index) { return run.gpuRequests().spaces().at(index); }

    /// "20: 20 | 60: 60*": each segment's MiB, then its blocks'. A star marks a deferred free.
    static std::string layoutOf(const RunIndex& run, SpaceId space) {
        std::string text;
        for (const MapRow& row : queryMemoryMap(run, space, {}, {}).rows) {
            text += fmt::format("{}{}:", text.empty() ? "" : " | ", row.bytes / MiB);
            for (const MapMark& mark : row.marks)
                text += fmt::format(" {}{}", mark.spanBytes / MiB, mark.freeDeferred ? "*" : "");
        }
        return text;
    }

private Q_SLOTS:
    void theMapFollowsAnExpandableSegmentAsItGrowsSplitsAndJoins() {
        RunIndex run = openMade();
        std::vector<std::string> layouts;
        for (std::int64_t millisecond = 0; millisecond < 11; ++millisecond) {
            run.moveToTime(millisecond * 1'000'000 + 500'000);
            layouts.push_back(layoutOf(run, gpuOf(run, 1)));
        }
        QCOMPARE(
            fmt::to_string(fmt::join(layouts, "; ")),
            "20:; 20: 20; 80: 20; 80: 20 60; 80: 20 60*; 100: 20 60*; 100: 20 60* 20; 100: 20 20; 20: 20 | 20: 20; "
            "100: 20 20; 100: 20 60 20");
        QVERIFY(!run.catalog().lostEvents);
    }

    void rowsAreGroupedByPool() {
        const RunIndex run = openMade();
        const MemoryMap map = queryMemoryMap(run, gpuOf(run, 0), {}, {});
        QCOMPARE(map.rows.at(0).group, "Default stream");
        QCOMPARE(map.rows.at(1).group, "Default stream, private pool (0, 1)");
        QCOMPARE(map.sites.at(0).name, "step  train.py:10");
    }

    void theFlameGraphNestsCallsUnderTheirCallers() {
        const RunIndex run = openMade();
        std::string text;
        for (const FlameBox& box : queryFlameGraph(run, gpuOf(run, 1), 800, {}))
            text += fmt::format("{} {}{} {}+{}; ", box.depth, box.function, box.place, box.offsetBytes / MiB,
                                box.bytes / MiB);
        QCOMPARE(text,
                 "0 GPU 1 0+100; 1 maintrain.py:99 0+100; 2 steptrain.py:20 0+20; 3 linearnn.py:1 0+20; "
                 "2 steptrain.py:22 20+20; 3 linearnn.py:1 20+20; 2 steptrain.py:23 40+60; 3 linearnn.py:1 40+60; ");
    }

    void aLongOneOpensWithItsVerdictAndItsPeakBeforeItIsReadAgain() {
        constexpr int blocks = 70'000;
        const test::Folder folder;
        RunIndex run(valueOf(openTraceOrSnapshot(folder.write("long.pickle", test::longSnapshot(blocks, 41'234)))));
        run.catchUp();
        QCOMPARE(run.judgedFraction(), 0.0);
        QCOMPARE(run.verdict().findings.at(0).kind, "gpu-out-of-memory");
        const auto& space = run.history().spaces().begin()->second;
        QCOMPARE(space.allocatedBytes.maxIn(0, space.changes.size()), std::int64_t{16 * MiB});

        RuleSet again;
        int allocations = 0;
        run.visit(0, run.eventCount(), [&](Sequence, const Event& event) {
            again.apply(event);
            if (event.as<event::Allocated>()) ++allocations;
        });
        QCOMPARE(allocations, blocks);
        const auto encoded = [](const Verdict& verdict) {
            std::string record;
            encodeRecord(Event({}, event::VerdictKept{true, verdict}), record);
            return record;
        };
        QCOMPARE(encoded(run.verdict()), encoded(again.verdict()));
    }

    void readingCanBeCancelled() {
        const test::Folder folder;
        const auto opened =
            openTraceOrSnapshot(folder.write("made.pickle", test::madeSnapshot()), [](double) { return false; });
        QVERIFY(!opened && opened.error().kind == ErrorKind::Cancelled);
    }

    void anyDamageIsRefusedOrGivesASoundRun() {
        const std::string sound = test::madeSnapshot();
        std::mt19937_64 random(6);
        int opened = 0;
        for (int round = 0; round < 600; ++round) {
            std::string damaged = sound.substr(0, round % 10 == 0 ? 1 + random() % sound.size() : sound.size());
            for (int changes = 1 + round % 3; changes > 0; --changes)
                damaged[random() % damaged.size()] = static_cast<char>(random());
            File file = valueOf(File::createScratch(scratchFolder()));
            VERIFY_OK(file.write(0, asBytes(damaged)));
            const Result<Snapshot> snapshot = readSnapshot(file);
            QVERIFY(snapshot || !(snapshot.error().cause.empty() || snapshot.error().fix.empty()));
            if (!snapshot) continue;
            ++opened;
            RuleSet rules;
            PlacementCheck check;
            VERIFY_OK(importSnapshot(*snapshot, {}, [&](const Event& event) {
                rules.apply(event);
                check.apply(event, rules.state());
            }));
            for (const SpaceId space : rules.gpuRequests().spaces()) {
                for (const Prediction& replay : compareSettings(*rules.gpuRequests().of(space), {}).replays)
                    QVERIFY(replay.peakAllocatedBytes <= replay.peakReservedBytes);
            }
        }
        QVERIFY(opened > 50 && opened < 550);
    }
};

LOADERSCOPE_TEST(SnapshotTest)
#include "snapshot_test.moc"
