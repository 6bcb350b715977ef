#include "core/findings/pace/load_profile.h"
#include "core/findings/pace/pace_model.h"
#include "tests/findings/made_run.h"

#include <functional>
#include <random>

namespace loaderscope::test {

class LoadProfileTest : public QObject {
    Q_OBJECT

    /// It computes for 40 ms in Decode and sleeps for 60 in Read, but only one of its ten samples saw it run.
    static BatchRecord unevenlySampled() {
        BatchRecord batch{.beganNs = 1'000'000'000, .cpuNs = 40'000'000, .queuedNs = 0, .readyNs = 1'100'000'000};
        batch.stageNs = {{"Read", 60'000'000}, {"Decode", 40'000'000}};
        batch.stackSamples.assign(9, {{BatchId{}, 7, "Read", ThreadActivity::WaitingForIo, 10'000'000}, StackId{1}});
        batch.stackSamples.push_back({{BatchId{}, 7, "Decode", ThreadActivity::Running, 10'000'000}, StackId{2}});
        return batch;
    }

    /// Loading takes 100 ms, of which the kernel counts 60 as computing. Each stage takes 40, and the step 10.
    static double predictedMs(ThreadActivity inTheRest, const std::vector<std::string>& stages) {
        MadeRun run({.workers = 0});
        const int tenthsInHook = stages.size() == 2 ? 2 : 0;
        for (std::uint64_t number = 0; number < 400; ++number) {
            const BatchId batch{1000 + number};
            run.add(event::BatchBegan{batch, run.loader, 0, number});
            for (int tenth = 0; tenth < 10; ++tenth) {
                run.nowNs += 10 * millisecondNs;
                const ThreadActivity activity = tenth < 6 ? ThreadActivity::Running : inTheRest;
                if (tenth >= tenthsInHook) run.add(event::StackSampled{batch, 7, "Read", activity, 10 * millisecondNs});
            }
            for (const std::string& stage : stages)
                run.add(event::StageEnded{.stage = stage, .batch = batch, .durationNs = 40 * millisecondNs});
            run.add(event::BatchReady{batch, 60 * millisecondNs, 0});
            run.add(event::BatchDelivered{batch, 100 * millisecondNs});
            run.nowNs += 10 * millisecondNs;
        }
        return PaceModel::of(*run.rules.loading().busiest(), 2)->predict({.workers = 0}).batchNs / 1e6;
    }

    /// What is said of 200 batches that compute for those times, with no workers and that step.
    static std::string unknownsOf(const std::function<double(int)>& computingMs, int stepMs = 10) {
        MadeRun run({.workers = 0});
        for (int number = 0; number < 200; ++number) {
            const BatchId batch{1000U + number};
            const auto loadingNs = static_cast<std::uint64_t>(computingMs(number) * millisecondNs);
            run.add(event::BatchBegan{batch, run.loader, 0, static_cast<std::uint64_t>(number)});
            run.nowNs += static_cast<std::int64_t>(loadingNs);
            run.add(event::BatchReady{batch, loadingNs, 0});
            run.add(event::BatchDelivered{batch, loadingNs});
            run.nowNs += stepMs * millisecondNs;
        }
        std::string said;
        for (const std::string& unknown : PaceModel::of(*run.rules.loading().busiest(), 2)->unknowns({}))
            said += unknown;
        return said;
    }

private Q_SLOTS:
    void runningStacksGetTheTimeThatTheKernelCounted() {
        LoadProfile profile;
        for (int batch = 0; batch < 10; ++batch) profile.add(unevenlySampled());
        QCOMPARE(profile.total("Decode").totalNs(), 400e6);
        QCOMPARE(profile.total("Read").totalNs(), 600e6);
    }

    void timeThatAHostHasStolenIsNotSleep() {
        BatchRecord stolenFrom = unevenlySampled();
        stolenFrom.cpuNs = 5'000'000;
        LoadProfile profile;
        for (int batch = 0; batch < 10; ++batch) profile.add(stolenFrom);
        QCOMPARE(profile.total("Decode").totalNs(), 100e6);
    }

    void aPredictionLeavesStolenTimeOut() {
        QCOMPARE(predictedMs(ThreadActivity::WaitingForIo, {}), 110.0);
        QVERIFY(std::abs(predictedMs(ThreadActivity::Running, {}) - 70) < 3);
    }

    void aPredictionLeavesTheHooksWorkOutIfAllStagesWereTimed() {
        QCOMPARE(predictedMs(ThreadActivity::WaitingForIo, {"Read", "Collate"}), 90.0);
        QVERIFY(std::abs(predictedMs(ThreadActivity::Running, {"Read", "Collate"}) - 50) < 3);
        QCOMPARE(predictedMs(ThreadActivity::WaitingForIo, {"Read"}), 110.0);
    }

    void aSpeedThatMovedGivesARangeWhereItMatters() {
        const auto slowsDown = [](int number) { return number < 100 ? 20.0 : 40.0; };
        VERIFY_CONTAINS(unknownsOf(slowsDown), "for 20 ms a batch in one part of the recording and for 40 ms");
        VERIFY_CONTAINS(unknownsOf(slowsDown), "from 30 ms to 50 ms");
        QVERIFY(unknownsOf(slowsDown, 500).find("in one part") == std::string::npos);
    }

    void unevenBatchesAreNoChangeOfSpeed() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::mt19937 chance(seed);
            std::lognormal_distribution<double> computingMs(3, 1.2);
            const std::string said = unknownsOf([&](int) { return computingMs(chance); });
            QVERIFY2(said.find("in one part") == std::string::npos, said.c_str());
        }
    }

    void theHandOverIsOnlyWhatFollowsLoading() {
        MadeRun run({.workers = 1});
        run.nowNs = 5'000'000 * millisecondNs;  // The machine's clock does not start with the run.
        run.rules = RuleSet();
        run.add(event::SourceDeclared{"test", "made", MadeRun::everything});
        run.add(event::LoaderCreated{.loader = run.loader, .workers = 1});
        for (int step = 0; step < 40; ++step) {
            run.nowNs += 87 * millisecondNs;
            const auto loaded = run.load({.samples = {{}}, .worker = 0});
            run.nowNs += 3 * millisecondNs;
            run.add(event::BatchDelivered{loaded.batch, 90 * millisecondNs});
            run.nowNs += 10 * millisecondNs;
        }
        const auto handOverNs = static_cast<std::int64_t>(run.rules.loading().busiest()->handOverNs.median());
        QVERIFY(handOverNs > 2 * millisecondNs && handOverNs < 4 * millisecondNs);
    }

    void oneSamplesStacksStayAsSampled() {
        LoadProfile profile;
        for (int batch = 0; batch < 10; ++batch) profile.add(unevenlySampled(), 7);
        QCOMPARE(profile.total("Decode").totalNs(), 100e6);
    }
};

LOADERSCOPE_TEST(LoadProfileTest)

}  // namespace loaderscope::test

#include "load_profile_test.moc"
