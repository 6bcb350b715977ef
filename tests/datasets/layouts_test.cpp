#include "core/datasets/check/checker.h"
#include "core/datasets/check/shared_check.h"
#include "tests/datasets/fixtures.h"

#include <random>

namespace loaderscope::test {

/// Datasets that are laid out over several files. tests/python compares them with their own libraries.
class LayoutsTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view picture = "P5 2 2 255 abcd";

    static std::string mdsShard(int samples) {
        const std::string columns =
            "{\"column_names\": [\"id\", \"row\"], \"column_encodings\": [\"int\", \"ndarray:uint8\"],"
            " \"column_sizes\": [8, null]}";
        std::string offsets;
        std::string rows;
        for (std::int64_t id = 0; id <= samples; ++id) {
            offsets += storedAs(static_cast<std::uint32_t>(8 + 4 * samples + columns.size() + rows.size()));
            if (id < samples) rows += storedAs<std::uint32_t>(4) + storedAs(id) + "\4\2xy";
        }
        return storedAs<std::uint32_t>(samples) + offsets + columns + rows;
    }

    static std::string mdsIndex(const std::string& name, std::size_t sizeBytes, const std::string& hashes = "") {
        return "{\"shards\": [{\"format\": \"mds\", \"samples\": 3, \"raw_data\": {\"basename\": \"" + name +
               "\", \"bytes\": " + std::to_string(sizeBytes) + ", \"hashes\": {" + hashes + "}}}]}";
    }

    /// The first file of each is the one to damage.
    static std::vector<Members> examples() {
        const std::pair<std::string, std::string> beside{"images/a.pgm", picture};
        const std::pair<std::string, std::string> labels{"labels/a.txt", "0 0.5 0.5 0.25 0.25\n1 0 0 1 0 1 1\n"};
        const std::pair<std::string, std::string> shard{"a.mds", mdsShard(3)};
        const std::pair<std::string, std::string> index{"index.json", mdsIndex("a.mds", shard.second.size())};
        return {
            {{"a.json",
              "{\"images\": [{\"id\": 1, \"file_name\": \"a.pgm\"}], \"categories\": [{\"id\": 2, \"name\": \"ant\"}],"
              " \"annotations\": [{\"image_id\": 1, \"category_id\": 2, \"bbox\": [0, 0, 1, 1]}]}"},
             beside},
            {labels, beside},
            {{"data.yaml", "path: .\ntrain: [images]\nnames: {0: ant, 1: bee}\n"}, labels, beside},
            {shard, index},
            {index, shard},
            {{"a.zip", zipOf({{"ant/a.pgm", std::string(picture)}, {"bee/b.pgm", std::string(picture)}}, true)}},
            {{"a.ppm", "P3 # a\n2 1 300 1 2 3 299 5 6"}},
            {{"a.pbm", "P4 9 2 abcd"}}};
    }

private Q_SLOTS:
    void anyCutOrFlippedByteGivesSamplesOrACause() {
        std::mt19937 random(1);
        for (const Members& files : examples()) {
            const Folder folder;
            for (const auto& [name, content] : files) folder.write(name, content);
            const CheckReport sound = checkDataset(*openIndexed(folder.path()));
            QVERIFY(sound.problems.empty() && sound.totals.samples > 0);
            int faults = 0;
            for (int round = 0; round < 150; ++round) {
                std::string changed = files.front().second;
                const std::size_t at = random() % changed.size();
                changed[at] = static_cast<char>(changed[at] ^ (1 + random() % 255));
                folder.write(files.front().first, round % 3 == 0 ? changed.substr(0, at) : changed);
                const auto dataset = openDataset(folder.path());
                const auto problems =
                    dataset ? checkDataset(**dataset, {.threads = 1}).problems : std::vector{dataset.error()};
                for (const Error& problem : problems) QVERIFY(!problem.cause.empty() && !problem.file.empty());
                faults += problems.empty() ? 0 : 1;
            }
            QVERIFY2(faults > 30, files.front().first.c_str());
        }
    }

    void aCutMdsShardKeepsItsWholeSamples() {
        const Folder folder;
        const std::string shard = mdsShard(3);
        const auto dataset = openIndexed(folder.write("a.mds", shard.substr(0, shard.size() - 1)));
        QCOMPARE(textOf(valueOf(dataset->read(1)).fields), "id int64 [] = 1\nrow uint8 [2] = [120, 121]\n");
        VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "2 of its 3 samples");
    }

    void aWrongHashIsAProblemOfTheFile() {
        const Folder folder;
        const auto file = folder.write("part/a.mds", mdsShard(3));
        folder.write("index.json", mdsIndex("part/a.mds", mdsShard(3).size(), "\"sha1\": \"00\""));
        const CheckReport report = checkDataset(*openIndexed(folder.path()));
        QCOMPARE(report.totals.samples, 3U);
        QVERIFY(report.problems.size() == 1 && report.problems[0].file == file && !report.problems[0].sample);
    }

    void anIndexCannotLeadOutOfItsFolder() {
        const Folder folder;
        folder.write("a.mds", mdsShard(3));
        folder.write("data/b.mds", mdsShard(3));
        folder.write("data/index.json", mdsIndex("../a.mds", mdsShard(3).size()));
        const auto dataset = openDataset(folder / "data");
        QVERIFY(!dataset);
        VERIFY_CONTAINS(dataset.error().cause, "without a name in the folder");
    }

    void tasksJudgeEachShardByTheWholeDatasetAndKeepItsNotes() {
        const Folder folder;
        folder.write("tar/0.tar", tarOf({{"a.x", std::string(picture)}, {"b.x", std::string(picture)}}));
        folder.write("tar/1.tar", tarOf({{"c.x", "<html><body>"}}));
        for (const char* name : {"pets/ant/a.pgm", "pets/bee/b.pgm", "pets/bee/c.avif"}) folder.write(name, picture);
        const auto checkTogether = [&](const char* name) {
            return valueOf(runSharedCheck({.dataset = folder / name, .folder = folder / "work"}, {}))
                .report.value_or(CheckReport{});
        };
        QCOMPARE(checkTogether("tar").totals.damagedSamples, 1U);
        VERIFY_CONTAINS(checkTogether("pets").indexNotes.after({}, "").at(0).message, "bee/c.avif");
    }

    void huggingFacesOwnListsNameItsSplits() {
        const Folder folder;
        for (const std::string split : {"train", "unsupervised", "extra"}) {
            folder.write("cache/imdb-" + split + "-00000-of-00001.jsonl", "{\"a\": 1}\n");
            folder.write("saved/" + split + "/a.jsonl", "{\"a\": 1}\n");
        }
        folder.write("cache/dataset_info.json", "{\"splits\": {\"train\": {}, \"unsupervised\": {}, \"extra\": {}}}");
        VERIFY_CONTAINS(openIndexed(folder / "saved")->notes().at(0).message, "extra and unsupervised");
        folder.write("saved/dataset_dict.json", "{\"splits\": [\"train\", \"unsupervised\", \"extra\"]}");
        for (const char* name : {"cache", "saved"}) {
            const auto dataset = openIndexed(folder / name, {.split = "unsupervised"});
            QCOMPARE(dataset->info().splits, (std::vector<std::string>{"train", "extra", "unsupervised"}));
            QVERIFY(dataset->progress().samples == 1 && dataset->notes().empty());
        }
    }
};

LOADERSCOPE_TEST(LayoutsTest)

}  // namespace loaderscope::test

#include "layouts_test.moc"
