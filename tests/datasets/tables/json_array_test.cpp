#include "tests/datasets/fixtures.h"

#include <fmt/format.h>

namespace loaderscope::test {

namespace {

/// Its strings hold all that could pass for the end of an element.
std::string arrayOf(int count, std::string_view gap) {
    std::string text = "[";
    for (int id = 0; id < count; ++id)
        text += fmt::format("{}{}{{\"id\": {}, \"odd\": \"],\\\"}}\\\\\", \"lists\": [[1], {{}}]}}", id == 0 ? "" : ",",
                            gap, id);
    return text.append(gap) + "]";
}

}  // namespace

class JsonArrayTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void elementsAreSamplesHoweverTheyAreLaidOut() {
        const Folder folder;
        for (const std::string& text :
             {arrayOf(5, ""), "\xEF\xBB\xBF\n " + arrayOf(5, "\r\n\t") + "\n\n", zstdOf(arrayOf(5, " "))}) {
            const auto dataset = openIndexed(folder.write("train.json", text));
            QCOMPARE(dataset->info().format, "json");
            QCOMPARE(idsOf(*dataset), numbersBelow(5));
            QVERIFY(dataset->problems().empty());
        }
        const auto large = openIndexed(folder.write("large.json", arrayOf(60'000, "")));
        QCOMPARE(large->progress().samples, 60'000U);
    }

    void aCutAnywhereKeepsTheWholeElementsAndIsAProblem() {
        const Folder folder;
        const std::string text = arrayOf(3, " ");
        int keptBefore = 0;
        for (std::size_t size = 3; size < text.size(); ++size) {
            const auto dataset = openIndexed(folder.write("a.json", text.substr(0, size)));
            const auto kept = static_cast<int>(dataset->progress().samples);
            QVERIFY(kept >= std::exchange(keptBefore, kept));
            QCOMPARE(idsOf(*dataset), numbersBelow(kept));
            VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "cut short");
        }
        QCOMPARE(keptBefore, 3);
    }

    void anElementThatIsNoObjectIsDamageAndSoIsWhatFollowsTheArray() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("a.json", R"([{"id": 0}, 7, {"id": 2}] more)"));
        QCOMPARE(idsOf(*dataset), (std::vector{0, -1, 2}));
        VERIFY_CONTAINS(dataset->read(1).error().cause, "the element is not valid JSON");
        QCOMPARE(dataset->problems().size(), 1U);
    }
};

LOADERSCOPE_TEST(JsonArrayTest)

}  // namespace loaderscope::test

#include "json_array_test.moc"
