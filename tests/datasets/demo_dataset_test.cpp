#include "core/datasets/check/checker.h"
#include "core/datasets/writers/demo_dataset.h"
#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;

namespace {

/// The share of padding when each 16 pictures in a row are padded to the largest of them.
double paddingShare(const std::vector<std::pair<int, int>>& sides) {
    double used = 0;
    double padded = 0;
    for (std::size_t first = 0; first + 16 <= sides.size(); first += 16) {
        std::pair largest{0, 0};
        for (const auto& [height, width] : std::span(sides).subspan(first, 16)) {
            used += height * width;
            largest = {std::max(largest.first, height), std::max(largest.second, width)};
        }
        padded += 16.0 * largest.first * largest.second;
    }
    return 1 - used / padded;
}

}  // namespace

class DemoDatasetTest : public QObject {
    Q_OBJECT
private:
    Folder folder_;
    fs::path path_;

private Q_SLOTS:
    void initTestCase() { path_ = valueOf(ensureDemoDataset(folder_ / "new")); }

    void itHasExactlyOneDamagedRecord() {
        const CheckReport report = checkDataset(*openIndexed(path_));
        QCOMPARE(report.totals.samples, demoSamples);
        QCOMPARE(report.totals.pictures, demoSamples - 1);
        QCOMPARE(report.problems.size(), 1U);
        QCOMPARE(report.problems[0].sample, demoDamagedSample);
        VERIFY_CONTAINS(report.problems[0].cause, "fails its checksum");
    }

    void itsSizesWastePaddingThatGroupingWouldSave() {
        const auto dataset = openIndexed(path_);
        std::vector<std::pair<int, int>> sides;
        for (std::uint64_t index = 0; index < demoSamples; ++index) {
            if (index == demoDamagedSample) continue;
            const ImageHeader header = valueOf(readImageHeader(valueOf(dataset->read(index)).fields[0].data));
            sides.emplace_back(header.height, header.width);
        }
        const double inOrder = paddingShare(sides);
        std::ranges::sort(sides);
        QVERIFY(inOrder > 0.3);
        QVERIFY(paddingShare(sides) < inOrder / 2);
    }

    void itIsReusedAndLeavesNothingElse() {
        const std::string fingerprint = openIndexed(path_)->fingerprint();
        QCOMPARE(openIndexed(valueOf(ensureDemoDataset(folder_ / "new")))->fingerprint(), fingerprint);
        QCOMPARE(std::distance(fs::directory_iterator(folder_ / "new"), {}), 1);
    }

    void aFolderThatCannotBeMadeIsAnError() {
        VERIFY_FAILS(ensureDemoDataset(folder_.write("file", "") / "below"), "cannot create a folder there");
    }
};

LOADERSCOPE_TEST(DemoDatasetTest)
#include "demo_dataset_test.moc"
