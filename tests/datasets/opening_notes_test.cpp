#include "tests/datasets/fixtures.h"

#include <fmt/format.h>

namespace loaderscope::test {

/// What opening guesses or leaves out is said.
class OpeningNotesTest : public QObject {
    Q_OBJECT

    static std::string notesOf(const Dataset& dataset) {
        std::string text;
        for (const OpeningNote& note : dataset.info().notes) text += note.message + "; " + note.fix + "\n";
        return text;
    }

private Q_SLOTS:
    void aFirstRowThatIsLikeTheOthersIsASample() {
        const Folder folder;
        for (const char* table : {"a fine film\t1\ndull\t0\nsharp\t1\n", "a fine film,good\nsharp,good\nwitty,good\n",
                                  "0,first\n1,second\n2,third\n", "unrated,NA\ndull,0\nsharp,1\n"}) {
            const auto dataset = openIndexed(folder.write("a.csv", table));
            QCOMPARE(dataset->progress().samples, 3U);
            VERIFY_CONTAINS(notesOf(*dataset), "is taken for a sample; if it names the columns, give --header yes");
            QCOMPARE(
                openIndexed(folder / "a.csv", dataset->info().notes.back().alternative->options)->progress().samples,
                2U);
        }
    }

    void aHeaderNeedsANoteOnlyWhereItCouldBeASample() {
        const Folder folder;
        QCOMPARE(notesOf(*openIndexed(folder.write("a.csv", "text,label\nfine,1\ndull,0\n"))), "");
        for (const char* table :
             {"country,2020\nChad,16\nPeru,33\n", ",0,1\n0,5,6\n1,7,8\n", "river,Fluss\nstone,Stein\nbird,Vogel\n"}) {
            const auto dataset = openIndexed(folder.write("a.csv", table));
            QCOMPARE(dataset->progress().samples, 2U);
            VERIFY_CONTAINS(notesOf(*dataset), "--header no");
        }
    }

    void aWordThatTurnsNumbersIntoTextIsNamed() {
        const Folder folder;
        std::string table = "id,score\n";
        for (int row = 0; row < 30; ++row) table += fmt::format("{},{}\n", row, row == 7 ? "#DIV/0!" : "1.5");
        VERIFY_CONTAINS(notesOf(*openIndexed(folder.write("a.csv", table))),
                        "\"score\" is mostly numbers, but is read as text for cells such as \"#DIV/0!\"");
    }

    void rowsOfUnitsAndOfTotalsAreNamed() {
        const Folder folder;
        const auto notesOn = [&](const std::string& rows) {
            return notesOf(*openIndexed(folder.write("a.csv", "name;mass;count\n" + rows)));
        };
        VERIFY_CONTAINS(notesOn(";kg;\na;1,5;2\nb;2;7\n"), "\";kg;\", looks like a row of units");
        VERIFY_CONTAINS(notesOn("a;1,5;2\nb;2;7\nc;0,25;1\nSumme;3,75;\n\n"),
                        "\"Summe;3,75;\", looks like a row of totals");
        for (const char* rows : {"a;unknown;2\nb;2;7\nc;3;1\n", "a;1;0\nb;2;1\nc;3;1\n",
                                 "a;1;1\nb;-1;1\nc;1;1\nd;1;1\n", "a;1e9;1\nb;1;1\nc;1;1\nd;1e9;1\n"})
            QVERIFY2(notesOn(rows).find("looks like") == std::string::npos, rows);
    }

    void titlesAndAnUnusualDelimiterAreNamed() {
        const Folder folder;
        const std::string notes = notesOf(*openIndexed(folder.write("a.csv", "Survey of 2024\n\nid|n\n1|2\n3|4\n")));
        VERIFY_CONTAINS(notes, "separated by '|'");
        VERIFY_CONTAINS(notes, "1 line above the table is left out: \"Survey of 2024\"");
        const auto spaced = openIndexed(folder.write("a.txt", "id word\n0 \"a b\"\n1 c\n"), {.delimiter = " "});
        QCOMPARE(textOf(valueOf(spaced->read(0)).fields), "id int64 [] = 0\nword string [] = \"a b\"\n");
    }

    void tablesWithOtherColumnsAreNotStacked() {
        const Folder folder;
        folder.write("X_train.csv", "a,b\n1,2\n");
        folder.write("more_train.csv", "b,a\n3,4\n");
        QCOMPARE(openIndexed(folder.path())->progress().samples, 2U);
        folder.write("y_train.csv", "target\n1\n");
        VERIFY_FAILS(openDataset(folder.path()), "X_train.csv and y_train.csv are not shards of one table");
    }

    void textAndJsonYieldToAnyOtherDatasetAndAreNamed() {
        const Folder folder;
        folder.write("README.txt", "About\n");
        folder.write("a.txt", "a caption\n");
        QCOMPARE(openIndexed(folder.path())->progress().samples, 1U);
        folder.write("boxes.json", R"([{"x": 1}])");
        QCOMPARE(openIndexed(folder.path())->info().format, "json");
        folder.write("a.png", pngOf(gradient(4, 4, 3)));
        const auto pictures = openIndexed(folder.path());
        QCOMPARE(pictures->info().format, "imagefolder");
        VERIFY_CONTAINS(notesOf(*pictures), "2 other files are left out: a.txt and boxes.json");
    }

    void arraysThatAreNoFieldsAreNamed() {
        const Folder folder;
        const Members members{{"x.npy", npyFile("'|u1'", "(3,)", "abc")},
                              {"mean.npy", npyFile("'|u1'", "(1,)", "a")},
                              {"names.npy", npyFile("'|O'", "(9,)", "a pickle")}};
        const auto archive = openIndexed(folder.write("a.npz", zipOf(members, false)));
        QCOMPARE(archive->progress().samples, 3U);
        VERIFY_CONTAINS(notesOf(*archive), "mean (1 row) and names (pickled Python objects)");

        const auto tensors = openIndexed(folder.write(
            "a.safetensors",
            safetensorsOf(
                R"({"w":{"dtype":"BF16","shape":[3],"data_offsets":[0,6]},"id":{"dtype":"U8","shape":[2],"data_offsets":[6,8]}})",
                std::string("halves\0\1", 8))));
        QCOMPARE(idsOf(*tensors), numbersBelow(2));
        VERIFY_CONTAINS(notesOf(*tensors), "w (of type BF16)");
    }
};

LOADERSCOPE_TEST(OpeningNotesTest)

}  // namespace loaderscope::test

#include "opening_notes_test.moc"
