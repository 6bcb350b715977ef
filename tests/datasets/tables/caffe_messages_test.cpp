#include "core/datasets/formats/tables/caffe_messages.h"
#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

std::string smallNumber(int field, int value) {
    return {static_cast<char>(field << 3), static_cast<char>(value)};
}

std::string caffeFields(const std::string& message) {
    const auto decoded = decodeCaffeMessage(asBytes(message));
    if (!decoded) return "neither";
    return *decoded ? textOf(**decoded) : decoded->error().cause;
}

std::string datumShape(int channels, int height, int width) {
    return smallNumber(1, channels) + smallNumber(2, height) + smallNumber(3, width);
}

}  // namespace

class CaffeMessagesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aDatumHoldsPixelsFloatsOrAnEncodedPicture() {
        QCOMPARE(caffeFields(datumShape(1, 1, 2) + nested(4, "\x01\x02") + smallNumber(5, 9)),
                 std::string("data uint8 [1, 1, 2] = [1, 2]\nlabel int32 [] = 9\n"));
        const std::string floats = "data float32 [2, 1, 1] = [0.5, 2]\nlabel int32 [] = 0\n";
        QCOMPARE(caffeFields(datumShape(2, 1, 1) + nested(6, storedAs(0.5F) + storedAs(2.0F))), floats);
        QCOMPARE(caffeFields(datumShape(2, 1, 1) + '\x35' + storedAs(0.5F) + '\x35' + storedAs(2.0F)), floats);
        VERIFY_CONTAINS(caffeFields(nested(4, "abc") + smallNumber(7, 1)), "data bytes []");
    }

    void tensorsAreNamedByPosition() {
        const std::string message = nested(1, smallNumber(1, 2) + smallNumber(2, 3) + nested(5, "\x07\x08")) +
                                    nested(1, nested(4, "\x05") + smallNumber(2, 2)) +
                                    nested(1, nested(3, storedAs(1.5F))) +
                                    nested(1, smallNumber(2, 10) + nested(10, "\x01\x02"));
        QCOMPARE(caffeFields(message),
                 std::string("0 uint8 [2] = [7, 8]\n1 int32 [] = 5\n2 float32 [] = 1.5\n3 int64 [2] = [1, 2]\n"));
    }

    void sizesThatDisagreeAreDamage() {
        QCOMPARE(caffeFields(datumShape(3, 2, 2) + nested(4, "ab")),
                 std::string("the Datum declares the shape [3, 2, 2], but holds 2 values"));
        VERIFY_CONTAINS(caffeFields(nested(1, smallNumber(1, 3) + smallNumber(2, 3) + nested(5, "ab"))), "shape [3]");
    }

    void otherValuesAreNeither() {
        for (const std::string& value :
             {std::string(), std::string("hello"), std::string("\"\x02hi"), smallNumber(1, 3), nested(1, "name"),
              nested(1, ""), jpegOf(gradient(4, 4, 3))})
            QCOMPARE(caffeFields(value), std::string("neither"));
    }
};

LOADERSCOPE_TEST(CaffeMessagesTest)
#include "caffe_messages_test.moc"
