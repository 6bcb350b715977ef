#include "core/engine/data/blob.h"
#include "tests/engine/data/batch_fixture.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// Can be neither copied nor moved.
struct Counted {
    explicit Counted(int& counter, bool throws = false) : destructions(counter) {
        if (throws) throw std::runtime_error("refused");
    }
    Counted(const Counted&) = delete;
    ~Counted() { ++destructions; }
    int& destructions;
};

}  // namespace

class BlobTest : public WithBatches {
    Q_OBJECT
private Q_SLOTS:
    void destroysItsObjectOnce() {
        int destructions = 0;
        {
            Blob blob;
            blob.emplace<Counted>(destructions);
            const Blob moved = std::move(blob);
            QVERIFY(moved.holds<Counted>() && destructions == 0);
        }
        QCOMPARE(destructions, 1);
    }

    void anotherTypeFailsAndNamesBoth() {
        Blob blob;
        blob.emplace<Tensor>(tensorOf({3}, 0, onDevice()));
        VERIFY_FAILS(blob.get<int>(), "holds loaderscope::engine::Tensor, not int");
        VERIFY_FAILS(blob.getMutable<int>(), "holds loaderscope::engine::Tensor, not int");
        QCOMPARE(valuesOf(*valueOf(blob.get<Tensor>())), counting(0, 3));
        blob.emplace<int>(1);
        QVERIFY(tally().liveBlocks.empty());
    }

    void getMutableCreatesOnlyInAnEmptyBlob() {
        Blob blob;
        VERIFY_FAILS(blob.getMutable<Counted>(), "holds nothing");
        *valueOf(blob.getMutable<int>()) += 4;
        *valueOf(blob.getMutable<int>()) += 1;
        QCOMPARE(*valueOf(blob.get<int>()), 5);
    }

    void aThrowingConstructorLeavesTheOldObject() {
        int destructions = 0;
        Blob blob;
        const Counted* const old = &blob.emplace<Counted>(destructions);
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, blob.emplace<Counted>(destructions, true));
        QVERIFY(valueOf(blob.get<Counted>()) == old && destructions == 0);
    }

    void hasNoTypeAfterAResetOrAMove() {
        Blob blob;
        blob.emplace<int>(1);
        Blob moved = std::move(blob);
        VERIFY_FAILS(blob.get<int>(), "holds nothing, not int");  // NOLINT(bugprone-use-after-move)
        moved.reset();
        QVERIFY(moved.empty() && !moved.holds<int>());
        QCOMPARE(*valueOf(moved.getMutable<double>()), 0.0);
    }
};

LOADERSCOPE_TEST(BlobTest)
#include "blob_test.moc"
