#include "core/datasets/formats/pickle/pickle.h"
#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;
using namespace std::string_literals;

class PickleTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void valuesKeepTheirKindsAndSharing() {
        // {"n": [-2, 65535, -2**40, 0.5, True, None], "again": the same list, b"raw": ("é",)}
        const std::string input =
            "\x80\4}(\x8C\1n]\x94(J\xFE\xFF\xFF\xFFM\xFF\xFF\x8A\6\0\0\0\0\0\xFFG\x3F\xE0\0\0\0\0\0\0\x88Ne"
            "\x8C\5againh\0C\3raw\x8C\2é\x85u."s;
        const Pickle pickle = valueOf(Pickle::parse(asBytes(input), 100));
        const PickleValue list = pickle.root().find("n");
        QCOMPARE(list.at(0).integer(), -2);
        QCOMPARE(list.at(1).integer(), 65535);
        QCOMPARE(list.at(2).integer(), -(1L << 40));
        QCOMPARE(list.at(3).real(), 0.5);
        QVERIFY(list.at(4).kind() == PickleKind::Bool && list.at(5).isNone() && list.items().size() == 6);
        QCOMPARE(pickle.root().find("again").items().data(), list.items().data());
        QCOMPARE(pickle.root().find("raw").at(0).text(), "é");
        QVERIFY(!pickle.root().find("absent").at(3).find("deeper").integer());
    }

    void aCallIsOnlyDescribed() {
        const Folder folder;
        const std::string made = folder / "made";
        const std::string input = "\x80\2cos\nmkdir\nX" + storedAs<std::uint32_t>(made.size()) + made + "\x85R.";
        const Pickle pickle = valueOf(Pickle::parse(asBytes(input), 100));
        QCOMPARE(pickle.root().calledName(), "mkdir");
        QCOMPARE(pickle.root().at(1).at(0).text(), made);
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder.write("test_batch", input))).cause, "not a CIFAR batch");
        QVERIFY(!std::filesystem::exists(made));
    }

    void depthAndCyclesCostNoStack() {
        const std::string deep = "\x80\2N" + std::string(200'000, '\x85') + '.';
        VERIFY_OK(Pickle::parse(asBytes(deep), 1'000'000));
        VERIFY_FAILS(Pickle::parse(asBytes(deep), 1000), "over 1,000 values");
        const std::string cyclic = "\x80\2]2a.";
        const Pickle pickle = valueOf(Pickle::parse(asBytes(cyclic), 100));
        QCOMPARE(pickle.root().at(0).at(0).items().size(), 1U);
    }

    void damageIsPlaced() {
        const auto parse = [](const std::string& operations) {
            return Pickle::parse(asBytes("\x80\2" + operations), 100);
        };
        VERIFY_FAILS(parse("N"), "byte 3: the pickle is truncated");
        VERIFY_FAILS(parse("B\xFF\xFF\xFF\x7F."), "byte 2: the pickle is truncated");
        VERIFY_FAILS(parse("N(\x85."), "lacks its operands");
        VERIFY_FAILS(parse("t."), "lacks its mark");
        VERIFY_FAILS(parse("}(Nu."), "a key has no value");
        VERIFY_FAILS(parse("NNa."), "cannot hold them");
        VERIFY_FAILS(parse("h\5."), "has not stored");
        VERIFY_FAILS(parse("Nr\xFF\xFF\xFF\xFF."), "out of order");
        VERIFY_FAILS(parse("\xFF"), "operation 0xff");
    }
};

LOADERSCOPE_TEST(PickleTest)
#include "pickle_test.moc"
