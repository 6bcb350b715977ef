#include "core/findings/evidence/statistics.h"
#include "core/trace/events/frame_marks.h"
#include "tests/findings/made_run.h"

#include <deque>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// Each step allocates a block, and frees the one from `kept` steps before.
MadeRun runThatAllocates(int steps, std::uint64_t bytes, std::size_t kept, SpaceId space = MadeRun::host) {
    MadeRun run;
    const StackId stack = run.at(4, "decode");
    std::deque<NodeId> blocks;
    for (int step = 0; step < steps; ++step) {
        run.epoch = step / 5;
        run.step();
        blocks.push_back(run.allocate(bytes, stack, space));
        if (blocks.size() <= kept) continue;
        run.add(event::Freed{blocks.front()});
        blocks.pop_front();
    }
    return run;
}

MadeRun runThatKeepsBatches(std::int64_t bytes, std::size_t kept) {
    MadeRun run;
    const NodeId history = run.create("History");
    std::vector<NodeId> storage;
    for (std::size_t step = 0; step < 60; ++step) {
        const MadeRun::Loaded loaded = run.load({{{.length = bytes}}});
        run.consume(loaded);
        run.add(event::Linked{history, storage.emplace_back(loaded.storage), Relation::Shares}, run.at(9));
        if (step >= kept) run.add(event::Freed{storage[step - kept]});
    }
    return run;
}

std::string causeOfFailure(MadeRun& run, std::uint64_t requestedBytes, std::uint64_t freeBytes = 0,
                           BatchId batch = {}) {
    run.add(event::OutOfMemory{MadeRun::gpu, requestedBytes, freeBytes, batch});
    return run.rules.verdict().findings.back().message;
}

}  // namespace

/// leak, retained-batches and gpu-out-of-memory.
class GrowingMemoryTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aNoisyRiseIsGrowthAtAnyLengthAndALevelSawIsNot() {
        std::mt19937 random(1);
        for (const std::uint64_t length : {40, 127, 129, 1000, 5001}) {
            GrowthSeries rising;
            GrowthSeries sawing;
            GrowthSeries filling;
            for (std::uint64_t step = 0; step < length; ++step) {
                rising.add(1000 * step + random() % 100, step);
                sawing.add(step % 7, step);
                filling.add(std::min(step, length / 2), step);
            }
            QVERIFY(std::abs(rising.growth().value().perStep - 1000) < 5);
            QVERIFY(!sawing.growth() && !filling.growth());
        }
    }

    void theRunningMedianIsWithinSevenPercent() {
        std::mt19937_64 random(2);
        for (int round = 0; round < 300; ++round) {
            std::vector<std::uint64_t> values(1 + 2 * (random() % 20));
            RunningQuantiles quantiles;
            for (std::uint64_t& value : values) quantiles.add(value = random() >> (random() % 64));
            std::ranges::sort(values);
            const auto median = static_cast<double>(values[values.size() / 2]);
            QVERIFY(std::abs(quantiles.median() - median) <= 0.07 * median);
        }
    }

    void aLeakNamesItsLineAndItsRateForEveryBatch() {
        const MadeRun run = runThatAllocates(70, MiB, 1000);
        QCOMPARE(run.kinds(), "warning leak");
        QCOMPARE(run.onlyFinding().title, "Memory grows by 1 MiB per batch");
        QCOMPARE(run.linesOf(run.onlyFinding()), "Allocated 4");
    }

    void aBoundedCacheOrASmallRiseIsNoLeak() {
        QCOMPARE(runThatAllocates(70, 4 * MiB, 30).kinds(), "");
        QCOMPARE(runThatAllocates(70, 100 * KiB, 1000).kinds(), "");
        QCOMPARE(runThatAllocates(70, MiB, 30).whyNotMeasured("leak"), "");
    }

    void oneJumpAmongCreepingLevelsIsNoLeak() {
        for (const int jumpAt : {35, 50}) {
            MadeRun run;
            for (int step = 0; step < 70; ++step) {
                run.step();
                run.allocate(step == jumpAt ? 500 * MiB : step == 0 ? MiB : 4 * KiB);
            }
            QCOMPARE(run.kinds() + run.whyNotMeasured("leak"), "");
        }
    }

    void aLoopThatRunsAsItsModuleIsImportedCanLeak() {
        MadeRun run;
        constexpr StackId stack{5};
        run.add(event::StackDefined{stack, {{"train.py", 8, "<module>", true}, {"", 0, frame_mark::importing}}});
        for (int step = 0; step < 60; ++step) {
            run.allocate(MiB, stack);
            run.step();
        }
        QCOMPARE(run.kinds(), "warning leak");
    }

    void aShortRunIsNotMeasured() {
        const MadeRun run = runThatAllocates(20, 100 * MiB, 1000);
        QCOMPARE(run.kinds(), "");
        VERIFY_CONTAINS(run.whyNotMeasured("leak"), "it takes 40 batches after warm-up and the run has 12");
        VERIFY_CONTAINS(run.whyNotMeasured("retained-batches"), "run for longer");
    }

    void withoutBatchesALeakIsFoundOverTime() {
        MadeRun run({}, Evidence::Allocations);
        for (int tick = 0; tick < 80; ++tick, run.nowNs += 100 * millisecondNs) run.allocate(MiB);
        QCOMPARE(run.onlyFinding().title, "Memory grows by 10 MiB per second");
    }

    void aFillingPrefetchQueueIsNeitherALeakNorRetention() {
        MadeRun run;
        std::vector<MadeRun::Loaded> queue;
        for (std::size_t step = 0; step < 60; ++step) {
            for (int ahead = 0; ahead < 2; ++ahead) queue.push_back(run.load({{{.length = 1 << 22}}}));
            run.consume(queue[step]);
            run.add(event::Freed{queue[step].storage});
        }
        QCOMPARE(run.kinds(), "");
    }

    void keptBatchesNameTheirHolderAndAreNoLeak() {
        const MadeRun run = runThatKeepsBatches(1 << 20, 1000);
        QCOMPARE(run.kinds(), "warning retained-batches");
        VERIFY_CONTAINS(run.onlyFinding().message, "field \"tokens\" of batch 0, kept alive by History");
        QCOMPARE(run.linesOf(run.onlyFinding()), "Kept 9");
    }

    void smallKeptBatchesAreANoteAndABoundedWindowIsSilent() {
        QCOMPARE(runThatKeepsBatches(100, 1000).kinds(), "note retained-batches");
        QCOMPARE(runThatKeepsBatches(1 << 20, 20).kinds(), "");
    }

    void aFullGpuIsPutDownToGrowth() {
        MadeRun run = runThatAllocates(70, 14 * MiB, 1000, MadeRun::gpu);
        VERIFY_CONTAINS(causeOfFailure(run, 64 * MiB), "grew by 14 MiB per batch");
        QCOMPARE(run.kinds(), "warning gpu-growth, error gpu-out-of-memory");
    }

    void aFullGpuIsPutDownToAnOutsizedBatch() {
        MadeRun run = runThatAllocates(10, 8, 0);
        const BatchId batch = run.load({{{.index = 3}, {.index = 4, .length = 80}}}).batch;
        VERIFY_CONTAINS(causeOfFailure(run, 2 * GiB, GiB, batch), "20.0× the usual size");
        QCOMPARE(run.onlyFinding().samples, std::vector<std::uint64_t>{4});
    }

    void aFullGpuIsPutDownToFragmentationOthersOrTheStep() {
        MadeRun fragmented;
        fragmented.add(event::SegmentMapped{SegmentId{1}, MadeRun::gpu, 0, GiB});
        for (std::uint64_t block = 0; block < 16; ++block)
            fragmented.add(
                event::Allocated{NodeId{100 + block}, MadeRun::gpu, SegmentId{1}, block * 64 * MiB, MiB, MiB});
        VERIFY_CONTAINS(causeOfFailure(fragmented, 64 * MiB), "in pieces that are each too small");
        MadeRun shared;
        VERIFY_CONTAINS(causeOfFailure(shared, 64 * MiB, 24 * MiB), "in use outside this allocator");
        MadeRun tooLarge;
        VERIFY_CONTAINS(causeOfFailure(tooLarge, 2 * GiB, GiB), "does not fit");
    }

    void aCaughtFailureIsANoteAndTheHostsIsNotTheGpus() {
        MadeRun run;
        run.add(event::OutOfMemory{MadeRun::host, GiB});
        QCOMPARE(run.kinds(), "");
        run.add(event::OutOfMemory{MadeRun::gpu, 2 * GiB});
        QCOMPARE(run.kinds(), "error gpu-out-of-memory");
        for (int step = 0; step < 3; ++step) run.step();
        QCOMPARE(run.kinds(), "note gpu-out-of-memory");
    }

    void aCauseIsListedBeforeItsGraverEffect() {
        MadeRun run = runThatKeepsBatches(1 << 20, 1000);
        run.add(event::OutOfMemory{MadeRun::gpu, 2 * GiB});
        QCOMPARE(run.kinds(), "warning retained-batches, error gpu-out-of-memory");
    }
};

LOADERSCOPE_TEST(GrowingMemoryTest)
#include "growing_memory_test.moc"
