#include "core/base/locations.h"
#include "tests/datasets/fixtures.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

using namespace loaderscope;
using namespace loaderscope::test;

class DatasetCommandsTest : public QObject {
    Q_OBJECT
private:
    struct Finished {
        int status;
        std::string output;
        std::string errors;

        QJsonDocument json() const { return QJsonDocument::fromJson(QByteArray::fromStdString(output)); }
    };

    Finished run(const QStringList& arguments) const {
        QProcess process;
        process.setWorkingDirectory(folder_.path().c_str());
        process.start((installationFolder() / "bin/loaderscope").c_str(), arguments);
        process.waitForFinished(-1);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
    }

    Folder folder_;

private Q_SLOTS:
    void initTestCase() {
        folder_.write("pets/cat/0.png", pngOf({1, 2, 1, {std::byte{10}, std::byte{21}}}));
        folder_.write("pets/dog/0.png", pngOf(gradient(4, 4, 3)).substr(0, 60));
        const auto tokens = [](std::string_view values) {
            return ofRecord(featureEntry("ids\x1B\xFF", 5, nested(1, values)));
        };
        folder_.write("parts/part-1", tokens("\1\2") + tokens("\3"));
    }

    void infoDescribesADamagedDatasetAndSucceeds() {
        const Finished text = run({"info", "parts"});
        QCOMPARE(text.status, 0);
        VERIFY_CONTAINS(text.output, "parts: OFRecord, 2 samples");
        VERIFY_CONTAINS(text.output, "[varies]");
        VERIFY_CONTAINS(text.output, "parts/part-0: the shard is missing");
        QVERIFY(text.output.find('\x1B') == std::string::npos);
        QCOMPARE(run({"info", "parts", "--json"}).json()["fields"].toObject().size(), 1);
        QCOMPARE(run({"info", "pets", "--json"}).json()["classes"].toArray(), QJsonArray({"cat", "dog"}));
    }

    void sampleShowsValuesAndPictures() {
        const QJsonValue picture = run({"sample", "pets", "0", "--json"}).json()["fields"]["image"]["image"];
        QCOMPARE(picture["shape"].toArray(), QJsonArray({1, 2, 1}));
        QCOMPARE(picture["mean"].toDouble(), 15.5);
        const Finished damaged = run({"sample", "pets", "1"});
        VERIFY_CONTAINS(damaged.output, "1 (dog)");
        VERIFY_CONTAINS(damaged.errors, "cut short");
        QCOMPARE(run({"sample", "pets", "2"}).status, 2);
    }

    void checkSaysWhatItFoundInItsStatus() {
        const Finished full = run({"check", "pets", "--json"});
        QCOMPARE(full.status, 1);
        QCOMPARE(full.json()["problems"][0]["file"].toString(), "pets/dog/0.png");
        QCOMPARE(full.json()["problems"][0]["sample"].toInt(), 1);
        QCOMPARE(run({"check", "pets", "--checksums-only"}).status, 0);
        const Finished refused = run({"check", "parts", "--part-count", "2"});
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.errors, "parts/part-0");
    }
};

LOADERSCOPE_TEST(DatasetCommandsTest)
#include "dataset_commands_test.moc"
