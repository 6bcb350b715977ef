#include "core/base/units.h"
#include "core/datasets/check/checker.h"
#include "tests/datasets/fixtures.h"

#include <fstream>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// All that this process has read from files so far.
std::uint64_t bytesReadSoFar() {
    std::string label;
    std::uint64_t bytes = 0;
    std::ifstream("/proc/self/io") >> label >> bytes;
    return bytes;
}

}  // namespace

class CompressedTest : public QObject {
    Q_OBJECT
private:
    static constexpr int manyRecords = 3000;
    const std::string plain_ = tfRecords(0, manyRecords, 3000);

    void verifyRecord(const Dataset& dataset, int index) const {
        const std::string expected = tfRecords(index, 1, 3000);
        QVERIFY(asText(valueOf(dataset.readStored(index, MiB))) == expected);
    }

private Q_SLOTS:
    void compressionIsFoundFromContent() {
        const Folder folder;
        folder.write("shard-0", gzipped(tfRecords(0, 2)));
        folder.write("shard-1", zlibbed(tfRecords(2, 2)));
        folder.write("shard-2", tfRecords(4, 2));
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(idsOf(*dataset), numbersBelow(6));
        QVERIFY(!valueOf(dataset->locate(1)).offsetBytes);
        QCOMPARE(valueOf(dataset->locate(4)).offsetBytes, 0U);
    }

    void aLengthThatLooksLikeGzipIsStillPlain() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("data", tfRecord(std::string(0x088B1F, 'x'))));
        VERIFY_OK(dataset->verify(0));
    }

    void shuffledReadsAreRightAcrossCheckpointsAndStreams() {
        const Folder folder;
        const std::size_t split = plain_.size() / 2 + 7;
        const std::string joined =
            gzipped(plain_.substr(0, split)) + gzipped(plain_.substr(split)) + std::string(100, '\0');
        for (const auto& path : {folder.write("joined", joined), folder.write("zlib", zlibbed(plain_))}) {
            // The second opening loads the index from the cache, and so starts with no checkpoints.
            for (int opening = 0; opening < 2; ++opening) {
                const auto dataset = openIndexed(path);
                QCOMPARE(dataset->progress().samples, manyRecords);
                QVERIFY(dataset->problems().empty());
                std::vector<int> order = numbersBelow(manyRecords);
                std::ranges::shuffle(order, std::mt19937(opening));
                for (const int index : std::span(order).first(200)) verifyRecord(*dataset, index);
                QCOMPARE(idsOf(*dataset), numbersBelow(manyRecords));
            }
        }
    }

    void readsDoNotInflateFromTheStart() {
        if (bytesReadSoFar() == 0) QSKIP("this kernel does not count reads");
        const Folder folder;
        const std::string file = gzipped(plain_);
        const auto dataset = openIndexed(folder.write("data", file));
        const std::uint64_t start = bytesReadSoFar();
        verifyRecord(*dataset, manyRecords - 1);
        QVERIFY(bytesReadSoFar() - start < file.size() / 5);
        QVERIFY(checkDataset(*dataset, {.threads = 3}).problems.empty());
        QVERIFY(bytesReadSoFar() - start < file.size() * 4);
    }

    void aCutStreamKeepsItsWholeRecords() {
        const Folder folder;
        const std::string file = gzipped(tfRecords(0, 100, 1000));
        const auto half = openIndexed(folder.write("half", file.substr(0, file.size() / 2)));
        QVERIFY(half->progress().samples >= 48 && half->progress().samples <= 50);
        QCOMPARE(idsOf(*half), numbersBelow(static_cast<int>(half->progress().samples)));
        VERIFY_CONTAINS(onlyProblemOf(*half).message(), "half: the compressed stream is cut short");
    }

    void theStreamsOwnChecksumIsVerified() {
        const Folder folder;
        std::string file = gzipped(tfRecords(0, 5));
        file[file.size() - 6] ^= 1;
        const auto dataset = openIndexed(folder.write("data", file));
        QCOMPARE(idsOf(*dataset), numbersBelow(5));
        VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "incorrect data check");
    }
};

LOADERSCOPE_TEST(CompressedTest)
#include "compressed_test.moc"
