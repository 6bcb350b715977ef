#include "core/engine/loader/random_order.h"
#include "core/engine/loader/training_run.h"
#include "tests/engine/loader/fixtures.h"

#include <numeric>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

std::shared_ptr<MadeDataset> shardsOf(const Indices& sizes) {
    auto dataset = std::make_shared<MadeDataset>(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}));
    for (std::uint64_t first = 0; const std::uint64_t size : sizes)
        dataset->knownShards.push_back({"made/data", std::exchange(first, first + size), size});
    return dataset;
}

std::vector<Indices> batchesIn(const EpochPlan& plan) {
    std::vector<Indices> batches(*plan.batchCount());
    for (std::size_t number = 0; number < batches.size(); ++number) {
        for (const Pick& pick : valueOf(plan.batch(number))) batches[number].push_back(pick.index);
    }
    return batches;
}

Indices streamOf(const Dataset& dataset, const LoaderSettings& settings, std::uint32_t epoch = 0) {
    Indices order;
    for (const Indices& batch : batchesIn(valueOf(Sampler(dataset, samplingFor(settings)).plan(epoch))))
        order.insert(order.end(), batch.begin(), batch.end());
    return order;
}

Indices upTo(std::uint64_t count) {
    Indices all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
}

/// The samples of each batch, by its number.
std::map<std::uint64_t, Indices> trainOn(const std::shared_ptr<const Dataset>& dataset, LoaderSettings settings,
                                         std::uint64_t firstBatch = 0) {
    std::map<std::uint64_t, Indices> delivered;
    const auto keep = [&](const LoadedBatch& batch) {
        delivered[batch.number] = batch.samples;
        return Result<void>();
    };
    settings.device = "cpu";
    EventSink sink;
    valueOf(valueOf(TrainingRun::start(dataset, settings, sink, {.firstBatch = firstBatch, .onBatch = keep}))->wait());
    return delivered;
}

}  // namespace

class StreamingTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void ranksTakeConsecutiveRunsAndTheFirstOnesGetMore() {
        const auto dataset = shardsOf(Indices(10, 1));
        const std::vector<Indices> expected{{0, 1, 2}, {3, 4, 5}, {6, 7}, {8, 9}};
        for (std::uint32_t rank = 0; rank < 4; ++rank)
            QCOMPARE(streamOf(*dataset, {.rank = rank, .worldSize = 4, .stream = true}, 3), expected[rank]);
    }

    void moreRanksThanShardsFail() {
        VERIFY_FAILS(Sampler(*shardsOf({5, 0, 5}), {.worldSize = 3, .stream = true}).plan(0),
                     "3 ranks and only 2 shards");
    }

    void nothingIsPaddedAndBatchesCrossShards() {
        const auto dataset = shardsOf({3, 4, 1});
        LoaderSettings settings{.batchSize = 4, .worldSize = 2, .stream = true};
        QCOMPARE(trainOn(dataset, settings), (std::map<std::uint64_t, Indices>{{0, {0, 1, 2, 3}}, {1, {4, 5, 6}}}));
        settings.rank = 1;
        QCOMPARE(streamOf(*dataset, settings), Indices{7});
    }

    void eachEpochPermutesTheShardsOfTheOneBefore() {
        const auto dataset = shardsOf(Indices(10, 1));
        LoaderSettings settings{.shuffle = true, .seed = 41, .shuffleBuffer = 1};
        QCOMPARE(streamOf(*dataset, settings, 0), upTo(10));
        const Indices first{2, 6, 1, 8, 4, 5, 0, 9, 3, 7};
        QCOMPARE(streamOf(*dataset, settings, 1), first);
        Indices second;
        for (const std::uint64_t position : randperm(10, 43)) second.push_back(first[position]);
        QCOMPARE(streamOf(*dataset, settings, 2), second);

        settings.worldSize = 4;
        settings.rank = 1;
        QCOMPARE(streamOf(*dataset, settings, 1), (Indices{8, 4, 5}));
    }

    void anEarlierEpochCanBePlannedAgain() {
        const auto dataset = shardsOf({3, 9, 4, 1, 6});
        Sampler sampler(*dataset, {.batchSize = 2, .shuffle = true, .worldSize = 2, .stream = true});
        const EpochPlan first = valueOf(sampler.plan(2));
        valueOf(sampler.plan(7));
        const EpochPlan again = valueOf(sampler.plan(2));
        QCOMPARE(batchesIn(again), batchesIn(first));
        QCOMPARE(again.batchesBefore(), first.batchesBefore());
    }

    void noSampleLeavesTheBufferBeforeItHasEntered() {
        const Indices order = streamOf(*shardsOf({400, 600}), {.shuffleBuffer = 8});
        std::int64_t earliest = 0;
        for (std::int64_t place = 0; place < std::ssize(order); ++place)
            earliest = std::max(earliest, static_cast<std::int64_t>(order[place]) - place);
        QCOMPARE(earliest, 7);
    }

    void everySlotIsAsLikelyToBeChosen() {
        std::array<int, 4> firsts{};
        for (std::uint64_t seed = 0; seed < 2000; ++seed) {
            Indices items = upTo(6);
            shuffleThroughBuffer(items, firsts.size(), seed);
            ++firsts.at(items.front());
        }
        for (const int times : firsts) QVERIFY(times > 430 && times < 570);
    }

    void theBufferDiffersBySeedAndEpoch() {
        const auto dataset = shardsOf({50});
        const Indices order = streamOf(*dataset, {.shuffleBuffer = 10});
        QCOMPARE(streamOf(*dataset, {.shuffleBuffer = 10}), order);
        QVERIFY(streamOf(*dataset, {.shuffleBuffer = 10}, 1) != order);
        QVERIFY(streamOf(*dataset, {.seed = 1, .shuffleBuffer = 10}) != order);
    }

    void shufflingAStreamTurnsTheBufferOn() {
        QCOMPARE(samplingFor({.stream = true}).bufferSlots, 1U);
        QCOMPARE(samplingFor({.shuffle = true, .stream = true}).bufferSlots, 1024U);
        QVERIFY(!samplingFor({.shuffle = true}).stream);
        VERIFY_FAILS(validate(Sampling{.stream = true, .bufferSlots = 0}), "0 slots");
    }

    void ranksTogetherTakeEachSampleOnceInEveryEpoch() {
        std::mt19937 random(2);
        for (int round = 0; round < 200; ++round) {
            Indices sizes(1 + random() % 9);
            for (std::uint64_t& size : sizes) size = 1 + random() % 20;
            const auto dataset = shardsOf(sizes);
            LoaderSettings settings{.batchSize = 1 + random() % 7, .shuffle = random() % 2 == 0, .seed = random()};
            settings.worldSize = static_cast<std::uint32_t>(1 + random() % sizes.size());
            settings.shuffleBuffer = 1 + random() % 50;
            const auto epoch = static_cast<std::uint32_t>(random() % 5);
            Indices all;
            for (; settings.rank < settings.worldSize; ++settings.rank)
                std::ranges::copy(streamOf(*dataset, settings, epoch), std::back_inserter(all));
            std::ranges::sort(all);
            QCOMPARE(all, upTo(dataset->progress().samples));
        }
    }

    void batchesAreNumberedThroughEpochsOfDifferentLengths() {
        // With drop-last, some epochs of this rank are empty, the first among them.
        const auto dataset = shardsOf({1, 9, 2, 5});
        const LoaderSettings settings{.batchSize = 3,
                                      .workers = 2,
                                      .dropLast = true,
                                      .epochs = 12,
                                      .shuffle = true,
                                      .worldSize = 4,
                                      .shuffleBuffer = 4};
        const auto whole = trainOn(dataset, settings);
        std::size_t samples = 0;
        for (std::uint32_t epoch = 0; epoch < settings.epochs; ++epoch)
            samples += streamOf(*dataset, settings, epoch).size();
        QVERIFY(samples > 9);
        QCOMPARE(whole.size(), samples / 3);
        QCOMPARE(whole.rbegin()->first, whole.size() - 1);
        for (std::uint64_t first = 0; first < whole.size() + 2; ++first) {
            const auto from = whole.find(std::min<std::uint64_t>(first, whole.size() - 1));
            QCOMPARE(trainOn(dataset, settings, first), std::map(from, whole.end()));
        }
    }

    void aRunThatCanNeverFillABatchEnds() {
        LoaderSettings settings{.batchSize = 9, .dropLast = true, .epochs = ~0U, .shuffle = true, .stream = true};
        QVERIFY(trainOn(shardsOf({}), settings).empty());
        settings.worldSize = 2;
        QVERIFY(trainOn(shardsOf({4, 4, 1, 4}), settings, 5).empty());
    }
};

LOADERSCOPE_TEST(StreamingTest)
#include "streaming_test.moc"
