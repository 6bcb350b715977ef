#include "tests/findings/made_run.h"

#include <numeric>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

constexpr std::uint64_t samplesInBatch = 4;

/// Batches from `first` to before `end`, of an epoch that takes the samples in that order.
void trainOn(MadeRun& run, const std::vector<std::uint64_t>& order, std::uint64_t first, std::uint64_t end) {
    run.add(event::EpochBegan{MadeRun::loader, run.epoch, order.size() / samplesInBatch, order.size()});
    for (std::uint64_t number = first; number < end; ++number) {
        MadeBatch batch;
        for (std::uint64_t slot = 0; slot < samplesInBatch; ++slot)
            batch.samples.push_back({order[number * samplesInBatch + slot]});
        const MadeRun::Loaded loaded = run.load(batch);
        run.add(event::BatchDelivered{loaded.batch});
        for (const bool isTraining : {false, true})
            run.add(event::BatchUsed{loaded.batch, MadeRun::loader, run.epoch, isTraining});
        run.add(event::BatchConsumed{loaded.batch});
        run.add(event::Freed{loaded.storage});
    }
}

void endEpoch(MadeRun& run, bool isComplete) {
    run.add(event::EpochEnded{MadeRun::loader, run.epoch++, isComplete});
}

}  // namespace

/// Rules that look across epochs, restarts and reading ahead.
class JobRulesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aChainOfResumesIsSoundOnlyIfEachGoesOnWhereItWasSaved() {
        std::mt19937 random(16);
        for (int round = 0; round < 60; ++round) {
            const std::uint64_t batches = 20 + random() % 20;
            std::vector<std::uint64_t> order(batches * samplesInBatch);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::shuffle(order, random);
            const std::uint64_t firstSave = 1 + random() % 5;
            const std::uint64_t secondSave = firstSave + 3 + random() % 5;
            const std::uint64_t resumedAt = secondSave - 2 + random() % 5;

            MadeRun run({.datasetSize = order.size(), .batchSize = samplesInBatch, .shuffle = true});
            for (const auto& [first, end] :
                 {std::pair<std::uint64_t, std::uint64_t>(0, firstSave), {firstSave, secondSave}}) {
                trainOn(run, order, first, end);
                run.add(event::CheckpointSaved{end});
                endEpoch(run, false);
                run.add(event::TrainingResumed{end});
            }
            trainOn(run, order, resumedAt, batches);
            endEpoch(run, true);

            QCOMPARE(run.kinds(), resumedAt == secondSave ? "" : "warning bad-resume");
            if (resumedAt == secondSave) continue;
            const std::vector<FindingFigure> figures = run.onlyFinding().figures;
            const std::uint64_t repeated = (secondSave - std::min(secondSave, resumedAt)) * samplesInBatch;
            const std::uint64_t skipped = (resumedAt - std::min(secondSave, resumedAt)) * samplesInBatch;
            QCOMPARE(figures.at(0).value, std::to_string(repeated));
            QCOMPARE(figures.at(1).value, std::to_string(skipped) + " of " + std::to_string(order.size()));
        }
    }

    void aResumeFromElsewhereIsNotCalledClean() {
        MadeRun run({}, MadeRun::everything | Evidence::Model);
        run.add(event::TrainingResumed{7});
        trainOn(run, {0, 1, 2, 3}, 0, 1);
        VERIFY_CONTAINS(run.whyNotMeasured("bad-resume"), "loaderscope compare");
    }

    void anEpochIsJudgedIfItsLastBatchOvertakesItsEnd() {
        MadeRun run({.datasetSize = 8, .batchSize = samplesInBatch});
        run.add(event::EpochBegan{MadeRun::loader, 0, 2, 8});
        run.step(batchFrom(0, 4));
        run.step(batchFrom(4, 1));
        run.add(event::EpochEnded{.loader = MadeRun::loader, .batches = 2});
        QCOMPARE(run.kinds(), "warning missing-samples");
    }

    void anEpochIsJudgedOnlyOnceWhatWasReadAheadHasCome() {
        for (const std::uint64_t lastSamples : {4, 1}) {
            MadeRun run({.datasetSize = 8, .batchSize = samplesInBatch});
            run.add(event::EpochBegan{MadeRun::loader, 0, 2, 8});
            run.step(batchFrom(0, 4));
            const MadeRun::Loaded last = run.load(batchFrom(4, lastSamples));
            run.add(event::EpochEnded{.loader = MadeRun::loader, .batches = 2});
            QCOMPARE(run.kinds(), "");
            QVERIFY(!run.whyNotMeasured("missing-samples").empty());
            run.consume(last);
            QCOMPARE(run.kinds(), lastSamples == 4 ? "" : "warning missing-samples");
            QCOMPARE(run.whyNotMeasured("missing-samples"), "");
        }
    }
};

LOADERSCOPE_TEST(JobRulesTest)

#include "job_rules_test.moc"
