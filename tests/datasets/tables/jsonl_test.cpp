#include "core/datasets/input_limits.h"
#include "tests/datasets/fixtures.h"

#include <fmt/format.h>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

Result<Sample> readLine(const std::string& line) {
    const Folder folder;
    return openIndexed(folder.write("a.jsonl", "{}\n" + line + "\n"))->read(1);
}

std::string fieldsOfLine(const std::string& line) {
    return textOf(valueOf(readLine(line)).fields);
}

}  // namespace

class JsonlTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void scalarsKeepTheirTypes() {
        QCOMPARE(
            fieldsOfLine(R"({"i": -9007199254740993, "f": 1e2, "b": true, "s": "\u00e9", "u": 9223372036854775808})"),
            std::string("i int64 [] = -9007199254740993\nf float64 [] = 100\nb bool [] = true\n"
                        "s string [] = \"é\"\nu uint64 [] = 9223372036854775808\n"));
    }

    void whatPythonWritesIsRead() {
        QCOMPARE(fieldsOfLine(R"({"a": NaN, "b": [Infinity, -Infinity, 1], "c": 100000000000000000000000})"),
                 std::string("a float64 [] = nan\nb float64 [3] = [inf, -inf, 1]\nc float64 [] = 1e+23\n"));
    }

    void likeElementsBecomeAnAxis() {
        QCOMPARE(fieldsOfLine(R"({"a": [[1, 2], [3, 4.5]], "s": [["x"], ["y"]], "b": [true, false]})"),
                 std::string("a float64 [2, 2] = [1, 2, 3, 4.5]\ns string [2, 1] = [\"x\", \"y\"]\n"
                             "b bool [2] = [true, false]\n"));
    }

    void otherListsAreSplitByPosition() {
        QCOMPARE(fieldsOfLine(R"({"r": [[1], [2.5, 3]], "m": [1, 2.5, "x"], "o": [{"k": 1}], "e": [[], [7]]})"),
                 std::string("r.0 int64 [1] = [1]\nr.1 float64 [2] = [2.5, 3]\nm.0 int64 [] = 1\nm.1 float64 [] = 2.5\n"
                             "m.2 string [] = \"x\"\no.0.k int64 [] = 1\ne.1 int64 [1] = [7]\n"));
    }

    void nullsGiveNoField() {
        const Sample sample = valueOf(readLine(R"({"a": null, "b": [1, null], "c": [], "d": {}})"));
        QCOMPARE(textOf(sample.fields), std::string("b.0 int64 [] = 1\n"));
        QCOMPARE(sample.nulls, (std::vector<std::string>{"a", "b.1"}));
    }

    void theLaterOfTwoKeysCounts() {
        QCOMPARE(fieldsOfLine(R"({"a": 1, "b": 2, "a": 3})"), std::string("a int64 [] = 3\nb int64 [] = 2\n"));
    }

    void aBadLineKeepsItsIndex() {
        for (const char* line :
             {R"({"a": 1,})",      R"({"a" 1})",      R"({"a": tru})",  R"({"a": 01})",         R"({"a": 1.})",
              R"({"a": [1 2]})",   R"({"a": [1,]})",  R"({"a": "\x"})", "{\"a\": \"\xFF\"}",    R"({"a": 1}{"a": 2})",
              R"({"a": 1}})",      R"({"a": [1}})",   "{\"a\": \"b}",   R"({"a": {"b": 1})",    "[1]",
              "{'a': 1}",          R"({"a": nullx})", R"({"a":})",      R"({"a": [1, "x" 2]})", R"({"a": -})",
              R"({"a": 1 "b": 2})"}) {
            const auto sample = readLine(line);
            QVERIFY2(!sample, line);
            VERIFY_FAILS(sample, "a.jsonl, byte 3, sample 1: the line is not valid JSON");
        }
    }

    void lineEndsAndMarksDoNotMatter() {
        const Folder folder;
        for (const char* text : {"{\"i\":0}\n{\"i\":1}", "\xEF\xBB\xBF{\"i\":0}\r\n\r\n \t\r\n{\"i\":1}\r\n\x1A",
                                 "{\"i\":0}\r{\"i\":1}\r", "\n{\"i\":0}\n\xEF\xBB\xBF{\"i\":1}\n\n"}) {
            const auto dataset = openIndexed(folder.write("a.jsonl", text));
            QCOMPARE(idsOf(*dataset), numbersBelow(2));
            QVERIFY(dataset->problems().empty());
        }
    }

    void aCutLineDoesNotCount() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("a.jsonl", "{\"i\":0}\n{\"i\":1"));
        QCOMPARE(idsOf(*dataset), numbersBelow(1));
        QCOMPARE(onlyProblemOf(*dataset).offsetBytes, 8U);
    }

    void linesAreKnownWhateverTheName() {
        const Folder folder;
        folder.write("dataset_info.json", "{\"i\":7}\n");
        folder.write("rows.json", "{\"i\":0}\n{\"i\":1}\n");
        QCOMPARE(idsOf(*openIndexed(folder.path())), numbersBelow(2));
    }

    void longLinesAreKnownWhateverTheName() {
        const Folder folder;
        const std::string rest = fmt::format(",\"s\":\"{}\"}}\n", std::string(10'000, 'x'));
        folder.write("annotations.json", "{\"i\":7" + rest);
        folder.write("rows.json", "{\"i\":0" + rest + "{\"i\":1" + rest);
        QCOMPARE(idsOf(*openIndexed(folder.path())), numbersBelow(2));
    }

    void oneDocumentIsNamedAsSuch() {
        const Folder folder;
        const auto array = folder.write("a.jsonl", "[\n  {\"i\": 0},\n  {\"i\": 1}\n]");
        QCOMPARE(idsOf(*openIndexed(array)), numbersBelow(2));
        VERIFY_FAILS(openDataset(array, {.format = "jsonl"}), "--format json");
        VERIFY_FAILS(openDataset(folder.write("b.jsonl", "{\n  \"i\": 0\n}\n")), "not JSON Lines");
    }

    void limitsAreEnforced() {
        const auto nestedLists = [](int depth) {
            return "{\"a\":" + std::string(depth, '[') + "1" + std::string(depth, ']') + "}";
        };
        VERIFY_OK(readLine(nestedLists(limits::rowNesting - 1)));
        VERIFY_FAILS(readLine(nestedLists(100'000)), "nested over 100 deep");
        std::string ragged = "{\"a\":[null";
        for (std::uint64_t element = 0; element < limits::fieldsPerSample; ++element) ragged += ",1";
        VERIFY_FAILS(readLine(ragged + "]}"), "over 100,000 fields");
    }
};

LOADERSCOPE_TEST(JsonlTest)
#include "jsonl_test.moc"
