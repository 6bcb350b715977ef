#include "core/base/shape.h"
#include "core/base/units.h"
#include "tests/support/suite.h"

using namespace loaderscope;

class UnitsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void countsAreGroupedAndPluralised() {
        QCOMPARE(formatCount(1720096), "1,720,096");
        QCOMPARE(formatCount(1, "sample"), "1 sample");
        QCOMPARE(formatCount(0, "sample"), "0 samples");
        QCOMPARE(formatCount(2000, "batch", "batches"), "2,000 batches");
    }

    void sizesRoundIntoTheNextUnit() {
        QCOMPARE(formatBytes(1023), "1,023 B");
        QCOMPARE(formatBytes(4 * KiB), "4 KiB");
        QCOMPARE(formatBytes(MiB - 1), "1 MiB");
        QCOMPARE(formatBytes(38587596), "36.8 MiB");
        QCOMPARE(formatBytes(~std::uint64_t{0}), "16 EiB");
    }

    void durationsRoundIntoTheNextUnit() {
        QCOMPARE(formatDuration(11'800'000), "11.8 ms");
        QCOMPARE(formatDuration(999'999), "1 ms");
        QCOMPARE(formatDuration(125'000'000'000), "2 min 5 s");
    }

    void countsOfElementsAreChecked() {
        QCOMPARE(test::valueOf(elementCount({})), 1U);
        QCOMPARE(test::valueOf(byteCount({3, 0, 2}, DType::Int32)), 0U);
        VERIFY_FAILS(elementCount({2, -1}), "axis 1");
        VERIFY_FAILS(byteCount({1LL << 31, 1LL << 31}, DType::Int32), "overflows");
        QCOMPARE(contiguousStrides({2, 3, 4}), Shape({12, 4, 1}));
    }
};

LOADERSCOPE_TEST(UnitsTest)
#include "units_test.moc"
