#include "tests/datasets/fixtures.h"

#include <fmt/format.h>

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;

class FixedRowsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void idxPicturesMeetTheirLabels() {
        const Folder folder;
        folder.write("t10k-labels-idx1-ubyte.gz", gzipped(idxFile({2}, "\5\6")));
        const fs::path images = folder.write("t10k-images-idx3-ubyte", idxFile({2, 1, 1}, "\1\2\3\4", 11));
        QCOMPARE(textOf(valueOf(openIndexed(images)->read(1)).fields),
                 "image int16 [1, 1] = [772]\nlabel uint8 [] = 6\n");
        QCOMPARE(textOf(valueOf(openIndexed(folder / "t10k-labels-idx1-ubyte.gz")->read(0)).fields),
                 "label uint8 [] = 5\n");
    }

    void idxLabelsThatDoNotFitAreAProblemOfTheirFile() {
        const Folder folder;
        const fs::path images = folder.write("a-images-idx3-ubyte", idxFile({3, 1, 1}, "abc"));
        const fs::path labels = folder / "a-labels-idx1-ubyte";
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(images)).message(), labels.string() + ": cannot open it: not found");
        for (const auto& [content, cause] : {std::pair{idxFile({3}, "\1\2"), "byte 10: the file is cut short"},
                                             {idxFile({2}, "\1\2"), "2 labels for 3 images"}}) {
            folder.write(labels, content);
            const auto dataset = openIndexed(images);
            QCOMPARE(dataset->progress().samples, 2U);
            QCOMPARE(onlyProblemOf(*dataset).file, labels.string());
            VERIFY_CONTAINS(onlyProblemOf(*dataset).message(), cause);
        }
    }

    void anAbsurdIdxHeaderIsRefused() {
        const Folder folder;
        VERIFY_FAILS(openDataset(folder.write("a-idx3-ubyte", idxFile({1, 100'000, 100'000}, ""))),
                     "over the limit of 512 MiB");
        VERIFY_FAILS(openDataset(folder.write("a-idx3-ubyte", idxFile({4'000'000'000, 0}, ""))), "rows of 0 bytes");
    }

    void aCifarFolderIsItsTrainingBatches() {
        const Folder folder;
        for (const char batch : {'\1', '\3'})
            folder.write(fmt::format("data_batch_{:d}.bin", batch), batch + noise(3072, batch));
        folder.write("test_batch.bin", '\x0A' + noise(3072, 0));
        folder.write("batches.meta.txt", "\xEF\xBB\xBF"
                                         "air plane \r\n\r\ncar");
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(idsOf(*dataset), std::vector({1, 3}));
        QCOMPARE(dataset->info().classes, std::vector<std::string>({"air plane", "car"}));
        QCOMPARE(onlyProblemOf(*dataset).file, (folder / "data_batch_2.bin").string());
        VERIFY_FAILS(openIndexed(folder.path(), {.split = "test"})->read(0),
                     "its label is 10, but there are only 10 classes");
    }

    void aTrainBinIsCifarOnlyIfItsLabelsArePossible() {
        const Folder folder;
        const std::string record = "\x13\x63" + noise(3072, 0);
        VERIFY_CONTAINS(textOf(valueOf(openIndexed(folder.write("train.bin", record + record))->read(1)).fields),
                        "coarse_label uint8 [] = 19\nfine_label uint8 [] = 99\nimage uint8 [3, 32, 32]");
        VERIFY_FAILS(openDataset(folder.write("train.bin", noise(2 * record.size(), 0))), "--sequence-length");
    }

    void aPython2CifarBatchReads() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("data_batch_1", cifarPickle(3)));
        QCOMPARE(idsOf(*dataset), numbersBelow(3));
        QCOMPARE(asText(valueOf(dataset->read(2)).fields.at(1).data), noise(3 * 3072, 1).substr(2 * 3072));
        QCOMPARE(dataset->findKey("1.png", {}), 1U);
    }

    void tokensAreCutIntoSequences() {
        const Folder folder;
        std::string tokens;
        // The first starts like a pickle.
        for (const std::uint16_t token : {640, 2, 3, 4, 5}) tokens += storedAs(token);
        const OpenOptions options{.tokenDtype = DType::UInt16, .sequenceLength = 2};
        folder.write("train.bin", tokens);
        folder.write("val.bin", tokens + "x");
        folder.write("input.csv", "a,b\n1,2\n");
        const auto dataset = openIndexed(folder.path(), options);
        QCOMPARE(idsOf(*dataset), std::vector({640, 3}));
        QCOMPARE(textOf(valueOf(dataset->read(1)).fields), "tokens uint16 [2] = [3, 4]\n");
        QVERIFY(dataset->problems().empty());
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder / "val.bin", options)).message(),
                        "byte 10: the file ends inside a uint16 token");

        const fs::path withHeader = folder.write("llm/shard", storedAs(20240520) + std::string(1020, '\0') + tokens);
        QCOMPARE(idsOf(*openIndexed(withHeader, {.sequenceLength = 2})), std::vector({640, 3}));
    }

    void tokenOptionsThatCannotBeRightAreRefused() {
        const Folder folder;
        const fs::path file = folder.write("ids.bin", "abcd");
        const auto open = [&](DType dtype, std::uint64_t length) {
            return openDataset(file, {.tokenDtype = dtype, .sequenceLength = length});
        };
        VERIFY_FAILS(open(DType::UInt16, 0), "1 or more");
        VERIFY_FAILS(open(DType::String, 1), "--dtype of numbers");
        VERIFY_FAILS(open(DType::UInt16, UINT64_MAX), "over the limit");
        VERIFY_FAILS(openDataset(file, {.tokenDtype = DType::UInt16}), "give both");
        VERIFY_FAILS(openDataset(folder.write("records", tfRecords(0, 1)), {.sequenceLength = 4}),
                     "but this is TFRecord");
    }
};

LOADERSCOPE_TEST(FixedRowsTest)
#include "fixed_rows_test.moc"
