#include "tests/datasets/fixtures.h"

#include <fmt/format.h>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// Each row's fields, or its error; then the file's problems.
std::string rowsOfCsv(std::string_view text, const std::string& name = "a.csv") {
    const Folder folder;
    const auto dataset = openIndexed(folder.write(name, text));
    std::string rows;
    for (std::uint64_t index = 0; index < dataset->progress().samples; ++index) {
        const auto sample = dataset->read(index);
        rows += (sample ? textOf(sample->fields) : sample.error().cause + "\n") + "--\n";
    }
    for (const Error& problem : dataset->problems())
        rows += fmt::format("{} at {}\n", problem.cause, problem.offsetBytes.value_or(0));
    return rows;
}

std::string quotedCell(std::string_view cell) {
    std::string quoted = "\"";
    for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

}  // namespace

class CsvTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void marksOfNullsAreNullsOnlyAmongNumbers() {
        QCOMPARE(rowsOfCsv("n,region\n1,NA\nNA,NA\nNaN,EU\n"),
                 std::string("n int64 [] = 1\nregion string [] = \"NA\"\n--\nregion string [] = \"NA\"\n--\nregion "
                             "string [] = \"EU\"\n--\n"));
    }

    void aColumnTakesTheTypeOfAllItsCells() {
        QCOMPARE(rowsOfCsv("i,f,s,long\n1,2,3,99999999999999999999\n,+2.5,x,1\n"),
                 std::string("i int64 [] = 1\nf float64 [] = 2\ns string [] = \"3\"\n"
                             "long string [] = \"99999999999999999999\"\n--\n"
                             "f float64 [] = 2.5\ns string [] = \"x\"\nlong string [] = \"1\"\n--\n"));
    }

    void filesAsPeopleSaveThemReadAlike() {
        const std::string clean = rowsOfCsv("id,name,score\n1,\"a, b\",1.5\n2,c,3\n");
        VERIFY_CONTAINS(clean, "name string [] = \"a, b\"\nscore float64 [] = 1.5\n--\nid int64 [] = 2");
        for (const char* text : {
                 "\xEF\xBB\xBFid;name;score\r\n1;a, b;1,5\r\n2;c;3\r\n",
                 "id\tname\tscore\n1\ta, b\t1.5\n2\tc\t3",
                 "id,name,score\r1,\"a, b\",1.5\r2,c,3\r",
                 "sep=;\nid;name;score\n1;a, b;1,5\n2;c;3\n",
                 "Scores, by name\n\nid,name,score\n\n1,\"a, b\",1.5\n  \n2,c,3\n\n\x1A",
                 "Scores,,\n,,\nid,name,score\n1,\"a, b\",1.5\n,,\n2,c,3\n,,\n",
                 "id, name, score\n1, \"a, b\", 1.5\n2, c, 3\n",
                 "\"id\",\"name\",\"score\"\n\"1\",\"a, b\",\"1.5\"\n\"2\",\"c\",\"3\"\n",
                 "id,name,score,\n1,\"a, b\",1.5,\n2,c,3,\n",
             })
            QVERIFY2(rowsOfCsv(text) == clean, text);
    }

    void mixedDecimalMarksStayText() { VERIFY_CONTAINS(rowsOfCsv("a;b\nx;1,5\ny;1.234\n"), "b string [] = \"1.234\""); }

    void oneColumnIsNotSplitAtAStrayDelimiter() {
        QCOMPARE(rowsOfCsv("text\na\nb; c\n\"\"\n"),
                 std::string("text string [] = \"a\"\n--\ntext string [] = \"b; c\"\n--\n--\n"));
    }

    void columnsAlwaysHaveNamesOfTheirOwn() {
        QCOMPARE(rowsOfCsv(",a,a,a.1\n1,2,3,4\n"),
                 std::string("column_1 int64 [] = 1\na int64 [] = 2\na.2 int64 [] = 3\na.1 int64 [] = 4\n--\n"));
    }

    void aFirstRowOfDataIsKept() {
        VERIFY_CONTAINS(rowsOfCsv("7,0.5\n8,1\n"), "column_1 int64 [] = 7\ncolumn_2 float64 [] = 0.5\n");
        VERIFY_CONTAINS(rowsOfCsv("a.jpg,cat\nb.jpg,dog\n"), "column_2 string [] = \"cat\"");
        VERIFY_CONTAINS(rowsOfCsv("land,2019,2020\nx,1,2\n"), "2020 int64 [] = 2");
        VERIFY_CONTAINS(rowsOfCsv("0,1\n5,3\n"), "1 int64 [] = 3");
    }

    void aDamagedRowPlaysNoPartInTyping() {
        QCOMPARE(rowsOfCsv("a,b\n1,2\nx\n\xE9,4\n5,6\n"),
                 std::string("a int64 [] = 1\nb int64 [] = 2\n--\nthe row has 1 cell, but the table has 2 columns\n--\n"
                             "the cell in column a is not UTF-8 text\n--\na int64 [] = 5\nb int64 [] = 6\n--\n"));
    }

    void aQuoteLeftOpenSpoilsOnlyItsRow() {
        QCOMPARE(rowsOfCsv("a,b\n1,\"x\n2,\"y\"\n"),
                 std::string("a cell's opening quote is not closed\n--\na int64 [] = 2\nb string [] = \"y\"\n--\n"));
    }

    void tabSeparatedTextNeedsNoQuoting() {
        const Folder folder;
        const auto dataset =
            openIndexed(folder.write("a.tsv", "i\ts\n0\t\"So\" it goes\n1\t\"open\n2\t5\" disk\n3\t\"\n"));
        QCOMPARE(idsOf(*dataset), numbersBelow(4));
        QCOMPARE(asText(valueOf(dataset->read(0)).fields[1].data), "\"So\" it goes");
        QCOMPARE(asText(valueOf(dataset->read(1)).fields[1].data), "\"open");
    }

    void aCutRowDoesNotCount() {
        for (const char* text : {"a,b\n1,2\n3", "a,b\n1,2\n3,\"x\ny"}) {
            const std::string rows = rowsOfCsv(text);
            QVERIFY2(rows.starts_with("a int64 [] = 1\nb int64 [] = 2\n--\nthe file ends inside a row"), rows.c_str());
            QVERIFY2(rows.ends_with(" at 8\n"), rows.c_str());
        }
    }

    void otherEncodingsAreNamed() {
        const Folder folder;
        using namespace std::string_view_literals;
        VERIFY_FAILS(openDataset(folder.write("a.csv", "\xFF\xFEi\0,\0j\0\n\0"sv)), "UTF-16");
        VERIFY_FAILS(openDataset(folder.write("b.csv", "i\0,\0j\0\n\0"sv)), "UTF-16");
        VERIFY_CONTAINS(rowsOfCsv("caf\xE9,b\n1,2\n"), "the first row is not UTF-8");
    }

    void framingNamesTheCells() {
        const Folder folder;
        const std::vector<StoredRange> expected{{RangeRole::Value, "a", 0, 2}, {RangeRole::Value, "c", 5, 1}};
        QVERIFY(valueOf(openIndexed(folder.write("a.csv", "a,b,c\n12,,\"x\"\n"))->framing(0)) == expected);
    }

    void anyQuotedTextComesBack() {
        const Folder folder;
        std::mt19937 random(3);
        constexpr std::string_view letters = "ab,;\t\"\"\r\n ";
        for (int round = 0; round < 60; ++round) {
            const char delimiter = ",;\t"[round % 3];
            std::vector<std::string> cells(20, "x");
            std::string text = fmt::format("id{}text\r\n", delimiter);
            for (std::size_t row = 0; row < cells.size(); ++row) {
                while (random() % 8 != 0) cells[row].insert(random() % 2, 1, letters[random() % letters.size()]);
                text += fmt::format("{}{}{}\r\n", row, delimiter, quotedCell(cells[row]));
            }
            const auto dataset = openIndexed(folder.write("a.csv", text));
            QCOMPARE(idsOf(*dataset), numbersBelow(20));
            for (std::size_t row = 0; row < cells.size(); ++row)
                QCOMPARE(std::string(asText(valueOf(dataset->read(row)).fields[1].data)), cells[row]);
        }
    }
};

LOADERSCOPE_TEST(CsvTest)
#include "csv_test.moc"
