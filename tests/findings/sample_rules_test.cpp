#include "tests/findings/made_run.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

using Indices = std::vector<std::uint64_t>;

MadeRun epochOf(const event::LoaderCreated& loader, const std::vector<MadeBatch>& batches,
                std::optional<std::uint64_t> promisedBatches = {}, bool complete = true) {
    MadeRun run(loader);
    run.add(event::EpochBegan{MadeRun::loader, 0, promisedBatches});
    for (const MadeBatch& batch : batches) run.step(batch);
    run.add(event::EpochEnded{MadeRun::loader, 0, complete});
    return run;
}

/// Batches of 8 samples.
MadeRun runOfLengths(const std::function<std::int64_t(std::int64_t index)>& lengthOf, std::int64_t paddedTo = 0,
                     std::uint64_t batches = 30) {
    MadeRun run;
    for (std::uint64_t number = 0; number < batches; ++number) {
        MadeBatch batch = batchFrom(8 * number, 8);
        for (MadeSample& sample : batch.samples) sample.length = lengthOf(static_cast<std::int64_t>(sample.index));
        batch.paddedTo = paddedTo;
        run.step(batch);
    }
    return run;
}

/// Two workers load 30 batches of 4 in each epoch. `change` may make one slow.
MadeRun timedRun(std::uint32_t epochs, const std::function<void(MadeBatch&, std::uint32_t epoch, int number)>& change) {
    MadeRun run;
    for (; run.epoch < epochs; ++run.epoch) {
        for (int number = 0; number < 30; ++number) {
            MadeBatch batch = batchFrom(4 * static_cast<std::uint64_t>(number), 4);
            batch.worker = number % 2;
            change(batch, run.epoch, number);
            run.step(batch);
        }
    }
    return run;
}

void slowDown(MadeBatch& batch, std::int64_t milliseconds) {
    batch.samples[1].durationNs = batch.waitNs = milliseconds * millisecondNs;
}

}  // namespace

/// missing-samples, bad-sample, padding-waste and straggler.
class SampleRulesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void anAbsentShardIsNamed() {
        MadeRun run;
        run.add(event::DataMissing{.loader = MadeRun::loader, .file = "data/part-0", .message = "it is missing"});
        QCOMPARE(run.kinds(), "error missing-samples");
        QCOMPARE(run.onlyFinding().file, "data/part-0");
        VERIFY_CONTAINS(run.onlyFinding().message, "data/part-0: it is missing");
    }

    void aShortEpochNamesWhatItLeftOut() {
        const MadeRun run = epochOf({.datasetSize = 10, .batchSize = 4}, {batchFrom(0, 4), batchFrom(6, 4)});
        QCOMPARE(run.kinds(), "warning missing-samples");
        QCOMPARE(run.onlyFinding().samples, (Indices{4, 5}));
    }

    void dropLastAndAStepLimitExplainAShortEpoch() {
        const std::vector two{batchFrom(0, 4), batchFrom(4, 4)};
        for (const MadeRun& run : {epochOf({.datasetSize = 10, .batchSize = 4, .dropLast = true}, two),
                                   epochOf({.datasetSize = 100, .batchSize = 4}, two, 2)})
            QCOMPARE(run.kinds() + run.whyNotMeasured("missing-samples"), "");
    }

    void anUnfinishedEpochOrAnUnknownSizeIsNotMeasured() {
        const MadeRun left = epochOf({.datasetSize = 10, .batchSize = 4}, {batchFrom(0, 4)}, 3, false);
        QCOMPARE(left.kinds(), "");
        VERIFY_CONTAINS(left.whyNotMeasured("missing-samples"), "no epoch has run");
        VERIFY_CONTAINS(epochOf({.batchSize = 4}, {batchFrom(0, 4)}).whyNotMeasured("missing-samples"), "never seen");
    }

    void oneRankIsHeldOnlyToTheBatchesItPromised() {
        const event::LoaderCreated rank{.datasetSize = 100, .batchSize = 4, .worldSize = 2};
        const std::vector smallShare{batchFrom(0, 4), batchFrom(4, 1)};
        QCOMPARE(epochOf(rank, smallShare, 2).kinds(), "");
        QCOMPARE(epochOf(rank, smallShare, 3).kinds(), "warning missing-samples");
        VERIFY_CONTAINS(epochOf(rank, smallShare).whyNotMeasured("missing-samples"), "run one rank");
    }

    void aFailedSampleIsBadOnceAndNotAlsoMissing() {
        MadeRun run({.datasetSize = 4, .batchSize = 4});
        for (; run.epoch < 2; ++run.epoch) {
            run.add(event::EpochBegan{MadeRun::loader, run.epoch});
            const MadeRun::Loaded loaded = run.load(batchFrom(0, 3));
            run.add(event::SampleFailed{loaded.batch, 3, "cat.jpg", {}, "it is cut short"});
            run.consume(loaded);
            run.add(event::EpochEnded{MadeRun::loader, run.epoch});
        }
        QCOMPARE(run.kinds(), "error bad-sample");
        QCOMPARE(run.onlyFinding().samples, Indices{3});
        QCOMPARE(run.onlyFinding().message, "cat.jpg, sample 3: it is cut short.");
    }

    void aRareShapeIsANoteButARaggedFieldIsNot() {
        const MadeRun run = runOfLengths([](std::int64_t index) { return index == 50 ? 9 : 8; });
        QCOMPARE(run.kinds(), "note bad-sample");
        QCOMPARE(run.onlyFinding().samples, Indices{50});
        QCOMPARE(runOfLengths([](std::int64_t index) { return index % 20 == 0 ? 9 : 8; }).kinds(), "");
    }

    void paddingToALongSampleIsWaste() {
        const MadeRun run = runOfLengths([](std::int64_t index) {
            return index == 21 ? 900 : index % 8 == 5 ? 500 : 20;
        });
        QCOMPARE(run.kinds(), "warning padding-waste");
        QCOMPARE(run.onlyFinding().title, "84% of \"tokens\" is padding");
        QCOMPARE(run.onlyFinding().samples, Indices{21});
    }

    void paddingToAFixedWidthIsWaste() {
        QCOMPARE(runOfLengths([](std::int64_t) { return 20; }, 512).kinds(), "warning padding-waste");
    }

    void bucketsLittlePaddingAndRoundingAreNoWaste() {
        QCOMPARE(runOfLengths([](std::int64_t index) { return 10 + 3 * index; }).kinds(), "");
        QCOMPARE(runOfLengths([](std::int64_t index) { return 100 + index * 7 % 30; }).kinds(), "");
        QCOMPARE(runOfLengths([](std::int64_t) { return 5; }, 8).kinds(), "");
    }

    void paddingTakesTwentyBatchesToJudge() {
        const MadeRun run = runOfLengths([](std::int64_t) { return 20; }, 512, 19);
        QCOMPARE(run.kinds(), "");
        VERIFY_CONTAINS(run.whyNotMeasured("padding-waste"), "it takes 20 batches and the run has 19");
    }

    void aSampleThatIsSlowInEveryEpochIsAStraggler() {
        const MadeRun run = timedRun(2, [](MadeBatch& batch, std::uint32_t, int number) {
            if (number == 20) slowDown(batch, 200);
        });
        QCOMPARE(run.kinds(), "warning straggler");
        QCOMPARE(run.onlyFinding().samples, Indices{81});
        VERIFY_CONTAINS(run.onlyFinding().message, "mainly in the Decode stage. It was slow twice.");
    }

    void oneSlowVisitCountsOnlyIfTheSamplesSizeExplainsIt() {
        const auto kindsWith = [](std::int64_t milliseconds, std::int64_t length) {
            return timedRun(1,
                            [&](MadeBatch& batch, std::uint32_t, int number) {
                                if (number != 20) return;
                                slowDown(batch, milliseconds);
                                for (MadeSample& sample : batch.samples) sample.length = length;
                            })
                .kinds();
        };
        QCOMPARE(kindsWith(200, 1000), "warning straggler");
        QCOMPARE(kindsWith(200, 8), "");
        QCOMPARE(kindsWith(900, 8), "note straggler");
    }

    void aHiddenOutlierAFirstSampleAndAnEvenPaceAreNoStragglers() {
        const auto hidden = [](MadeBatch& batch, std::uint32_t, int number) {
            if (number == 20) batch.samples[1].durationNs = 200 * millisecondNs;
        };
        const auto first = [](MadeBatch& batch, std::uint32_t, int number) {
            if (number == 0) slowDown(batch, 900);
        };
        const auto even = [](MadeBatch& batch, std::uint32_t, int) {
            for (MadeSample& sample : batch.samples) sample.durationNs = batch.waitNs = 100 * millisecondNs;
        };
        for (const MadeRun& run : {timedRun(3, hidden), timedRun(3, first)})
            QCOMPARE(run.kinds() + run.whyNotMeasured("straggler"), "");
        QCOMPARE(timedRun(3, even).kinds(), "warning input-stall");
    }

    void aSlowWorkerIsAStraggler() {
        const MadeRun run = timedRun(1, [](MadeBatch& batch, std::uint32_t, int) {
            if (batch.worker != 1) return;
            for (MadeSample& sample : batch.samples) sample.durationNs = batch.waitNs = 8 * millisecondNs;
        });
        QCOMPARE(run.onlyFinding().title, "Worker 1 holds up the loop");
    }

    void batchesAfterAPauseAreNotTimed() {
        MadeRun run;
        for (int step = 0; step < 40; ++step) {
            run.step();
            run.add(event::PauseBegan{});
            run.add(event::PauseEnded{});
        }
        VERIFY_CONTAINS(run.whyNotMeasured("straggler"), "unpaused batches after warm-up and the run has 0");
    }
};

LOADERSCOPE_TEST(SampleRulesTest)
#include "sample_rules_test.moc"
