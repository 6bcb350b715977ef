#include "core/engine/loader/random_order.h"
#include "tests/engine/loader/fixtures.h"

#include <latch>

using namespace loaderscope;
using namespace loaderscope::test;
using namespace std::chrono_literals;

namespace {

using Batches = std::vector<Indices>;

std::shared_ptr<MadeDataset> counting(std::uint64_t size) {
    return std::make_shared<MadeDataset>(size);
}

/// Its sample 0 is held back until the latch opens.
std::shared_ptr<MadeDataset> slowAtFirst(std::uint64_t size, const std::latch& release) {
    return std::make_shared<MadeDataset>(size, [&release](std::uint64_t index) {
        if (index == 0) release.wait();
        return indexSample(index);
    });
}

Transform arithmetic(const std::function<std::int64_t(std::int64_t)>& operation) {
    return {.stage = "Arithmetic",
            .takes = [](const auto&, const auto&) { return true; },
            .apply =
                [operation](LoadingField& field, const auto&, const auto&) {
                    const std::int64_t result = operation(loadUnaligned<std::int64_t>(field.bytes().data()));
                    std::memcpy(field.bytes().data(), &result, sizeof result);
                    return Result<void>();
                }};
}

}  // namespace

class LoaderTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase_data() { addDeviceRows(); }

    void mapIsLazyAndRunsOnTheWorkerInCallOrder() {
        std::thread::id ranOn;
        const auto addOne = arithmetic([&](std::int64_t value) {
            ranOn = std::this_thread::get_id();
            return value + 1;
        });
        const auto timesTen = arithmetic([](std::int64_t value) { return value * 10; });
        Rig rig(MappedDataset(counting(2)).map(addOne).map(timesTen), {.sampling = {.batchSize = 2}, .workers = 1});
        QVERIFY(ranOn == std::thread::id());
        QCOMPARE(elementsOf<std::int64_t>(download(*rig.firstBatch(), "index")), (std::vector<std::int64_t>{10, 20}));
        QVERIFY(ranOn != std::thread::id() && ranOn != std::this_thread::get_id());
    }

    void workersShareOneDataset() {
        static_assert(!std::is_copy_constructible_v<MadeDataset>);
        const auto dataset = counting(8);
        Rig rig(dataset, {.workers = 4});
        QCOMPARE(rig.runEpoch().size(), 8U);
        QCOMPARE(dataset.use_count(), 2);
        rig.loader.reset();
        QCOMPARE(dataset.use_count(), 1);
    }

    void byDefaultTheCallerLoadsOneSampleAtATime() {
        Rig rig(counting(2), {});
        VERIFY_OK(rig.loader->beginEpoch(0));
        QCOMPARE(rig.count<event::BatchBegan>(), 0U);
        QCOMPARE(rig.drain(), (Batches{{0}, {1}}));
        for (const Event& event : rig.events()) QCOMPARE(event.stamp.thread, rig.events().front().stamp.thread);
        QCOMPARE(Rig(counting(2), {.workers = 3}).all<event::LoaderCreated>().at(0).maxJobs, 6U);
    }

    void zeroBatchSizeAndZeroJobsFail() {
        const Rig rig(counting(1), {.maxJobs = 0});
        const MappedDataset dataset(counting(1));
        VERIFY_FAILS(Loader::create(dataset, {.sampling = {.batchSize = 0}}, rig.loaderMemory), "batch size is 0");
        VERIFY_FAILS(Loader::create(dataset, {.workers = 1, .maxJobs = 0}, rig.loaderMemory), "0 jobs");
    }

    void aBatchIsIssuedOnlyForOneDelivered() {
        Rig rig(counting(10), {.workers = 2, .maxJobs = 3});
        VERIFY_OK(rig.loader->beginEpoch(0));
        for (std::size_t delivered = 0; delivered <= 7; ++delivered) {
            rig.waitFor<event::BatchReady>(delivered + 3);
            std::this_thread::sleep_for(2ms);  // A chance for one too many to show itself.
            QCOMPARE(rig.count<event::BatchBegan>(), delivered + 3);
            VERIFY_OK(rig.loader->next());
        }
    }

    void batchesGoRoundTheWorkersAndArriveInOrder() {
        for (const std::uint32_t workers : {1, 2, 5}) {
            Rig rig(counting(23), {.sampling = {.batchSize = 2, .shuffle = true, .seed = 5}, .workers = workers});
            for (const std::uint32_t epoch : {0, 1}) {
                Indices order;
                for (const Indices& batch : rig.runEpoch(epoch)) order.insert(order.end(), batch.begin(), batch.end());
                QCOMPARE(order, randperm(23, 5 + epoch));
            }
            QCOMPARE(rig.count<event::BatchBegan>(), 24U);
            for (const auto& began : rig.all<event::BatchBegan>()) {
                QCOMPARE(*began.worker, (began.number - began.epoch * 12) % workers);
            }
        }
    }

    void withOrderingOffBatchesArriveAsTheyFinish() {
        std::latch release(1);
        Rig rig(slowAtFirst(4, release), {.workers = 2, .enforceOrdering = false});
        const Batches early{rig.firstBatch()->samples, valueOf(rig.loader->next())->samples};
        release.count_down();
        QCOMPARE(early, (Batches{{1}, {3}}));
        QCOMPARE(rig.drain(), (Batches{{0}, {2}}));
    }

    void anErrorTakesItsBatchsPlaceAndCostsNoDepth() {
        const auto damaged = std::make_shared<MadeDataset>(20, [](std::uint64_t index) -> Result<Fields> {
            if (index >= 1 && index <= 4) return fail({.cause = "it is bad", .kind = ErrorKind::Damaged});
            return indexSample(index);
        });
        for (const std::uint32_t workers : {0, 2}) {
            Rig rig(damaged, {.workers = workers});
            QCOMPARE(rig.firstBatch()->samples, Indices{0});
            for (const char* sample : {"sample 1: it", "sample 2: it", "sample 3: it", "sample 4: it"}) {
                VERIFY_FAILS(rig.loader->next(), sample);
            }
            rig.waitFor<event::BatchBegan>(5 + 2 * workers);
            QCOMPARE(rig.drain().size(), 15U);
        }
    }

    void aTimeoutBoundsOneWaitAndLosesNoBatch() {
        std::latch release(1);
        Rig rig(slowAtFirst(2, release), {.workers = 2, .timeout = 1ms});
        VERIFY_OK(rig.loader->beginEpoch(0));
        BatchOutcome batch = rig.loader->next();
        release.count_down();
        VERIFY_FAILS(batch, "no batch came within 1");
        while (!batch && batch.error().kind == ErrorKind::TimedOut) batch = rig.loader->next();
        QCOMPARE(batch.value()->samples, Indices{0});
    }

    void destroyingItMidEpochFreesEveryBatch() {
        Rig rig(counting(100), {.workers = 3, .pinMemory = true});
        auto kept = rig.firstBatch();
        rig.waitFor<event::BatchReady>(3);
        rig.loader.reset();
        QCOMPARE(elementsOf<std::int64_t>(download(*kept, "index")).at(0), 0);
        kept.reset();
        QCOMPARE(rig.count<event::Freed>(), rig.count<event::Allocated>());
        QCOMPARE(rig.count<event::ObjectDestroyed>(), rig.count<event::ObjectCreated>());
        QVERIFY(!rig.all<event::EpochEnded>().at(0).complete);
    }

    void anEpochCannotBeginInsideAnother() {
        Rig rig(counting(2), {.workers = 1});
        VERIFY_FAILS(rig.loader->next(), "no epoch");
        QVERIFY(rig.firstBatch());
        VERIFY_FAILS(rig.loader->beginEpoch(1), "epoch 0 is running");
        QCOMPARE(rig.drain(), Batches{{1}});
        QCOMPARE(rig.runEpoch(1).size(), 2U);
    }

    void unshuffledBatchesDoNotWaitForTheWholeIndex() {
        for (const std::uint32_t workers : {0, 3}) {
            const auto dataset = counting(0);
            dataset->setIndex(3, false);
            Rig rig(dataset, {.sampling = {.batchSize = 2}, .workers = workers});
            QCOMPARE(rig.firstBatch()->samples, (Indices{0, 1}));
            dataset->setIndex(5, true);
            QCOMPARE(rig.drain(), (Batches{{2, 3}, {4}}));
            QCOMPARE(rig.count<event::BatchBegan>(), 3U);
            QCOMPARE(rig.all<event::LoaderCreated>().back().datasetSize.value_or(0), 5U);
        }
    }
};

LOADERSCOPE_TEST(LoaderTest)
#include "loader_test.moc"
