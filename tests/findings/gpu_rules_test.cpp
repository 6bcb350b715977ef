#include "core/findings/predict/replay.h"
#include "core/trace/state/catalog.h"
#include "tests/findings/made_run.h"
#include "tests/support/suite.h"

using namespace loaderscope;
using test::MadeRun;

/// The Python tests judge snapshots and real programs.
class GpuRulesTest : public QObject {
    Q_OBJECT

    /// Each step takes 10 ms, and its copy `copy.durationNs` more.
    static MadeRun runThatCopies(const event::Transferred& copy, int everyNthStep = 1) {
        MadeRun run({}, MadeRun::everything | Evidence::Transfers);
        const StackId line = run.at(21);
        for (int step = 0; step < 40; ++step) {
            run.step();
            if (step % everyNthStep != 0) continue;
            run.nowNs += static_cast<std::int64_t>(copy.durationNs);
            run.add(copy, line);
        }
        return run;
    }

private Q_SLOTS:
    void slowPageableCopiesAreFoundWithTheirLineAndReason() {
        const MadeRun run = runThatCopies({MadeRun::gpu, 20 * MiB, 2'500'000, false, {}, "image", "it is a Pair"});
        QCOMPARE(run.kinds(), "warning pageable-transfer");
        VERIFY_CONTAINS(run.onlyFinding().message, "20% of its time. The largest is 20 MiB, of the field \"image\"");
        VERIFY_CONTAINS(run.onlyFinding().message, "because it is a Pair");
        QCOMPARE(run.linesOf(run.onlyFinding()), "Copied 21");
    }

    void pinnedSmallQuickAndRareCopiesAreSilent() {
        QCOMPARE(runThatCopies({MadeRun::gpu, 20 * MiB, 2'500'000, true}).kinds(), "");
        QCOMPARE(runThatCopies({MadeRun::gpu, MiB - 1, 2'500'000}).kinds(), "");
        QCOMPARE(runThatCopies({MadeRun::gpu, 20 * MiB, 400'000}).kinds(), "");
        QCOMPARE(runThatCopies({MadeRun::gpu, GiB, 500'000'000}, 20).kinds(), "");
        QCOMPARE(runThatCopies({}).whyNotMeasured("pageable-transfer"), "");
        VERIFY_CONTAINS(MadeRun().whyNotMeasured("pageable-transfer"), "copy to a GPU");
    }

    void copiesBehindKernelsAreEstimatedFromThoseThatWereTimed() {
        MadeRun run = runThatCopies({MadeRun::gpu, 20 * MiB});
        VERIFY_CONTAINS(run.whyNotMeasured("pageable-transfer"), "too few could be timed");
        for (const std::uint64_t ns : {9'000'000, 1'000'000, 1'200'000})
            run.add(event::Transferred{MadeRun::gpu, 10 * MiB, ns});
        VERIFY_CONTAINS(run.onlyFinding().message, "20% of its time");
        VERIFY_CONTAINS(run.onlyFinding().message, "are estimated");
    }

    void aCopyElsewhereDoesNotHoldUpTheLoop() {
        MadeRun run({}, MadeRun::everything | Evidence::Transfers);
        for (int step = 0; step < 40; ++step) {
            run.process = 0;
            run.step();
            run.process = 1;
            run.add(event::Transferred{MadeRun::gpu, 20 * MiB, 5'000'000});
        }
        QCOMPARE(run.kinds(), "");
    }

    void aSearchForTheLargestBatchIsNoGrowth() {
        MadeRun run;
        for (int step = 0; step < 12; ++step) {
            run.allocate(50 * MiB, {}, MadeRun::gpu);
            run.step();
        }
        run.add(event::OutOfMemory{MadeRun::gpu, 600 * MiB});
        QCOMPARE(run.kinds(), "warning gpu-growth, error gpu-out-of-memory");
        for (int step = 0; step < 60; ++step) run.step();
        QCOMPARE(run.kinds(), "note gpu-out-of-memory");
        VERIFY_CONTAINS(run.onlyFinding().fix, "smaller batch");
    }

    void aStrayTensorOnAnotherGpuIsNoReplica() {
        MadeRun run;
        constexpr SpaceId second{9};
        run.add(event::SpaceDeclared{second, SpaceKind::Gpu, "GPU 1"});
        run.allocate(512, {}, second);
        run.allocate(900 * MiB, {}, MadeRun::gpu);
        run.add(event::OutOfMemory{MadeRun::gpu, 200 * MiB});
        VERIFY_CONTAINS(run.onlyFinding().fix, "smaller batch");
    }

    void aLateOptimizerStateHidesNoGrowth() {
        MadeRun run;
        for (int step = 0; step < 80; ++step) {
            if (step == 16) run.allocate(500 * MiB, {}, MadeRun::gpu);
            run.allocate(2 * MiB, {}, MadeRun::gpu);
            run.step();
        }
        QCOMPARE(run.onlyFinding().title, "GPU 0 memory grows by 2 MiB per batch");
    }

    void otherRanksDeliveriesDoNotMakeAFirstForwardPassLookLikeGrowth() {
        MadeRun run;
        run.process = 1;
        run.step();
        for (std::uint32_t rank = 2; rank < 12; ++rank) {
            run.process = 1;
            run.allocate(100 * MiB, {}, MadeRun::gpu);
            run.process = rank;
            run.step();
        }
        run.add(event::OutOfMemory{MadeRun::gpu, 100 * MiB});
        VERIFY_CONTAINS(run.onlyFinding().fix, "smaller batch");
    }

    void onlyItsOwnLaterBatchesShowThatAProcessCaughtItsFailure() {
        MadeRun run;
        run.process = 1;
        run.add(event::OutOfMemory{MadeRun::gpu, 2 * GiB});
        for (const std::uint32_t process : {2, 1}) {
            QCOMPARE(run.kinds(), "error gpu-out-of-memory");
            run.process = process;
            for (int step = 0; step < 5; ++step) run.step();
            if (process == 1) QCOMPARE(run.kinds(), "note gpu-out-of-memory");
        }
    }

    void ranksThatShareAGpuAreNamedAsTheCause() {
        MadeRun run;
        constexpr SpaceId second{9};
        for (const SpaceId space : {MadeRun::gpu, second}) {
            run.add(event::SpaceDeclared{space, SpaceKind::Gpu, "GPU 0", GiB, false, "GPU-1"});
            run.allocate(500 * MiB, {}, space);
        }
        run.add(event::OutOfMemory{second, 100 * MiB, 24 * MiB});
        VERIFY_CONTAINS(run.onlyFinding().message, "other processes and allocators hold 500 MiB on the same GPU");
    }

    void theDevicesFigureIsNeverBelowWhatIsReserved() {
        MadeRun run;
        run.add(event::CounterRead{event::CounterRead::deviceUsedBytes, MadeRun::gpu, 10 * MiB});
        run.allocate(100 * MiB, {}, MadeRun::gpu);
        QCOMPARE(run.rules.state().usage(MadeRun::gpu).deviceUsedBytes, 100 * MiB);
    }

    void growthNamesItsLineAndWhenTheGpuIsFull() {
        MadeRun run;
        run.allocate(524 * MiB, run.at(3), MadeRun::gpu);
        const StackId keeping = run.at(8, "train");
        for (int step = 0; step < 50; ++step) {
            run.allocate(2 * MiB, keeping, MadeRun::gpu);
            run.step();
        }
        const Finding finding = run.onlyFinding();
        QCOMPARE(finding.title, "GPU 0 memory grows by 2 MiB per batch");
        QCOMPARE(run.linesOf(finding), "Allocated 8");
        QCOMPARE(finding.figures.back().value, "200 more batches");
    }

    void aLongStartUpBeforeTheFirstLoaderHidesNoGrowth() {
        MadeRun run({}, Evidence::GpuMemory);
        for (int tick = 0; tick < 400; ++tick, run.nowNs += 100 * test::millisecondNs) run.at(1);
        run.add(event::SourceDeclared{.evidence = Evidence::Batches});
        const StackId keeping = run.at(8);
        for (int step = 0; step < 50; ++step) {
            run.allocate(2 * MiB, keeping, MadeRun::gpu);
            run.step();
        }
        QCOMPARE(run.linesOf(run.onlyFinding()), "Allocated 8");
    }

    void accumulationCyclesAreSilent() {
        MadeRun run;
        std::vector<NodeId> held;
        for (int step = 1; step <= 100; ++step) {
            held.push_back(run.allocate(50 * MiB, {}, MadeRun::gpu));
            for (; step % 8 == 0 && !held.empty(); held.pop_back()) run.add(event::Freed{held.back()});
            run.step();
        }
        QCOMPARE(run.kinds(), "");
        QCOMPARE(run.whyNotMeasured("gpu-growth"), "");
    }

    void growthOutsideTheAllocatorBlamesNoLine() {
        MadeRun run;
        for (std::uint64_t step = 0; step < 50; ++step) {
            run.add(event::CounterRead{event::CounterRead::deviceUsedBytes, MadeRun::gpu, step * 4 * MiB});
            run.step();
        }
        QCOMPARE(run.kinds(), "note gpu-growth");
        QVERIFY(run.onlyFinding().sites.empty());
    }

    void theRunsOwnLevelsAreKeptForItsChart() {
        MadeRun run;
        for (std::uint64_t round = 0; round < 1000; ++round)
            run.add(event::Freed{run.allocate((round == 750 ? 90 : 30) * MiB, {}, MadeRun::gpu)});
        const AllocatorOutcome& recorded = run.rules.gpuRequests().of(MadeRun::gpu)->recorded;
        QCOMPARE(recorded.levels.size(), recorded.levelCount);
        QVERIFY(recorded.levelCount <= AllocatorOutcome::mostLevels);
        const auto highest = std::ranges::max_element(recorded.levels, {}, &AllocatorOutcome::Level::allocatedBytes);
        QCOMPARE(highest->allocatedBytes, 90 * MiB);
        QCOMPARE(highest - recorded.levels.begin(), std::ssize(recorded.levels) * 3 / 4);
    }

    void aBoundedLogForgetsOldRequestsButNoLiveBlock() {
        MadeRun run;
        run.allocate(100 * MiB, {}, MadeRun::gpu);
        for (int round = 0; round < 200; ++round) run.add(event::Freed{run.allocate(30 * MiB, {}, MadeRun::gpu)});
        RequestLog log(50);
        State state;
        for (const Event& event : run.events) {
            state.apply(event);
            log.apply(event, state, run.rules.catalog());
        }
        const RequestHistory& history = *log.of(MadeRun::gpu);
        QVERIFY(history.forgetsOldest && history.requests.size() <= 60);
        QCOMPARE(replay(history, {}).peakReservedBytes, 130 * MiB);
    }
};

LOADERSCOPE_TEST(GpuRulesTest)
#include "gpu_rules_test.moc"
