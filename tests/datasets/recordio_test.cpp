#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

class RecordIoTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void piecesAreJoinedWithTheMagicNumber() {
        const Folder folder;
        const std::string magic = storedAs(0xCED7230AU);
        const std::string payload = "abcd" + magic + magic + "e";
        const auto dataset =
            openIndexed(folder.write("data", recordIoRecord(7, 1, "x") + recordIoRecord(42, 2.5F, payload)));
        const Sample sample = valueOf(dataset->read(1));
        VERIFY_CONTAINS(textOf(sample.fields), "id uint64 [] = 42\nlabel float32 [] = 2.5\n");
        QCOMPARE(asText(sample.fields.at(2).data), payload);
        QCOMPARE(dataset->findKey("42", {}), 1U);
    }

    void aVectorOfLabelsReplacesTheSingleOne() {
        const Folder folder;
        std::string record = recordIoRecord(0, 9, storedAs(1.0F) + storedAs(2.0F) + "x");
        record[8] = 2;
        QCOMPARE(textOf(valueOf(openIndexed(folder.write("data.rec", record))->read(0)).fields),
                 "id uint64 [] = 0\nlabel float32 [2] = [1, 2]\ndata bytes [] = \"x\"\n");
        record[8] = 3;
        VERIFY_FAILS(openIndexed(folder.write("data.rec", record))->read(0),
                     "too few for MXNet's header and the labels");
    }

    void aCutBetweenPiecesLosesTheirRecord() {
        const Folder folder;
        const std::string first = recordIoRecord(0, 0, "");
        const auto dataset =
            openIndexed(folder.write("data.rec", first + recordIoRecord(1, 0, storedAs(0xCED7230AU)).substr(0, 32)));
        QCOMPARE(idsOf(*dataset), numbersBelow(1));
        QCOMPARE(onlyProblemOf(*dataset).offsetBytes, first.size());
    }
};

LOADERSCOPE_TEST(RecordIoTest)
#include "recordio_test.moc"
