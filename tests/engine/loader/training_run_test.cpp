#include "core/engine/loader/training_run.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"
#include "tests/engine/loader/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

struct Training : Recording {
    Training(std::shared_ptr<const Dataset> dataset, LoaderSettings settings, TrainingRun::Options options = {}) {
        if (settings.device == "auto") settings.device = "simulated";
        options.onBatch = [this](const LoadedBatch& batch) {
            delivered.emplace(batch.number, batch.samples);
            return Result<void>();
        };
        run = valueOf(TrainingRun::start(std::move(dataset), settings, *sink, std::move(options)));
    }

    std::map<std::uint64_t, Indices> delivered;  ///< By number. Safe to read once the run has ended.
    std::unique_ptr<TrainingRun> run;
};

using Numbered = decltype(Training::delivered);

std::shared_ptr<MadeDataset> raggedPictures(std::uint64_t size) {
    return std::make_shared<MadeDataset>(size, [](std::uint64_t index) {
        return Fields{encodedPicture("image", 4 + static_cast<int>(index % 5), 6), byteString("name", "a name")};
    });
}

/// The types of the node's holders, from the nearest outwards.
std::string holdersOf(const State& state, NodeId node) {
    for (const auto& [id, object] : state.objects) {
        if (!object.destroyed && object.links.contains(node)) return "/" + object.creation.type + holdersOf(state, id);
    }
    return "";
}

void verifyOwnership(const State& state, BatchId delivered) {
    for (const auto& [id, block] : state.blocks) {
        QVERIFY(block.allocation.batch != BatchId::None && block.allocated.stack != StackId::None);
        if (!block.live()) QCOMPARE(block.holders, 0U);
        if (!block.live()) continue;
        const std::string holders = holdersOf(state, id);
        if (block.allocation.batch == delivered) QCOMPARE(holders, "/Tensor/Batch/Training loop");
        QVERIFY2(holders.ends_with("/Training loop"), holders.c_str());
        if (state.batch(block.allocation.batch)->phase == BatchPhase::Ready) VERIFY_CONTAINS(holders, "Prefetch queue");
    }
    int fields = 0;
    for (const auto& [id, object] : state.objects) {
        if (!object.tensor || object.tensor->batch != delivered) continue;
        ++fields;
        for (const SamplePlacement& sample : object.tensor->samples) {
            QVERIFY(state.block(sample.block) && state.block(sample.block)->live());
        }
    }
    QCOMPARE(fields, 2);
}

}  // namespace

class TrainingRunTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void everyLiveBlockHasAHolderAtEachDelivery_data() { addDeviceRows(); }
    void everyLiveBlockHasAHolderAtEachDelivery() {
        for (const std::uint32_t workers : {0, 3}) {
            const Training training(raggedPictures(30), {.batchSize = 3,
                                                         .workers = workers,
                                                         .epochs = 2,
                                                         .pinMemory = true,
                                                         .resize = 5,
                                                         .normalize = true,
                                                         .device = QTest::currentDataTag()});
            VERIFY_OK(training.run->wait());
            State state;
            for (const Event& event : training.events()) {
                state.apply(event);
                if (const auto* delivered = event.as<event::BatchDelivered>()) verifyOwnership(state, delivered->batch);
            }
            state.apply({});
            QCOMPARE(state.now.batchesDelivered, 20U);
            QVERIFY(state.blocks.empty() && state.objects.empty() && state.segments.empty() && state.batches.empty());
        }
    }

    void theTraceSaysHowToRunItAgain() {
        const LoaderSettings settings{.batchSize = 2, .pinMemory = true, .crop = 3, .device = "simulated"};
        const Training training(raggedPictures(3), settings);
        VERIFY_OK(training.run->wait());
        QVERIFY(training.run->finished() && training.events().front().as<event::SourceDeclared>());
        Catalog catalog;
        for (const Event& event : training.events()) catalog.apply(event);
        QCOMPARE(catalog.source.title, "made");
        QCOMPARE(catalog.attribute("summary"), "Made up");
        const RunRecipe recipe = recipeFromAttributes(catalog.source.attributes).value();
        QVERIFY(recipe.settings == settings && recipe.datasetPath.is_absolute() && recipe.fingerprint == "print");
        QCOMPARE(training.count<event::CounterRead>(), 2U);

        std::map<std::string, int> stages;
        for (const auto& ended : training.all<event::StageEnded>()) ++stages[ended.stage];
        const decltype(stages) expected{{"Read", 3},    {"Decode", 3}, {"Crop", 3},
                                        {"Collate", 2}, {"Pin", 2},    {"To GPU", 2}};
        QCOMPARE(stages, expected);
    }

    void aPausedConsumerHoldsItsBatchWhileThePrefetchQueueFills() {
        const Training training(std::make_shared<MadeDataset>(50), {.workers = 2}, {.allowedBatches = 1});
        training.waitFor<event::PauseBegan>(1);
        training.waitFor<event::BatchReady>(5);
        QCOMPARE(training.count<event::BatchConsumed>(), 1U);
        QCOMPARE(training.count<event::ObjectDestroyed>(), 0U);
        training.run->allow(3);
        training.waitFor<event::PauseBegan>(2);
        QCOMPARE(training.count<event::BatchDelivered>(), 3U);
        training.run->requestStop();
        VERIFY_OK(training.run->wait());
        QCOMPARE(training.count<event::PauseEnded>(), 2U);
    }

    void aRunCanStartAtAnyBatch() {
        const auto from = [](std::uint64_t firstBatch) {
            const Training training(std::make_shared<MadeDataset>(3), {.batchSize = 2, .workers = 1, .epochs = 2},
                                    {.firstBatch = firstBatch});
            valueOf(training.run->wait());
            return training.delivered;
        };
        QCOMPARE(from(1), (Numbered{{1, {2}}, {2, {0, 1}}, {3, {2}}}));
        QCOMPARE(from(2), (Numbered{{2, {0, 1}}, {3, {2}}}));
        QCOMPARE(from(TrainingRun::unlimited), (Numbered{{3, {2}}}));
    }

    void stoppingInterruptsAStep() {
        Training training(std::make_shared<MadeDataset>(5), {.workers = 1, .stepMs = 3'600'000});
        training.waitFor<event::BatchDelivered>(1);
        training.run.reset();
        QCOMPARE(training.count<event::Freed>(), training.count<event::Allocated>());
    }

    void stoppingInterruptsEveryWaitForTheIndex() {
        const auto stalled = std::make_shared<MadeDataset>(0);
        stalled->setIndex(0, false);
        for (const LoaderSettings& settings : {LoaderSettings{}, {.workers = 2}, {.shuffle = true}, {.crop = 1}}) {
            const Training training(stalled, settings);
            training.waitFor<event::LoaderCreated>(1);
            if (!settings.shuffle && !settings.crop) training.waitFor<event::WaitBegan>(1);
            QVERIFY(!training.run->finished());
            training.run->requestStop();
            VERIFY_OK(training.run->wait());
            QCOMPARE(training.count<event::RunFailed>(), 0U);
        }
    }

    void damagedSamplesAreLeftOut() {
        const auto damaged = std::make_shared<MadeDataset>(6, [](std::uint64_t index) {
            Field picture = encodedPicture("image", 4, 4);
            if (index >= 2 && index <= 4) picture.data.resize(picture.ends[0] = 60);
            return Fields{picture};
        });
        const Training training(damaged, {.batchSize = 2, .workers = 2, .pinMemory = true});
        VERIFY_OK(training.run->wait());
        QCOMPARE(training.delivered, (Numbered{{0, {0, 1}}, {1, {}}, {2, {5}}}));
        QCOMPARE(training.count<event::SampleFailed>(), 3U);
        for (const auto& failed : training.all<event::SampleFailed>()) {
            QVERIFY(failed.file == "made/data" && failed.offsetBytes == failed.sample * 8);
        }
        for (const auto& read : training.all<event::SampleRead>()) QCOMPARE(read.slot, read.sample == 1 ? 1U : 0U);
    }

    void missingDataIsReportedOnce() {
        const auto dataset = std::make_shared<MadeDataset>(2);
        dataset->knownProblems = {
            {.cause = "it is absent", .kind = ErrorKind::NotFound, .file = "part-1"},
            {.cause = "it is cut", .kind = ErrorKind::Damaged, .file = "part-2", .offsetBytes = 9}};
        const Training training(dataset, {.epochs = 3});
        VERIFY_OK(training.run->wait());
        const auto missing = training.all<event::DataMissing>();
        QCOMPARE(missing.size(), 2U);
        QVERIFY(missing[0].wholeFile && !missing[1].wholeFile);
    }

    void anEpochWithoutBatchesEndsTheRun() {
        for (const std::uint64_t size : {0, 3}) {
            const Training training(std::make_shared<MadeDataset>(size),
                                    {.batchSize = 4, .workers = 2, .dropLast = true, .epochs = ~0U, .shuffle = true},
                                    {.firstBatch = 7});
            VERIFY_OK(training.run->wait());
            QCOMPARE(training.count<event::EpochEnded>(), 1U);
        }
    }

    void aFullGpuFailsTheRunAtItsBatch() {
        const auto growing = std::make_shared<MadeDataset>(3, [](std::uint64_t index) {
            const std::int64_t count = index == 1 ? 1 << 20 : 1;
            return Fields{numbers("x", {count}, std::vector<float>(count))};
        });
        const Training training(growing, {.simulatedGpuBytes = 3 * MiB});
        VERIFY_FAILS(training.run->wait(), "out of memory on Simulated GPU");
        QCOMPARE(training.delivered.size(), 1U);
        QCOMPARE(training.all<event::RunFailed>().at(0).batch, training.all<event::OutOfMemory>().at(0).batch);
        QCOMPARE(training.count<event::Freed>(), training.count<event::Allocated>());
    }

    void pictureTransformsNeedPictures() {
        VERIFY_FAILS(Training(std::make_shared<MadeDataset>(2), {.resize = 8}).run->wait(), "no image for the Resize");
        VERIFY_FAILS(Training(raggedPictures(2), {.decode = false, .crop = 8}).run->wait(), "decoding is turned off");
    }
};

LOADERSCOPE_TEST(TrainingRunTest)
#include "training_run_test.moc"
