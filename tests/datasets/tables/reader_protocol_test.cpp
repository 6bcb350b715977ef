#include "core/datasets/formats/tables/reader_process.h"
#include "tests/datasets/fixtures.h"

#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

class ReaderProtocolTest : public QObject {
    Q_OBJECT

    const std::vector<Field> fields_{numberField("n", {2, 1}, std::vector<std::int16_t>{1, -2}),
                                     nullField("none"),
                                     {"s", DType::String, {2}, bytesOf("abc"), {1, 3}, true}};

private Q_SLOTS:
    void rowsAndErrorsComeBack() {
        const Error error{.cause = "why", .fix = "how", .kind = ErrorKind::Damaged};
        Packer packer;
        packer.addRow(fields_);
        packer.addRow(fail(error));
        packer.addRow(std::vector<Field>{});
        packer.endRows();
        QVERIFY(valueOf(unpackRow(packer.bytes(), 0)) == fields_);
        QVERIFY(unpackRow(packer.bytes(), 1).error() == error);
        QVERIFY(valueOf(unpackRow(packer.bytes(), 2)).empty());
        VERIFY_FAILS(unpackRow(packer.bytes(), 100), "does not decode");
    }

    void aGarbledRowNeverGivesAFieldThatOverrunsItsData() {
        Packer packer;
        packer.addRow(fields_);
        packer.endRows();
        std::mt19937 random(5);
        int refused = 0;
        for (int round = 0; round < 3000; ++round) {
            Bytes bytes = packer.bytes();
            bytes[random() % bytes.size()] = static_cast<std::byte>(random());
            const auto row = unpackRow(bytes, 0);
            refused += row ? 0 : 1;
            for (const Field& field : row.value_or(std::vector<Field>{})) {
                if (isNumeric(field.dtype)) QCOMPARE(valueOf(byteCount(field.shape, field.dtype)), field.data.size());
                for (const std::uint64_t end : field.ends) QVERIFY(end <= field.data.size());
            }
        }
        QVERIFY(refused > 0);
    }

    void aMissingReaderSaysWhatToInstall() {
        const ReaderProgram program{"no-such-reader", "Example", "install libexample-dev"};
        const auto answer = ReaderProcess(program).ask({}, "file");
        VERIFY_FAILS(answer, "takes the Example library");
        VERIFY_FAILS(answer, "install libexample-dev");
    }
};

LOADERSCOPE_TEST(ReaderProtocolTest)
#include "reader_protocol_test.moc"
