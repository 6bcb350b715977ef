#include "tests/datasets/fixtures.h"

using namespace loaderscope;
using namespace loaderscope::test;

class ManifestTest : public QObject {
    Q_OBJECT

    const std::string picture_ = pngOf(gradient(4, 5, 3));

    bool hasPicture(const Dataset& dataset, std::uint64_t index, const std::string& name) const {
        const std::vector<Field> fields = valueOf(dataset.read(index)).fields;
        return std::ranges::count(fields, bytesField(name, bytesOf(picture_))) == 1;
    }

private Q_SLOTS:
    void listedPicturesBecomeAField() {
        const Folder folder;
        const std::string absolute = folder.write("img/a.PNG", picture_);
        const auto dataset =
            openIndexed(folder.write("m.csv", "file,label\nimg/a.PNG,1\nimg\\a.PNG,2\n" + absolute + ",3\n"));
        for (std::uint64_t index = 0; index < 3; ++index) QVERIFY(hasPicture(*dataset, index, "file.bytes"));
    }

    void picturesAreFoundInTheUsualFolders() {
        for (const char* place : {"set/train/a.png", "set/train_images/a.png", "set/images/a.png"}) {
            const Folder folder;
            folder.write(place, picture_);
            QVERIFY2(hasPicture(*openIndexed(folder.write("set/train.csv", "f,l\na.png,1\n")), 0, "f.bytes"), place);
        }
    }

    void onlyAPathWithAFolderIsLookedForAboveTheManifest() {
        const Folder folder;
        folder.write("a.png", picture_);
        folder.write("img/a.png", picture_);
        const auto dataset = openIndexed(folder.write("lists/m.csv", "bare,path\na.png,img/a.png\n"));
        QVERIFY(hasPicture(*dataset, 0, "path.bytes"));
        QVERIFY(!hasPicture(*dataset, 0, "bare.bytes"));
    }

    void aPathBesideNullBytesFillsThem() {
        const Folder folder;
        folder.write("a.png", picture_);
        const auto dataset = openIndexed(folder.write("m.jsonl", R"({"image": {"bytes": null, "path": "a.png"}})"));
        QVERIFY(hasPicture(*dataset, 0, "image.bytes"));
        QVERIFY(valueOf(dataset->read(0)).nulls.empty());
    }

    void aPictureThatCannotBeReadSpoilsItsSample() {
        const Folder folder;
        folder.write("a.png", picture_);
        folder.write("page.png", "<html><body>Sign in");
        const auto dataset = openIndexed(folder.write("m.csv", "f,l\ngone.png,0\na.png,1\npage.png,2\n"));
        VERIFY_FAILS(dataset->read(0), "gone.png in column f cannot be read");
        QVERIFY(hasPicture(*dataset, 1, "f.bytes"));
        VERIFY_FAILS(dataset->read(2), "HTML");
    }

    void namesOfPicturesThatAreNowhereStayText() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("m.csv", "f,l\na.png,0\n"));
        QCOMPARE(textOf(valueOf(dataset->read(0)).fields), std::string("f string [] = \"a.png\"\nl int64 [] = 0\n"));
    }
};

LOADERSCOPE_TEST(ManifestTest)
#include "manifest_test.moc"
