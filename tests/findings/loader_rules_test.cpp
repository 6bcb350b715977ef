#include "core/findings/rule.h"
#include "tests/findings/made_run.h"

#include <numeric>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// The step takes 10 ms.
MadeRun runOfWaits(const std::function<std::int64_t(int number)>& waitMs, const event::LoaderCreated& loader = {}) {
    MadeRun run(loader);
    for (int number = 0; number < 60; ++number)
        run.step({.samples = {{static_cast<std::uint64_t>(number)}}, .waitNs = waitMs(number) * millisecondNs});
    return run;
}

void addEpoch(MadeRun& run, const std::vector<std::uint64_t>& order, event::EpochBegan began = {}) {
    began.loader = MadeRun::loader;
    began.epoch = run.epoch;
    run.add(began);
    for (const std::uint64_t sample : order) run.step({{{sample}}});
    run.add(event::EpochEnded{MadeRun::loader, run.epoch++});
}

std::vector<std::uint64_t> permutationOf(std::size_t count, unsigned seed) {
    std::vector<std::uint64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937(seed));
    return order;
}

/// Three epochs of 100 steps. Each starts after `startMs`, with a new worker process or the same one.
MadeRun runOfRestarts(std::int64_t startMs, std::int64_t loadMs, bool isPersistent, std::int64_t stepMs = 10) {
    MadeRun run({.workers = 1});
    std::uint64_t id = 1000;
    for (std::uint32_t epoch = 0; epoch < 3; ++epoch) {
        run.add(event::EpochBegan{MadeRun::loader, epoch});
        for (int step = 0; step < 100; ++step) {
            const BatchId batch{++id};
            run.add(event::WaitBegan{MadeRun::loader});
            run.nowNs += step == 0 ? startMs * millisecondNs : 0;
            run.rules.apply(Event({run.nowNs, isPersistent ? 7 : 7 + epoch},
                                  event::BatchBegan{batch, MadeRun::loader, epoch, id, 0}));
            run.nowNs += step == 0 ? loadMs * millisecondNs : 0;
            run.add(event::BatchDelivered{batch});
            run.nowNs += stepMs * millisecondNs;
        }
        run.add(event::EpochEnded{MadeRun::loader, epoch});
    }
    return run;
}

}  // namespace

/// input-stall, worker-restart-cost, the ledger, and the rules that read it. Real loaders are in test_python_hook.py.
class LoaderRulesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void theShareOfWaitingDecidesAStallsSeverity() {
        QCOMPARE(runOfWaits([](int) { return 10; }).onlyFinding().title, "The loop waits for data 50% of the time");
        QCOMPARE(runOfWaits([](int number) { return number % 8 == 0 ? 80 : 0; }).kinds(), "warning input-stall");
        QCOMPARE(runOfWaits([](int) { return 3; }).kinds(), "note input-stall");
        QCOMPARE(runOfWaits([](int) { return 1; }).kinds(), "");
    }

    void onlyAGpusWorkInSteadyStepsExcusesAStall() {
        const auto kindsWith = [](SpaceId read, const std::function<std::uint64_t(int)>& busyPercentAt) {
            MadeRun run;
            for (int number = 0; number < 60; ++number) {
                run.step({.samples = {{.index = static_cast<std::uint64_t>(number)}}, .waitNs = 30 * millisecondNs});
                run.add(event::Transferred{.space = MadeRun::gpu, .pinned = true});
                run.add(event::CounterRead{event::CounterRead::deviceBusyPercent, read, busyPercentAt(number)});
            }
            // An evaluation, say, after the last step.
            for (int reading = 0; reading < 500; ++reading)
                run.add(event::CounterRead{event::CounterRead::deviceBusyPercent, read, 100});
            return run.kinds();
        };
        QCOMPARE(kindsWith(MadeRun::gpu, [](int) { return 70; }), "note input-stall");
        QCOMPARE(kindsWith(MadeRun::gpu, [](int) { return 64; }), "warning input-stall");
        QCOMPARE(kindsWith(MadeRun::gpu, [](int number) { return number < 4 ? 0 : 66; }), "note input-stall");
        QCOMPARE(kindsWith(SpaceId{99}, [](int) { return 100; }), "warning input-stall");
    }

    void warmUpAndOneLongWaitAreNoStall() {
        const MadeRun run = runOfWaits([](int number) { return number < 5 || number == 30 ? 2000 : 0; });
        QCOMPARE(run.kinds() + run.whyNotMeasured("input-stall"), "");
    }

    void aStallNamesIdleWorkers() {
        const Finding stall = runOfWaits([](int) { return 10; }, {.workers = 4}).onlyFinding();
        VERIFY_CONTAINS(stall.message, "Only 1 of the 4 workers");
        VERIFY_CONTAINS(stall.fix, "shards");
    }

    void aStallIsFoundUnderGradientAccumulation() {
        for (const int batchesInStep : {4, 32}) {
            MadeRun run;
            for (int number = 1; number <= 256; ++number) {
                const auto [batch, storage] = run.load({{{.durationNs = 0}}});
                run.nowNs += 20 * millisecondNs;
                run.add(event::BatchDelivered{batch, 20 * millisecondNs});
                run.add(event::Freed{storage});
                if (number % batchesInStep == 0) run.nowNs += 10 * millisecondNs * batchesInStep;
            }
            QCOMPARE(run.kinds(), "warning input-stall");
        }
    }

    void aLoopThatOnlyDrainsItsLoaderIsNotMeasured() {
        MadeRun run;
        for (int step = 0; step < 60; ++step) {
            const BatchId batch = run.load({{{}}}).batch;
            run.nowNs += 20 * millisecondNs;
            run.add(event::BatchDelivered{batch, 20 * millisecondNs});
            if (step == 30) run.nowNs += 500 * millisecondNs;  // It saves a file once.
        }
        VERIFY_CONTAINS(run.whyNotMeasured("input-stall"), "next to nothing between batches");
    }

    void onlyNewWorkersThatAreSlowToStartInShortEpochsAreACost() {
        VERIFY_CONTAINS(runOfRestarts(800, 300, false).onlyFinding().message, "twice, which takes 800 ms each time");
        QCOMPARE(runOfRestarts(800, 0, true).kinds(), "");
        QCOMPARE(runOfRestarts(100, 900, false).kinds(), "");
        QCOMPARE(runOfRestarts(800, 0, false, 100).kinds(), "");
    }

    void anOrderThatRepeatsIsAFaultOnlyIfItShouldChange() {
        const auto kindsOf = [](std::initializer_list<unsigned> seeds, bool shuffle,
                                const event::EpochBegan& began = {}) {
            MadeRun run({.shuffle = shuffle});
            for (const unsigned seed : seeds) addEpoch(run, permutationOf(24, seed), began);
            return run.kinds();
        };
        QCOMPARE(kindsOf({1, 1}, true), "warning same-order-every-epoch");
        QCOMPARE(kindsOf({1, 1, 2, 3}, true), "");
        QCOMPARE(kindsOf({1, 1}, false), "");
        QCOMPARE(kindsOf({1, 1}, true, {.isFreshStart = true}), "");
        QCOMPARE(kindsOf({1, 1}, true, {.isEvaluation = true}), "");
    }

    void anySampleThatTakesAnothersPlaceIsNamed() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::vector<std::uint64_t> order = permutationOf(30 + seed, seed);
            MadeRun run({.datasetSize = order.size(), .batchSize = 1});
            addEpoch(run, order);
            QCOMPARE(run.kinds(), "");
            order[seed + 1] = order.front();
            addEpoch(run, order);
            QCOMPARE(run.kinds(), "warning duplicate-samples");
            QCOMPARE(run.onlyFinding().samples, std::vector{order.front()});
        }
    }

    void theLedgerKeepsTheNewestEpochsWithinItsLimits() {
        MadeRun made({.rank = 1});
        for (unsigned seed = 0; seed < 6; ++seed) addEpoch(made, permutationOf(30, seed));
        RunSoFar run;
        SampleLedger ledger({.epochsPerLoader = 3, .entriesPerEpoch = 25});
        for (const Event& event : made.events) {
            run.apply(event);
            ledger.apply(event, run.state, run.deliveries, run.loaders);
        }
        QCOMPARE(ledger.epochs().size(), 3U);
        const LedgerPass& pass = ledger.find(MadeRun::loader, 5)->passes.at(MadeRun::loader);
        QVERIFY(pass.isComplete() && !pass.isWhole());
        QCOMPARE(std::tuple(pass.rank, pass.samples, pass.entries.size()), std::tuple(1U, 30UL, 25UL));
        QCOMPARE(std::pair(pass.entries[7].sample, pass.entries[7].batch), std::pair(permutationOf(30, 5)[7], 7U));
    }
};

LOADERSCOPE_TEST(LoaderRulesTest)
#include "loader_rules_test.moc"
