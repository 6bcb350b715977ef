#include "core/engine/loader/random_order.h"
#include "tests/engine/loader/fixtures.h"

#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

std::vector<Pick> picksOfEpoch(std::uint64_t size, const Sampling& sampling, std::uint32_t epoch = 0) {
    const MadeDataset dataset(size);
    const EpochPlan plan = valueOf(Sampler(dataset, sampling).plan(epoch));
    std::vector<Pick> picks;
    for (std::uint64_t number = 0; number <= *plan.batchCount(); ++number) {
        for (const Pick& pick : valueOf(plan.batch(number))) picks.push_back(pick);
    }
    return picks;
}

Indices orderOfEpoch(std::uint64_t size, const Sampling& sampling, std::uint32_t epoch = 0) {
    Indices order;
    for (const Pick& pick : picksOfEpoch(size, sampling, epoch)) order.push_back(pick.index);
    return order;
}

}  // namespace

class SamplerTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void randpermIsTorchs() {
        QCOMPARE(randperm(10, 0), (Indices{4, 1, 7, 5, 3, 9, 0, 8, 6, 2}));
        QCOMPARE(randperm(10, 42), (Indices{2, 6, 1, 8, 4, 5, 0, 9, 3, 7}));
        QCOMPARE(randperm(10, (1ULL << 32) + 42), randperm(10, 42));
        QCOMPARE(randperm(5, 1234), (Indices{0, 4, 2, 1, 3}));
        QVERIFY(randperm(0, 1).empty());
    }

    void anEpochAddsItsNumberToTheSeed() {
        QCOMPARE(orderOfEpoch(10, {.batchSize = 3, .shuffle = true, .seed = 40}, 2), randperm(10, 42));
    }

    void ranksPadFromTheStartAndMarkIt() {
        const auto rank = [](std::uint32_t number) {
            return Sampling{.shuffle = true, .rank = number, .worldSize = 3};
        };
        QCOMPARE(orderOfEpoch(10, rank(0)), (Indices{4, 5, 0, 2}));
        QCOMPARE(orderOfEpoch(10, rank(1)), (Indices{1, 3, 8, 4}));
        QCOMPARE(orderOfEpoch(10, rank(2)), (Indices{7, 9, 6, 1}));
        QVERIFY(!picksOfEpoch(10, rank(0)).back().isPadding);
        QVERIFY(picksOfEpoch(10, rank(1)).back().isPadding);
        QCOMPARE(orderOfEpoch(2, {.rank = 5, .worldSize = 7}), Indices{1});
    }

    void ranksCanBeEvenedByCutting() {
        QCOMPARE(orderOfEpoch(10, {.shuffle = true, .worldSize = 3, .cutToWorldSize = true}), (Indices{4, 5, 0}));
    }

    void dropLastDropsOnlyAShortBatch() {
        QCOMPARE(Sampling{.batchSize = 4}.batchesPerEpoch(10), 3U);
        QCOMPARE(orderOfEpoch(10, {.batchSize = 4, .dropLast = true}).size(), 8U);
        QCOMPARE(orderOfEpoch(8, {.batchSize = 4, .dropLast = true}).size(), 8U);
        QVERIFY(orderOfEpoch(3, {.batchSize = 4, .dropLast = true}).empty());
    }

    void ranksTogetherTakeEachSampleOnce() {
        std::mt19937 random(1);
        for (int round = 0; round < 200; ++round) {
            const std::uint64_t size = random() % 60;
            Sampling sampling{.batchSize = 1 + random() % 9, .shuffle = random() % 2 == 0, .seed = random()};
            sampling.worldSize = 1 + static_cast<std::uint32_t>(random() % 6);
            std::vector<int> times(size);
            for (; sampling.rank < sampling.worldSize; ++sampling.rank) {
                const std::vector<Pick> picks = picksOfEpoch(size, sampling);
                QCOMPARE(picks.size(), (size + sampling.worldSize - 1) / sampling.worldSize);
                for (const Pick& pick : picks) times.at(pick.index) += pick.isPadding ? 0 : 1;
            }
            QCOMPARE(times, std::vector<int>(size, 1));
        }
    }

    void aStreamIsReadInOrderButNotShuffled() {
        MadeDataset stream(0);
        stream.isStream = true;
        stream.setIndex(3, false);
        const EpochPlan plan = valueOf(Sampler(stream, {.batchSize = 2}).plan(0));
        QVERIFY(!plan.batchCount());
        QCOMPARE(valueOf(plan.batch(1)).at(0).index, 2U);
        VERIFY_FAILS(Sampler(stream, {.shuffle = true}).plan(0), "unknown size");
    }
};

LOADERSCOPE_TEST(SamplerTest)
#include "sampler_test.moc"
