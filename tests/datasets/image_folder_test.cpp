#include "tests/datasets/fixtures.h"

#include <fmt/format.h>

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;

class ImageFolderTest : public QObject {
    Q_OBJECT
private:
    const std::string picture_ = pngOf(gradient(3, 4, 3));

private Q_SLOTS:
    void classesAndPicturesSortByCodePoint() {
        const Folder folder;
        const std::vector<std::pair<std::string, int>> expected{
            {"10/10.png", 0}, {"10/9.JPG", 0},    {"9/a.webp", 1},     {"Z/z.bmp", 2},
            {"Z/a/z.png", 2}, {"Z/a b/a.png", 2}, {"Z/a/b/a.jpeg", 2}, {"é/a.png", 3}};
        for (const auto& [name, label] : expected) folder.write(name, picture_);
        for (const char* stray : {".cache/a.png", "Z/._z.bmp", "Z/Thumbs.db", "cover.png"})
            folder.write(stray, picture_);

        const auto dataset = openIndexed(folder.path());
        QCOMPARE(dataset->info().classes, std::vector<std::string>({"10", "9", "Z", "é"}));
        QCOMPARE(dataset->progress().samples, expected.size());
        for (std::size_t index = 0; index < expected.size(); ++index) {
            const Sample sample = valueOf(dataset->read(index));
            QCOMPARE(sample.origin.file, (folder / expected[index].first).string());
            QCOMPARE(sample.origin.key, expected[index].first);
            QCOMPARE(dataset->findKey(sample.origin.key, {}), index);
            QCOMPARE(textOf(sample.fields),
                     fmt::format("image bytes [] = PNG 3×4×3\nlabel int64 [] = {}\n", expected[index].second));
        }
    }

    void aClassWithNoPicturesKeepsItsLabel() {
        const Folder folder;
        folder.write("ant/notes.txt", "");
        folder.write("bee/0.png", picture_);
        const auto dataset = openIndexed(folder.path());
        VERIFY_CONTAINS(textOf(valueOf(dataset->read(0)).fields), "label int64 [] = 1");
        QCOMPARE(onlyProblemOf(*dataset).file, (folder / "ant").string());
        QCOMPARE(onlyProblemOf(*dataset).kind, ErrorKind::Invalid);
    }

    void filesThatAreNoPicturesAreDamagedSamples() {
        const Folder folder;
        folder.write("a/0.jpg", "");
        folder.write("a/1.jpg", "<html>Not found</html>");
        folder.write("a/2.jpg", "8BPS");
        fs::create_symlink("gone", folder / "a/3.jpg");
        folder.write("a/4.jpg", picture_);
        const auto dataset = openIndexed(folder.path());
        VERIFY_FAILS(dataset->read(0), "0.jpg, sample 0: the file is empty");
        VERIFY_FAILS(dataset->read(1), "HTML");
        VERIFY_FAILS(dataset->read(2), "not a JPEG, PNG, WebP, BMP");
        VERIFY_FAILS(dataset->read(3), "not found");
        VERIFY_OK(dataset->read(4));
        QCOMPARE(asText(valueOf(dataset->readStored(2, 3))), "8BP");
    }

    void aFlatFolderHasNoLabels() {
        const Folder folder;
        for (const char* name : {"b.png", "a.png", "c.JPG", "thumbnails/a.png"}) folder.write(name, picture_);
        folder.write("labels.csv", "name,label\na.png,1\n");
        const auto dataset = openIndexed(folder.path());
        QVERIFY(dataset->info().classes.empty());
        QCOMPARE(dataset->progress().samples, 3U);
        QCOMPARE(textOf(valueOf(dataset->read(1)).fields), "image bytes [] = PNG 3×4×3\n");
        QCOMPARE(valueOf(dataset->locate(1)).file, (folder / "b.png").string());
        QCOMPARE(openIndexed(folder / "*.png")->progress().samples, 2U);
        QCOMPARE(openIndexed(folder / "**/a.png")->progress().samples, 2U);
        QCOMPARE(openIndexed(folder / "c.JPG")->progress().samples, 1U);
    }

    void aLargeFolderIsListedAgainOnceItChanges() {
        const Folder folder;
        const auto nameOf = [](int number) { return fmt::format("a/picture-number-{:04}.png", number); };
        for (int number = 0; number < 600; number += 2) folder.write(nameOf(number), "");
        // A listing is cached only once the folder's last change is safely in the past.
        QTest::qSleep(50);
        for (int opening = 0; opening < 2; ++opening) {
            const auto dataset = openIndexed(folder.path());
            for (int index = 0; index < 300; ++index) QCOMPARE(valueOf(dataset->locate(index)).key, nameOf(2 * index));
        }
        folder.write(nameOf(599), "");
        QTest::qSleep(50);
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(dataset->findKey(nameOf(599), {}), 300U);
        QVERIFY(!dataset->findKey(nameOf(1), {}));
    }

    void linksAreFollowedButNotInCircles() {
        const Folder folder;
        folder.write("elsewhere/0.png", picture_);
        folder.write("data/a/0.png", picture_);
        fs::create_directory_symlink("../elsewhere", folder / "data/b");
        fs::create_directory_symlink(".", folder / "data/a/self");
        fs::create_directory_symlink("..", folder / "data/a/up");
        QCOMPARE(openIndexed(folder / "data")->progress().samples, 2U);
    }
};

LOADERSCOPE_TEST(ImageFolderTest)
#include "image_folder_test.moc"
