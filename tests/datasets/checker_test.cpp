#include "core/datasets/check/shard_check.h"
#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

class CheckerTest : public QObject {
    Q_OBJECT
private:
    Folder folder_;
    std::shared_ptr<const Dataset> dataset_;

    static std::vector<int> samplesIn(const CheckReport& report) {
        std::vector<int> samples;
        samples.reserve(report.problems.size());
        for (const Error& problem : report.problems)
            samples.push_back(problem.sample ? static_cast<int>(*problem.sample) : -1);
        return samples;
    }

private Q_SLOTS:
    void whatShouldBeAPictureAndIsNoneIsDamage() {
        const Folder folder;
        const std::string jpeg = jpegOf(gradient(8, 8, 3));
        const std::string page = "<!DOCTYPE html><title>404</title>";
        std::string records;
        for (const std::string& value : {page, jpeg, jpeg, jpeg, jpeg, jpeg, noise(50, 1), std::string("8BPS")})
            records += tfRecord(
                nested(1, featureEntry("blob", 1, nested(1, value)) + featureEntry("image", 1, nested(1, "a name"))));
        const CheckReport byMost = checkDataset(*openIndexed(folder.write("a.tfrecord", records)));
        QCOMPARE(samplesIn(byMost), (std::vector{0, 6}));
        VERIFY_CONTAINS(byMost.problems[0].cause, "blob should hold an image, but it is a web page");
        const auto byEnding = openIndexed(folder.write("a.tar", tarOf({{"a.jpg", page}, {"b.txt", page}})));
        QCOMPARE(samplesIn(checkDataset(*byEnding)), std::vector{0});
    }

    /// Sample 40 has a cut picture, 70 a bad message and 130 a bad checksum; the second shard is missing.
    void initTestCase() {
        const std::string jpeg = jpegOf(gradient(16, 16, 3));
        std::string file;
        for (int index = 0; index < 200; ++index) {
            const std::string picture = index == 40 ? jpeg.substr(0, jpeg.size() - 9) : jpeg;
            file += tfRecord(index == 70 ? "\xFF" : nested(1, featureEntry("image", 1, nested(1, picture))));
            if (index == 130) file.back() ^= 1;
        }
        folder_.write("data-0-of-2", file);
        dataset_ = valueOf(openDataset(folder_.path()));
    }

    void theReportIsTheSameWithAnyNumberOfThreads() {
        const CheckReport report = checkDataset(*dataset_, {.threads = 1});
        QVERIFY(report.complete);
        QCOMPARE(samplesIn(report), std::vector({-1, 40, 70, 130}));
        QCOMPARE(report.totals.samples, 200U);
        QCOMPARE(report.totals.pictures, 197U);
        QCOMPARE(report.totals.bytes, dataset_->info().sizeBytes);
        QCOMPARE(report.problems[1].offsetBytes, valueOf(dataset_->locate(40)).offsetBytes);
        VERIFY_CONTAINS(report.problems[1].message(), "sample 40: the JPEG image is damaged: it is cut short");
        QCOMPARE(checkDataset(*dataset_, {.threads = 7}).problems, report.problems);
    }

    void checksumsOnlyLooksNoDeeper() {
        QCOMPARE(samplesIn(checkDataset(*dataset_, {.checksumsOnly = true})), std::vector({-1, 130}));
    }

    void readingOnceWithNoIndexFindsTheSameWhereverAFileIsDamaged() {
        const Folder folder;
        const std::string sound = tfRecords(0, 1500, 100) + tfRecords(0, 3, 200'000) + tfRecords(0, 9);
        folder.write("a.tfrecord", sound);
        folder.write("c.tfrecord", gzipped(tfRecords(0, 5)));
        for (std::size_t at = 3; at < sound.size() + 40'000; at += 37'001) {
            std::string flipped = sound;
            if (at < sound.size()) flipped[at] ^= 4;
            for (const std::string& content : {flipped, sound.substr(0, at), sound + "\1"}) {
                folder.write("b.tfrecord", content);
                const CheckOptions options{.checksumsOnly = true, .threads = 2};
                const CheckReport quick = checkChecksums(valueOf(DatasetShards::open(folder.path())), options);
                const CheckReport indexed = checkDataset(*openIndexed(folder.path()), options);
                QVERIFY(quick.complete && quick.problems.empty() == (content == sound));
                QVERIFY(quick.problems == indexed.problems && quick.notes == indexed.notes);
                QVERIFY(quick.totals.samples == indexed.totals.samples && quick.totals.bytes == indexed.totals.bytes);
            }
        }
    }

    void pastItsLimitTheReportCountsTheLaterSamples() {
        const CheckReport report = checkDataset(*dataset_, {.threads = 4, .mostListedSamples = 1});
        QCOMPARE(samplesIn(report), std::vector({-1, 40}));
        QCOMPARE(report.unlistedSamples, 2U);
    }

    void progressEndsAtTheTotals() {
        CheckProgress last;
        checkDataset(*dataset_, {.onProgress = [&](const CheckProgress& progress) { last = progress; }});
        QVERIFY(last.samples == 200 && last.damagedSamples == 3 && last.fraction == 1);
    }

    void aStoppedCheckSaysThatItIsIncomplete() {
        std::stop_source source;
        source.request_stop();
        const CheckReport report = checkDataset(*dataset_, {}, source.get_token());
        QVERIFY(!report.complete);
        QCOMPARE(report.totals.samples, 0U);
    }
};

LOADERSCOPE_TEST(CheckerTest)
#include "checker_test.moc"
