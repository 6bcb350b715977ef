#include "core/base/locations.h"
#include "core/base/units.h"
#include "tests/datasets/fixtures.h"

#include <fmt/format.h>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// Rows numbered from 0, in the format of that extension.
std::string numberedRows(std::string_view extension, int count, std::size_t textBytes) {
    std::string text = extension == "csv" ? "id,text\n" : "";
    const std::string filler(textBytes, 'x');
    for (int row = 0; row < count; ++row) {
        text += extension == "csv" ? fmt::format("{},\"{}\"\n", row, filler)
                                   : fmt::format("{{\"id\": {}, \"text\": \"{}\"}}\n", row, filler);
    }
    return text;
}

}  // namespace

/// What JSON Lines and CSV have in common.
class TextFilesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void rowsLongerThanTheScannersWindowAreWhole() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("a.jsonl", numberedRows("jsonl", 3, 3 * MiB)));
        QCOMPARE(idsOf(*dataset), numbersBelow(3));
    }

    void aLargeFileReopensFromItsCachedIndex() {
        for (const std::string extension : {"jsonl", "csv"}) {
            const Folder folder;
            const auto path = folder.write("a." + extension, numberedRows(extension, 500, 10'000));
            QCOMPARE(idsOf(*openIndexed(path)), numbersBelow(500));
            const std::filesystem::recursive_directory_iterator cache(cacheFolder());
            QVERIFY(std::ranges::any_of(
                cache, [&](const auto& entry) { return entry.path().extension() == "." + extension; }));
            QCOMPARE(idsOf(*openIndexed(path)), numbersBelow(500));
        }
    }

    void eachLineOfPlainTextIsASample() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("a.txt", "one\r\n\n two \rlast"));
        std::string lines;
        for (std::uint64_t index = 0; index < dataset->progress().samples; ++index)
            lines += fmt::format("<{}>", asText(valueOf(dataset->read(index)).fields.at(0).data));
        QCOMPARE(lines, "<one><>< two ><last>");
    }

    void zstdFramesReadAsOneStreamAndACutOneIsAProblem() {
        const Folder folder;
        const std::string plain = numberedRows("jsonl", 40, 5);
        const std::string frames = zstdOf(plain.substr(0, 501)) + zstdOf(plain.substr(501));
        QCOMPARE(idsOf(*openIndexed(folder.write("a.jsonl.zst", frames))), numbersBelow(40));
        const auto cut = openIndexed(folder.write("b.jsonl.zst", frames.substr(0, frames.size() - 9)));
        VERIFY_CONTAINS(onlyProblemOf(*cut).cause, "cut short");
        QCOMPARE(idsOf(*cut), numbersBelow(static_cast<int>(std::count(plain.begin(), plain.begin() + 501, '\n'))));
    }

    void aZstdStreamTooLargeForTheCacheReadsInAnyOrder() {
        const Folder folder;
        constexpr int rows = 1000;
        const auto dataset = openIndexed(folder.write("a.jsonl.zst", zstdOf(numberedRows("jsonl", rows, 100'000))));
        std::mt19937 random(1);
        for (int round = 0; round < 200; ++round) {
            const auto index = static_cast<std::int64_t>(random() % rows);
            QCOMPARE(loadUnaligned<std::int64_t>(valueOf(dataset->read(index)).fields.at(0).data.data()), index);
        }
    }

    void textOfAnotherEncodingIsReadOnlyWhenThatIsNamed() {
        const Folder folder;
        const auto path = folder.write("a.csv", "n,word\n1,caf\xE9 \x80\n");
        VERIFY_CONTAINS(openIndexed(path)->read(0).error().fix, "--encoding");
        const auto wordIn = [](const std::filesystem::path& file, const char* encoding) {
            return std::string(asText(valueOf(openIndexed(file, {.encoding = encoding})->read(0)).fields.back().data));
        };
        QCOMPARE(wordIn(path, "windows-1252"), "café €");
        const std::u16string wide = u"\uFEFF" + std::u16string(20'000, u'a') + u"🙂\n";
        const std::string packed = gzipped(asText(std::as_bytes(std::span(wide))));
        QCOMPARE(wordIn(folder.write("a.txt.gz", packed), "utf-16"), std::string(20'000, 'a') + "🙂");
        VERIFY_FAILS(openDataset(path, {.encoding = "klingon"}), "no encoding named");
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(path, {.encoding = "ascii"})).cause, "not ascii at its byte 12");
    }

    void aCutFileKeepsItsWholeRows() {
        const Folder folder;
        for (const std::string extension : {"jsonl", "csv"}) {
            const std::string plain = numberedRows(extension, 12, 5);
            for (const bool isGzip : {false, true}) {
                const std::string content = isGzip ? gzipped(plain) : plain;
                int keptBefore = 0;
                for (std::size_t size = 20; size < content.size(); ++size) {
                    const auto dataset = openIndexed(folder.write("a." + extension, content.substr(0, size)));
                    const auto kept = static_cast<int>(dataset->progress().samples);
                    QCOMPARE(idsOf(*dataset), numbersBelow(kept));
                    // A plain row of CSV that is cut between its cells looks whole.
                    const bool isAtRowEnd = content[size - 1] == '\n' || content[size] == '\n';
                    QVERIFY(!dataset->problems().empty() || (!isGzip && (isAtRowEnd || content[size - 1] == ',')));
                    QVERIFY(kept >= keptBefore - 1);
                    keptBefore = kept;
                }
                QCOMPARE(keptBefore, 12);
            }
        }
    }

    void aChangedByteCostsTwoRowsAtMost() {
        const Folder folder;
        std::mt19937 random(4);
        constexpr std::string_view likelyHarmful = "\"\n\r,;\t{}[]:\\\xFF";
        for (const std::string extension : {"jsonl", "csv"}) {
            const std::string whole = numberedRows(extension, 12, 5);
            for (int round = 0; round < 300; ++round) {
                std::string content = whole;
                content[20 + random() % (content.size() - 20)] =
                    round % 2 == 0 ? likelyHarmful[random() % likelyHarmful.size()] : static_cast<char>(random());
                const auto dataset = openIndexed(folder.write("a." + extension, content));
                int intact = 0;
                for (std::uint64_t index = 0; index < dataset->progress().samples; ++index) {
                    const auto sample = dataset->read(index);
                    intact += sample && sample->fields.size() == 2 && asText(sample->fields[1].data) == "xxxxx";
                }
                QVERIFY2(intact >= 10, content.c_str());
            }
        }
    }

    void aBombOfRowsIsRefused() {
        const Folder folder;
        std::string rows;
        while (rows.size() < 8 * MiB) rows += "{}\n";
        const auto dataset = openIndexed(folder.write("a.jsonl.gz", gzipped(rows)));
        VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "more rows than it has bytes");
        QVERIFY(dataset->progress().samples < 2'000'000);
    }

    void aFileWithNoRowsIsAProblem() {
        const Folder folder;
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder.write("a.csv", "a,b\n"))).cause, "empty");
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder.write("a.jsonl", "\n\n"))).cause, "empty");
    }

    void aPlaceholderAmongShardsIsNamed() {
        const Folder folder;
        folder.write("a-0.csv", numberedRows("csv", 2, 5));
        folder.write("a-1.csv", "version https://git-lfs.github.com/spec/v1\n");
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(idsOf(*dataset), numbersBelow(2));
        VERIFY_CONTAINS(onlyProblemOf(*dataset).message(), "a-1.csv: it is a Git LFS pointer");
    }
};

LOADERSCOPE_TEST(TextFilesTest)
#include "text_files_test.moc"
