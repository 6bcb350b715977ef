#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

class WebDatasetTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void membersThatShareAStemAreASample() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("data", tarOf({{"README", "no extension"},
                                                                     {"./v1.0/a.JSON", "{}"},
                                                                     {"./v1.0/._a.seg.png", "hidden"},
                                                                     {"./v1.0/a.seg.png", "mask"},
                                                                     {"b.txt", ""}})));
        QCOMPARE(dataset->progress().samples, 2U);
        const Sample sample = valueOf(dataset->read(0));
        QCOMPARE(textOf(sample.fields),
                 "__key__ string [] = \"./v1.0/a\"\njson bytes [] = \"{}\"\nseg.png bytes [] = \"mask\"\n");
        QVERIFY(sample.fields[1].isJson && !sample.fields[2].isJson);
        QCOMPARE(sample.origin.key, "./v1.0/a");
        QCOMPARE(dataset->findKey("b", {}), 1U);

        const Bytes stored = valueOf(dataset->readStored(0, 1'000'000));
        const auto ranges = valueOf(dataset->framing(0));
        const auto mask = std::ranges::find(ranges, "seg.png", &StoredRange::label);
        QVERIFY(mask != ranges.end());
        QCOMPARE(asText(stored).substr(mask->offsetBytes, mask->sizeBytes), "mask");
    }

    void aCutLosesTheSampleThatItFallsIn() {
        const Folder folder;
        constexpr std::size_t sampleBytes = 2048;
        const std::string whole = tarSamples(0, 3);
        for (std::size_t size = 2 * sampleBytes; size < 3 * sampleBytes + 512; size += 64) {
            const auto dataset = openIndexed(folder.write("data.tar", whole.substr(0, size)));
            // Between two members, nothing shows that more of the sample was to come.
            const std::size_t expected = size % 1024 == 0 ? (size + 1024) / sampleBytes : size / sampleBytes;
            QCOMPARE(dataset->progress().samples, expected);
            VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "cut short");
        }
    }

    void aDamagedHeaderEndsTheShard() {
        const Folder folder;
        std::string file = tarSamples(0, 3);
        file[2048 + 1024 + 130] ^= 1;
        const auto dataset = openIndexed(folder.write("data.tar", file));
        QCOMPARE(dataset->progress().samples, 1U);
        VERIFY_CONTAINS(onlyProblemOf(*dataset).message(), "byte 2,048: a member's header is damaged");
    }

    void samplesAfterAnEndMarkerAreNotLostInSilence() {
        const Folder folder;
        const std::string joined = tarSamples(0, 2) + tarSamples(2, 2);
        for (const std::string& file : {joined, gzipped(joined)})
            VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder.write("data.tar", file))).cause,
                            "follows the archive's end marker");
    }

    void theChecksumOfACompressedShardIsVerified() {
        const Folder folder;
        std::string file = gzipped(tarSamples(0, 2) + std::string(100'000, '\0'));
        file[file.size() - 6] ^= 1;
        const auto dataset = openIndexed(folder.write("data.tgz", file));
        QCOMPARE(dataset->progress().samples, 2U);
        VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "incorrect data check");
    }

    void aRepeatedExtensionIsADamagedSample() {
        const Folder folder;
        VERIFY_FAILS(openIndexed(folder.write("data.tar", tarOf({{"a.jpg", "1"}, {"a.JPG", "2"}})))->read(0),
                     "a.JPG repeats an extension");
    }
};

LOADERSCOPE_TEST(WebDatasetTest)
#include "webdataset_test.moc"
