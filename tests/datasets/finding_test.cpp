#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class FindingTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void splitsAreFoldersOrPartsOfNames() {
        const std::vector<Names> layouts{
            {"train/part-0", "val/part-0", "test/part-0"},
            {"Train2017/a", "Val2017/a", "test2017/a"},
            {"mnist-train.tfrecord-0-of-1", "mnist-dev.tfrecord-0-of-1", "mnist-test.tfrecord-0-of-1"},
            {"data/train_sft-0-of-1", "data/validation-0-of-1", "data/test-0-of-1"}};
        for (const Names& names : layouts) {
            const Folder folder;
            for (int split = 0; split < 3; ++split) folder.write(names[split], tfRecords(split, 1));
            const auto usual = openIndexed(folder.path());
            QCOMPARE(idsOf(*usual), std::vector{0});
            QCOMPARE(usual->info().path, folder.path());
            QCOMPARE(usual->info().splits.size(), 3U);
            QCOMPARE(usual->info().split, usual->info().splits[0]);
            for (int split = 0; split < 3; ++split)
                QCOMPARE(idsOf(*openIndexed(folder.path(), {.split = usual->info().splits[split]})),
                         std::vector{split});
            QCOMPARE(idsOf(*openIndexed(folder.path(), {.split = "validation"})), std::vector{1});
            VERIFY_FAILS(openDataset(folder.path(), {.split = "holdout"}), "choose one of " + usual->info().splits[0]);
        }
    }

    void aSplitThatIsAskedForMustBeThere() {
        const Folder folder;
        const fs::path file = folder.write("train-0", tfRecords(0, 1));
        for (const fs::path& path : {file, folder.path()}) {
            VERIFY_OK(openDataset(path, {.split = "train"}));
            VERIFY_FAILS(openDataset(path, {.split = "test"}), "no split named \"test\"");
        }
    }

    void aTrainIsAlsoAClass() {
        const Folder folder;
        const std::string picture = pngOf(gradient(2, 2, 1));
        for (const char* name : {"a/bus/0.png", "a/train/0.png", "b/set/train/bus/0.png", "b/set/val/bus/0.png"})
            folder.write(name, picture);
        QCOMPARE(openIndexed(folder / "a")->info().classes, Names({"bus", "train"}));
        QCOMPARE(openIndexed(folder / "b")->info().splits, Names({"train", "val"}));
        QCOMPARE(openIndexed(folder / "b")->info().classes, Names({"bus"}));
    }

    void aTableOutranksOneFolderOfPicturesButNotClasses() {
        const Folder folder;
        const std::string picture = pngOf(gradient(2, 2, 1));
        for (const char* name : {"images/0.png", "images/1.png"}) folder.write(name, picture);
        folder.write("list.csv", "file,label\nimages/0.png,1\n");
        QCOMPARE(openIndexed(folder.path())->info().format, "csv");
        folder.write("more/0.png", picture);
        QCOMPARE(openIndexed(folder.path())->info().format, "imagefolder");
    }

    void aHuggingFaceCacheOpensThroughItsLinks() {
        const Folder folder;
        folder.write("blobs/9f", tfRecords(0, 2));
        folder.write("refs/main", "new");
        folder.write("snapshots/old/data/train-0-of-1", tfRecords(5, 1));
        folder.write("snapshots/new/assets/banner.png", pngOf(gradient(2, 2, 1)));
        folder.write("snapshots/new/statistics.csv", "a,b\n1,2\n");
        fs::create_directory(folder / "snapshots/new/data");
        fs::create_symlink("../../../blobs/9f", folder / "snapshots/new/data/train-0-of-2");
        fs::create_symlink("../../../blobs/e1", folder / "snapshots/new/data/train-1-of-2");
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(idsOf(*dataset), numbersBelow(2));
        VERIFY_CONTAINS(onlyProblemOf(*dataset).message(),
                        "train-1-of-2: it is a link to ../../../blobs/e1, which is not found");
    }

    void downloadsBesideTheirDataAreNotReadAgain() {
        const Folder folder;
        for (const std::string split : {"train", "t10k"}) {
            for (const auto& [name, content] : {std::pair{"-images-idx3-ubyte", idxFile({1, 1, 1}, "a")},
                                                {"-labels-idx1-ubyte", idxFile({1}, "b")}}) {
                folder.write("MNIST/raw/" + split + name, content);
                folder.write("MNIST/raw/" + split + name + ".gz", gzipped(content));
            }
        }
        const auto mnist = openIndexed(folder / "MNIST");
        QCOMPARE(mnist->info().splits, Names({"train", "test"}));
        QCOMPARE(mnist->progress().samples, 1U);

        folder.write("data/cifar-10-python.tar.gz", gzipped(tarSamples(0, 1)));
        folder.write("data/cifar-10-batches-py/data_batch_1", cifarPickle(1));
        QCOMPARE(openIndexed(folder / "data")->info().format, "cifar");
    }

    void wildcardsMatchShardsButNotWhatLiesBesideThem() {
        const Folder folder;
        folder.write("a/x-2", tfRecords(0, 1));
        folder.write("a/x-10", tfRecords(1, 1));
        folder.write("a/x-2.idx", "0 60\n");
        folder.write("a/.x-3", tfRecords(9, 1));
        folder.write("b/deep/x-1", tfRecords(2, 1));
        fs::create_directory_symlink("..", folder / "b/up");
        for (const char* pattern : {"a/x-*", "a/*", "[a]/x-{?,??}", "a*"})
            QCOMPARE(idsOf(*openIndexed(folder / pattern)), numbersBelow(2));
        for (const char* pattern : {"**", "**/x-*", "{a,b}/**/**/x*"})
            QCOMPARE(idsOf(*openIndexed(folder / pattern)), numbersBelow(3));
        VERIFY_FAILS(openDataset(folder / "a/y*"), "matches no file");
    }

    void aWildcardMissesOnlyTheShardsThatItWouldMatch() {
        const Folder folder;
        for (const char* name : {"x-0-of-4", "x-1-of-4", "x-3-of-4"}) folder.write(name, tfRecords(0, 1));
        QCOMPARE(onlyProblemOf(*openIndexed(folder / "x-*")).file, (folder / "x-2-of-4").string());
        const auto some = openIndexed(folder / "x-[01]-*");
        QVERIFY(some->problems().empty());
        QCOMPARE(some->shards().size(), 2U);
        QCOMPARE(some->shards()[1].firstSample, 1U);
    }
};

LOADERSCOPE_TEST(FindingTest)
#include "finding_test.moc"
