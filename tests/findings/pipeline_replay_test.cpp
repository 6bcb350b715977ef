#include "core/findings/pace/pipeline_replay.h"
#include "tests/support/suite.h"

#include <random>

namespace loaderscope::test {

class PipelineReplayTest : public QObject {
    Q_OBJECT

    static double steadyNs(const ReplayedBatch& batch, const Pipeline& pipeline) {
        const std::vector<double> endsNs = replayEpoch(std::vector(200, batch), pipeline);
        return (endsNs[144] - endsNs[24]) / 120;
    }

private Q_SLOTS:
    void workersThatWaitShareTheWaitUntilTheStepIsTheLimit() {
        const ReplayedBatch batch{.loading = {.waitingNs = 6000}, .step = {.waitingNs = 1000}};
        QCOMPARE(steadyNs(batch, {.workers = 1}), 6000.0);
        QCOMPARE(steadyNs(batch, {.workers = 3}), 2000.0);
        QCOMPARE(steadyNs(batch, {.workers = 12}), 1000.0);
    }

    void workersThatComputeGainNothingBeyondTheCores() {
        const ReplayedBatch batch{.loading = {.computingNs = 6000}, .step = {.waitingNs = 100}};
        QCOMPARE(std::lround(steadyNs(batch, {.workers = 2, .cores = 2})), 3000);
        QCOMPARE(std::lround(steadyNs(batch, {.workers = 6, .cores = 2})), 3000);
        QCOMPARE(std::lround(steadyNs(batch, {.workers = 6, .cores = 6})), 1000);
    }

    void aSlowBatchHoldsUpTheOthersOnlyInOrder() {
        std::vector batches(40, ReplayedBatch{.loading = {.waitingNs = 1000}, .step = {.waitingNs = 1000}});
        batches[2].loading.waitingNs = 30'000;
        QVERIFY(replayEpoch(batches, {.workers = 2}).back() > 65'000);
        QVERIFY(replayEpoch(batches, {.workers = 2, .isInOrder = false}).back() < 45'000);
    }

    void noEpochIsQuickerThanItsWorkOrSlowerThanOneThingAtATime() {
        std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must be the same in each run.
        const auto upTo = [&](std::uint32_t most) { return static_cast<std::uint32_t>(random() % (most + 1)); };
        for (int round = 0; round < 300; ++round) {
            const Pipeline pipeline{1 + upTo(9), 1 + upTo(3), upTo(1) == 0, 1.0 + upTo(3)};
            std::vector<ReplayedBatch> batches(1 + upTo(50));
            double loadingNs = 0;
            double stepsNs = 0;
            double computingNs = 0;
            for (auto& [loading, step] : batches) {
                loading = {1000.0 * upTo(20), 1000.0 * upTo(20)};
                step = {1000.0 * upTo(3), 1000.0 * upTo(3)};
                loadingNs += loading.waitingNs + loading.computingNs;
                stepsNs += step.waitingNs + step.computingNs;
                computingNs += loading.computingNs + step.computingNs;
            }
            const std::vector<double> endsNs = replayEpoch(batches, pipeline);
            QCOMPARE(endsNs.size(), batches.size());
            QVERIFY(std::ranges::is_sorted(endsNs));
            QVERIFY(endsNs.back() + 100 >=
                    std::max({loadingNs / pipeline.workers, stepsNs, computingNs / pipeline.cores}));
            QVERIFY(endsNs.back() - 100 <= loadingNs + stepsNs);
        }
    }
};

LOADERSCOPE_TEST(PipelineReplayTest)

}  // namespace loaderscope::test

#include "pipeline_replay_test.moc"
