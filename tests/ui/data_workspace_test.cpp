#include "core/base/file.h"
#include "core/datasets/writers/npz_writer.h"
#include "core/datasets/writers/tfrecord_writer.h"
#include "tests/ui/driven_window.h"

#include <QClipboard>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <numeric>

namespace loaderscope::test {

class DataWorkspaceTest : public QObject {
    Q_OBJECT

    static std::string textOf(const DrivenWindow& user, const QString& name) {
        return user.widget(name).accessibleDescription().toStdString();
    }
    static std::string viewerStatus(const DrivenWindow& user) { return textOf(user, "Sample viewer status"); }
    static std::string contentOf(const std::filesystem::path& path) {
        return std::string(asText(valueOf(readWholeFile(path, GiB))));
    }

    static void openInData(DrivenWindow& user, const std::filesystem::path& path) {
        LoaderSettings settings = DrivenWindow::quickSettings();
        settings.batchSize = 2;
        user.open(path, settings);
        user.press(Qt::Key_1, Qt::ControlModifier);
    }

    static void type(DrivenWindow& user, Qt::Key withControl, const QString& text) {
        user.press(withControl, Qt::ControlModifier);
        user.enter(text);
    }

    static std::string copied(DrivenWindow& user) {
        user.press(Qt::Key_C, Qt::ControlModifier);
        return QApplication::clipboard()->text().toStdString();
    }

    static void check(DrivenWindow& user) {
        user.click("Check the dataset");
        user.waitUntil([&] { return user.run().dataset.check.report != nullptr; });
    }

    /// Of one colour throughout, so that each pixel's value is known.
    static Bytes greyJpeg(int width, int level) {
        return valueOf(
            encodeJpeg({16, width, 3, Bytes(std::size_t{16} * width * 3, static_cast<std::byte>(level))}, 100));
    }

    /// Sample 5 fails its checksum, and the picture of sample 9 is cut.
    static std::filesystem::path writePictures(const Folder& folder) {
        Bytes file;
        for (int index = 0; index < 60; ++index) {
            Bytes jpeg = greyJpeg(20 + index % 10, 100 + index);
            if (index == 9) jpeg.resize(jpeg.size() - 6);
            appendTfRecord(file,
                           valueOf(encodeExample({bytesField("image", jpeg),
                                                  numberField("label", {1}, std::vector<std::int64_t>{index % 3})})));
            if (index == 5) file.back() ^= std::byte{1};
        }
        return folder.write("set/pictures.tfrecord", asText(file));
    }

    template <class T>
    static std::filesystem::path writeArray(const Folder& folder, const Shape& shape, const std::vector<T>& values) {
        return folder.write("array.npy",
                            npyHeader(dtypeOf<T>, shape) + std::string(asText(std::as_bytes(std::span(values)))));
    }

private Q_SLOTS:
    void keysAndClicksMoveTheOneSelection() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, writePictures(folder));
        QCOMPARE(textOf(user, "Count of samples"), "60 samples");
        QCOMPARE(textOf(user, "Sample on show"), "SAMPLE 0");
        user.click("Samples", "Sample 1\n");
        user.press(Qt::Key_Right);
        QCOMPARE(user.run().selection.sample, 2);
        QCOMPARE(user.batch(), 0);
        const double left = user.spot("Samples", "Sample 2\n").area.left();
        user.press(Qt::Key_Down);
        QCOMPARE(user.spot("Samples", QString("Sample %1").arg(*user.run().selection.sample)).area.left(), left);
        user.press(Qt::Key_End);
        QCOMPARE(textOf(user, "Sample on show"), "SAMPLE 59");
        VERIFY_CONTAINS(user.describe("Samples"), "Sample 59\nimage: JPEG 16×29×3");
        user.press(Qt::Key_T);
        user.press(Qt::Key_Up);
        QCOMPARE(user.run().selection.sample, 58);

        user.click("Batches");
        user.click("Samples in the batch", "Slot 1:");
        user.click("Data");
        QCOMPARE(textOf(user, "Sample on show"), "SAMPLE 1");
        VERIFY_CONTAINS(user.describe("Samples"), "Sample 1\n");
    }

    void tenMillionSamplesScrollToTheLast() {
        const Folder folder;
        DrivenWindow user;
        std::vector<std::uint8_t> values(10'000'000);
        values.back() = 77;
        openInData(user, writeArray(folder, {10'000'000}, values));
        user.click("Pause the scan");
        VERIFY_CONTAINS(textOf(user, "Dataset overview status"), "Paused after");
        user.click("Samples", "Sample 3\n");
        user.press(Qt::Key_End);
        VERIFY_CONTAINS(user.describe("Samples"), "Sample 9,999,999\ndata: 77");
        QVERIFY(std::ranges::count(user.describe("Samples"), '\n') < 100);
        type(user, Qt::Key_L, "5,000,000");
        user.click("Samples", "Sample 5,000,001\n");
        QCOMPARE(user.run().selection.sample, 5'000'001);

        QTest::mouseClick(&user.widget("Check the dataset"), Qt::LeftButton);
        user.waitUntil([&] { return user.run().dataset.check.running; });
        user.click("Cancel the check");
        user.waitUntil([&] { return !user.run().dataset.check.running; });
        VERIFY_CONTAINS(textOf(user, "Dataset overview status"), "Cancelled after");
    }

    void aFilterNarrowsTheListOrShowsItsMistakeInPlace() {
        const Folder folder;
        DrivenWindow user;
        user.open(writePictures(folder));
        type(user, Qt::Key_F, "label == 1 and image.width > 27");
        QCOMPARE(textOf(user, "Count of samples"), "4 of 60 samples");
        QCOMPARE(textOf(user, "Sample on show"), "SAMPLE 19");
        user.press(Qt::Key_Down);
        user.press(Qt::Key_N);
        QCOMPARE(user.run().selection.sample, 28);

        type(user, Qt::Key_F, "label == 1 and imag.width > 27");
        VERIFY_CONTAINS(textOf(user, "Mistake"), "There is no field imag");
        QCOMPARE(static_cast<QLineEdit&>(user.widget("Filter")).selectedText(), "imag.width");
        user.enter("label == 7");
        QCOMPARE(textOf(user, "Count of samples"), "0 of 60 samples");
        user.press(Qt::Key_F, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(textOf(user, "Count of samples"), "60 samples");
    }

    void aClickOnAHistogramFiltersAndShiftNarrows() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, writePictures(folder));
        const QString histograms = "Histograms of the samples";
        user.click(histograms, "label 2: 19 samples");
        QCOMPARE(textOf(user, "Count of samples"), "19 of 60 samples");
        QTest::mouseClick(&user.widget(histograms), Qt::LeftButton, Qt::ShiftModifier,
                          user.spot(histograms, "image.width 22 px: 2 of 6").area.center().toPoint());
        user.settle();
        QCOMPARE(static_cast<QLineEdit&>(user.widget("Filter")).text(), "label == 2 and image.width == 22");
        user.click(histograms, "label 0");
        user.click(histograms, "label 0");
        QCOMPARE(textOf(user, "Count of samples"), "60 samples");
        user.click("Fields");
        user.click("Fields of the samples", "label: int64 [1]");
        QCOMPARE(copied(user), "0");
    }

    void aProblemLeadsToItsSampleAndBytes() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, writePictures(folder));
        VERIFY_CONTAINS(user.describe("Samples"), "Sample 5 is damaged: the record fails its checksum");
        QCOMPARE(textOf(user, "Problems"), "1 problem");
        user.click("Image");
        check(user);
        QCOMPARE(textOf(user, "Problems"), "2 problems");
        user.click("Problems of the dataset", "sample 9");
        QCOMPARE(user.run().selection.sample, 9);
        VERIFY_CONTAINS(textOf(user, "Damage"), "JPEG");
        QTest::mouseClick(&user.widget("Bytes of the sample"), Qt::LeftButton, {}, {75, 30});
        const SampleOrigin origin = valueOf(user.run().dataset.contents->dataset().locate(9));
        VERIFY_CONTAINS(viewerStatus(user), "Byte " + formatCount(*origin.offsetBytes) + " = ");
        VERIFY_CONTAINS(viewerStatus(user), "in length (8 B)");
        for (int step = 0; step < 7; ++step) user.press(Qt::Key_Right, Qt::ShiftModifier);
        QCOMPARE(QByteArray::fromHex(copied(user).c_str()).toStdString(),
                 contentOf(origin.file).substr(*origin.offsetBytes, 8));
    }

    void aProblemOfAFileShowsTheBytesAroundIt() {
        const Folder folder;
        DrivenWindow user;
        const std::string whole = contentOf(writeTokenDataset(folder, 20));
        openInData(user, folder.write("cut.tfrecord", whole + "stray"));
        user.press(Qt::Key_P, Qt::ShiftModifier);
        user.click("Problems of the dataset", "cut.tfrecord");
        QCOMPARE(textOf(user, "Sample on show"), "AROUND THE PROBLEM");
        QVERIFY(QByteArray::fromHex(copied(user).c_str()).endsWith("stray"));
    }

    void aNoteListsItsSamples() {
        const Folder folder;
        DrivenWindow user;
        std::vector<float> values(120);
        std::iota(values.begin(), values.end(), 0.0F);
        values[31] = values[100] = std::numeric_limits<float>::quiet_NaN();
        openInData(user, writeArray(folder, {40, 3}, values));
        check(user);
        user.click("Problems of the dataset", "NaN");
        QCOMPARE(textOf(user, "Count of samples"), "2 of 40 samples");
        QCOMPARE(copied(user), "30, nan, 32");
    }

    void aPictureZoomsToItsPixelValues() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, writePictures(folder));
        user.click("Samples", "Sample 2\n");
        user.press(Qt::Key_Return);
        QWidget& picture = user.widget("Image of the field");
        QVERIFY(picture.height() > user.window().height() / 2);
        QTest::mouseClick(&picture, Qt::LeftButton, {}, picture.rect().center() + QPoint(5, 5));
        user.press(Qt::Key_Right);
        QCOMPARE(viewerStatus(user), "Row 8, column 12 = 102, 102, 102");
        QCOMPARE(picture.grab().toImage().pixel(picture.rect().center() - QPoint(40, 40)), qRgb(102, 102, 102));
        user.press(Qt::Key_1);
        user.press(Qt::Key_Plus);
        QCOMPARE(textOf(user, "Zoom"), "200%");
        user.click("Channel");
        user.choose("Green");
        QCOMPARE(copied(user), "102");
        user.press(Qt::Key_Escape);
        QVERIFY(user.widget("Samples").hasFocus());
    }

    void anArrayCanBeSlicedAndStepped() {
        const Folder folder;
        DrivenWindow user;
        std::vector<float> values(std::size_t{2} * 5 * 6 * 7);
        std::iota(values.begin(), values.end(), 0.5F);
        openInData(user, writeArray(folder, {2, 5, 6, 7}, values));
        QVERIFY(user.widget("Image of the field").isVisible());
        QCOMPARE(viewerStatus(user), "float32 [5, 6, 7], 0.5 to 209.5, mean 105");
        user.click("Numbers");
        user.press(Qt::Key_Slash);
        user.enter("3:, 1, :2");
        QCOMPARE(copied(user), "133.5\t134.5\n175.5\t176.5");
        user.press(Qt::Key_BracketRight);
        user.press(Qt::Key_N);
        user.press(Qt::Key_End);
        QCOMPARE(viewerStatus(user), "[4, 2, 1] = 393.5");
        user.press(Qt::Key_Slash);
        user.enter("9");
        QVERIFY(user.widget("Slice").property("invalid").toBool());
    }

    void textJsonAndTokensEachHaveTheirView() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, folder.write("chat.jsonl", "{\"ids\":[7,8,0,0,0],\"text\":\"<b>Plain</b> text, and a good "
                                                    "deal more of it than there are ids\"}\n"));
        const auto shownText = [&] {
            return static_cast<QPlainTextEdit&>(user.widget("Text of the field")).toPlainText();
        };
        QVERIFY(shownText().startsWith("<b>Plain</b> text"));
        user.click("JSON");
        QVERIFY(shownText().startsWith("{\n  \"ids\": [7, 8, 0, 0, 0],\n"));
        for (int turn = 0; turn < 2; ++turn) user.press(Qt::Key_T, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(user.widget("Text of the field").font().families(), ui::fontOf(ui::Face::Mono).families());
        user.press(Qt::Key_Period);
        QCOMPARE(viewerStatus(user), "5 tokens, ids 0 to 8; the last 3 are all 0");
    }

    void splitsAndKeysCanBeChosen() {
        const Folder folder;
        DrivenWindow user;
        for (const char* name : {"train/cat/a.jpg", "train/dog/b.jpg", "train/dog/c.jpg", "test/cat/d.jpg"})
            folder.write(name, asText(greyJpeg(16, 9)));
        openInData(user, folder.path());
        type(user, Qt::Key_L, "dog/c.jpg");
        QCOMPARE(user.run().selection.sample, 2);
        type(user, Qt::Key_L, "dog/x.jpg");
        VERIFY_CONTAINS(textOf(user, "Mistake"), "keys look like \"cat/a.jpg\"");
        user.enter("3");
        VERIFY_CONTAINS(textOf(user, "Mistake"), "the last is 2");
        type(user, Qt::Key_F, "label == 'dog'");
        QCOMPARE(textOf(user, "Count of samples"), "2 of 3 samples");
        user.click("Split");
        user.choose("test");
        QCOMPARE(textOf(user, "Count of samples"), "1 sample");
        QCOMPARE(static_cast<QLineEdit&>(user.widget("Filter")).text(), "");
    }

    void aGuessIsShownAndCanBeChanged() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, folder.write("words.csv", "river,Fluss\nstone,Stein\nbird,Vogel\n"));
        VERIFY_CONTAINS(textOf(user, "Note on opening"), "\"river,Fluss\", is taken for the header");
        QCOMPARE(textOf(user, "Count of samples"), "2 samples");
        user.click("Read the first row as a sample");
        QCOMPARE(textOf(user, "Count of samples"), "3 samples");
    }

    void aFileThatIsRefusedOrMisreadCanBeReadDifferently() {
        const Folder folder;
        DrivenWindow user;
        const auto openAgain = [&](const QString& field, const QString& text) {
            QWidget* dialog = QApplication::activeModalWidget();
            QVERIFY(dialog);
            QTest::keyClicks(&user.widget(field), text);
            QTest::keyClick(dialog, Qt::Key_Return);
            user.settle();
        };
        user.window().showWorkspace(Workspace::Data);
        user.open(folder.write("wide.csv", std::string("a\0,\0b\0\n\0x\0,\0y\0\n\0", 16)));
        VERIFY_CONTAINS(user.message(), "UTF-16");
        user.click("Read differently…");
        openAgain("Text encoding", "utf-16le");
        QCOMPARE(textOf(user, "Count of samples"), "1 sample");
        user.press(Qt::Key_D, Qt::ControlModifier | Qt::ShiftModifier);
        openAgain("First row of a CSV", "Is");
        QCOMPARE(textOf(user, "Count of samples"), "2 samples");
    }

    void aSoundFileShowsAsSoundAndAnUnusedFileIsNamed() {
        const Folder folder;
        DrivenWindow user;
        const std::string header(
            "RIFF\x24\x10\0\0WAVEfmt \x10\0\0\0\1\0\1\0\0\x10\0\0\0\x10\0\0\1\0\x08\0data\0\x10\0\0", 44);
        folder.write("set/yes/a.wav", header + std::string(4096, 'x'));
        folder.write("set/yes/b.m4a", "other");
        openInData(user, folder / "set");
        VERIFY_CONTAINS(textOf(user, "Note on opening"), "yes/b.m4a");
        QVERIFY(user.widget("Sound of the field").isVisible());
    }

    void savingNeverTouchesTheDataset() {
        const Folder folder;
        DrivenWindow user;
        openInData(user, writePictures(folder).parent_path());
        user.click("Samples", "Sample 2\n");
        user.answerFileDialog(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier, folder / "picture");
        QCOMPARE(contentOf(folder / "picture.jpg"), std::string(asText(greyJpeg(22, 102))));
        user.answerFileDialog(Qt::Key_S, Qt::ControlModifier | Qt::AltModifier, folder / "set/sample.npz");
        VERIFY_CONTAINS(user.message(), "inside the dataset's folder");
        QVERIFY(!std::filesystem::exists(folder / "set/sample.npz"));
    }

    void aTraceWithoutContentsSaysSo() {
        DrivenWindow user;
        user.window().workbench().openExample("leaked-handle", false);
        user.settle();
        user.click("Data");
        VERIFY_CONTAINS(textOf(user, "Data workspace"), "A recorded program reads its own dataset");
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.widget("Filter"));
    }
};

LOADERSCOPE_TEST(DataWorkspaceTest)

}  // namespace loaderscope::test

#include "data_workspace_test.moc"
