#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

using namespace std::string_literals;

namespace {

std::string rowOf(const std::string& file, std::uint64_t index) {
    const Folder folder;
    return textOf(valueOf(openIndexed(folder.write("a.npy", file))->read(index)).fields);
}

std::string refusalOf(const std::string& file) {
    const Folder folder;
    return failureOf(openDataset(folder.write("a.npy", file)));
}

}  // namespace

class NpyTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void valuesComeOutLittleEndian() {
        QCOMPARE(rowOf(npyFile("'>i2'", "(2L, 2L)", "\0\1\0\2\1\0\xFF\xFE"s), 1), "data int16 [2] = [256, -2]\n");
        QCOMPARE(rowOf(npyFile("'>c8'", "(1,)", "\x3F\x80\0\0\xC0\0\0\0"s), 0), "data complex64 [] = 1-2j\n");
        QCOMPARE(rowOf(npyFile("'<f2'", "(1,)", "\0\x3E"s), 0), "data float16 [] = 1.5\n");
        QCOMPARE(rowOf(npyFile("'|b1'", "(1, 2)", "\1\0"s), 0), "data bool [2] = [true, false]\n");
        QCOMPARE(rowOf(npyFile("'<M8[s]'", "(1,)", storedAs(86400L)), 0), "data int64 [] = 86400\n");
    }

    void stringsLoseTheirPadding() {
        QCOMPARE(rowOf(npyFile("'<U2'", "(1, 3)", storedAs(std::array<char32_t, 6>{U'é', 0, U'猫', U'🙂', 0, 0})), 0),
                 "data string [3] = [\"é\", \"猫🙂\", \"\"]\n");
        QCOMPARE(rowOf(npyFile("'>U1'", "(1,)", "\0\0\1\0"s), 0), "data string [] = \"Ā\"\n");
        QCOMPARE(rowOf(npyFile("'|S4'", "(1,)", "a\0b\0"s), 0), "data bytes [] = 61 00 62\n");
    }

    void structsSplitIntoMembersAndPositions() {
        const char* descr = R"([(('Title', 'id'), '|u1'), ('', '|V1'), ('p\xe9', [('xy', '|i1', (2,))], (2,))])";
        QCOMPARE(rowOf(npyFile(descr, "(2,)", "......\7.\1\2\3\4"), 1),
                 "data.id uint8 [] = 7\ndata.pé.0.xy int8 [2] = [1, 2]\ndata.pé.1.xy int8 [2] = [3, 4]\n");
        QCOMPARE(rowOf(npyFile("[('a', '|u1')]", "(1, 2)", "\5\6"), 0),
                 "data.0.a uint8 [] = 5\ndata.1.a uint8 [] = 6\n");
    }

    void fortranOrderGivesTheSameRowsAsC() {
        constexpr int rows = 2500;  // Several bands.
        std::string inC;
        std::string inFortran;
        for (int at = 0; at < rows * 6; ++at) {
            inC += storedAs(at);
            inFortran += storedAs(at % rows * 6 + at / rows % 2 * 3 + at / rows / 2);
        }
        const Folder folder;
        const auto c = openIndexed(folder.write("c.npy", npyFile("'<i4'", "(2500, 2, 3)", inC)));
        // Without its last two items, which belong to its last two rows.
        inFortran.resize(inFortran.size() - 5);
        const auto fortran = openIndexed(folder.write("f.npy", npyFile("'<i4'", "(2500, 2, 3)", inFortran, true)));
        QCOMPARE(fortran->progress().samples, rows - 2U);
        for (int row = 0; row < rows - 2; ++row)
            QCOMPARE(valueOf(fortran->read(row)).fields, valueOf(c->read(row)).fields);
    }

    void aFileOfTheWrongLengthIsAProblem() {
        const Folder folder;
        const std::string cut = npyFile("'|u1'", "(9000000000, 2)", "\0.\1.\2"s);
        const auto dataset = openIndexed(folder.write("cut.npy", cut));
        QCOMPARE(idsOf(*dataset), numbersBelow(2));
        QCOMPARE(onlyProblemOf(*dataset).offsetBytes, cut.size() - 1);
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder.write("long.npy", npyFile("'|u1'", "(1,)", "abc")))).cause,
                        "2 B after it");
    }

    void aFolderIsShardsOnlyIfItsRowsAreAlike() {
        const Folder folder;
        folder.write("x2.npy", npyFile("'|u1'", "(2,)", "\0\1"s));
        folder.write("x10.npy", npyFile("'|u1'", "(1,)", "\2"));
        QCOMPARE(idsOf(*openIndexed(folder.path())), numbersBelow(3));
        folder.write("y.npy", npyFile("'|u1'", "(1, 2)", "ab"));
        VERIFY_FAILS(openDataset(folder.path()), "x2.npy and y.npy are not shards of one array");
    }

    void badHeadersAreRefused() {
        VERIFY_CONTAINS(refusalOf(npyFile("'|O'", "(1,)", "")), "pickle");
        VERIFY_CONTAINS(refusalOf(npyFile("[('a', '<i4'), ('b', '|O')]", "(1,)", "")), "pickle");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f16'", "(1,)", "")), "'<f16' is not supported");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f4'", "()", "1234")), "single value");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f4'", "(-1,)", "")), "impossible shape");
        VERIFY_CONTAINS(refusalOf(npyFile("__import__('os')", "(1,)", "")), "does not parse");
        VERIFY_CONTAINS(refusalOf(npyFile(std::string(60'000, '['), "(1,)", "")), "does not parse");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f4'", "(1,)", "").substr(0, 30)), "truncated");
    }

    void absurdSizesAreRefused() {
        VERIFY_CONTAINS(refusalOf("\x93NUMPY\2\0\xFF\xFF\xFF\xFF{"s), "over the limit of 1 MiB");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f8'", "(1, 1000000, 1000000)", "")), "over the limit of 512 MiB");
        VERIFY_CONTAINS(refusalOf(npyFile("'|S0'", "(1, 1000000000000)", "")), "over the limit of 512 MiB");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f8'", "(9000000000000000000, 4)", "")), "it declares");
        VERIFY_CONTAINS(refusalOf(npyFile("'<f8'", "(9000000000000, 0)", "")), "it declares");
        VERIFY_CONTAINS(refusalOf(npyFile("[]", "(1, 9000000000000)", "")), "100,000 fields");
    }
};

LOADERSCOPE_TEST(NpyTest)
#include "npy_test.moc"
