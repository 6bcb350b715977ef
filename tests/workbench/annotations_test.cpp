#include "core/workbench/dataset/annotations.h"
#include "core/workbench/dataset/frames.h"
#include "core/workbench/dataset/sound.h"
#include "tests/support/suite.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace loaderscope::test {
namespace {

constexpr std::uint32_t plainGrey = 0xff808080;

/// A picture of 200 by 100, shrunk to a tenth.
Picture annotatedWith(const std::vector<Field>& fields, const FieldHints& hints = {}) {
    Picture picture{20, 10, std::vector(200, plainGrey)};
    annotate(picture, {100, 200}, {.name = "image"}, fields, hints);
    return picture;
}

}  // namespace

class AnnotationsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachFormatOfABoxGivesTheSameCorners() {
        for (const auto& [numbers, format] :
             {std::pair(std::vector<float>{100, 50, 150, 75}, BoxFormat::Xyxy),
              std::pair(std::vector<float>{100, 50, 50, 25}, BoxFormat::Xywh),
              std::pair(std::vector<float>{0.625, 0.625, 0.25, 0.25}, BoxFormat::Cxcywh)}) {
            const std::vector fields{numberField("boxes", {1, 4}, numbers),
                                     numberField<std::int64_t>("labels", {1}, {1})};
            const PictureMarks marks = annotatedWith(fields, {.classes = {"sea", "boat"}}).marks;
            QVERIFY(marks.format == format && marks.isFormatGuessed);
            QCOMPARE(marks.cornersOf(marks.boxes.at(0), format), (std::array{0.5, 0.5, 0.75, 0.75}));
            QCOMPARE(marks.boxes[0].label, "boat");
        }
    }

    void fourOtherNumbersAreNoBox() {
        QVERIFY(annotatedWith({numberField<float>("rotation", {4}, {0, 0, 30, 30})}).marks.boxes.empty());
        QVERIFY(annotatedWith({numberField<float>("batch[1]", {4}, {0.1F, 0.2F, 0.6F, 0.1F})}).marks.boxes.empty());
    }

    void aMaskTintsOnlyItsClassesAndHiddenPointsStayHidden() {
        std::vector<std::int64_t> classes(std::size_t{100} * 200);
        std::fill_n(classes.begin(), 50 * 200, 3);
        const Picture picture = annotatedWith({numberField("batch[1]", {100, 200}, classes),
                                               numberField<float>("keypoints", {2, 3}, {50, 50, 2, 9, 9, 0})});
        QVERIFY(picture.pixels.front() != plainGrey && picture.pixels.back() == plainGrey);
        QCOMPARE(picture.marks.points, (std::vector{std::array{0.25, 0.5}}));
    }

    void fieldsOfAnyShapeAreSafeToDraw() {
        std::mt19937 random(5);
        for (int round = 0; round < 2000; ++round) {
            Shape shape(random() % 5);
            for (std::int64_t& extent : shape) extent = std::array{0, 1, 2, 3, 4, 5, 9, 18}[random() % 8];
            std::vector<float> values(valueOf(elementCount(shape)));
            for (float& value : values) value = std::array{0.0F, 1.0F, 40.0F, -3.0F, NAN, INFINITY}[random() % 6];
            const Field field =
                numberField(std::array{"boxes", "masks", "keypoints", "batch[1]", "mel"}[random() % 5], shape, values);
            QCOMPARE(annotatedWith({field}).pixels.size(), 200U);
            if (const std::optional<Field> strip = frameStripOf(field, 4))
                QCOMPARE(strip->data.size(), valueOf(byteCount(strip->shape, field.dtype)));
            if (const std::optional<Sound> sound = Sound::of(field, 8000)) QVERIFY(!sound->spectrogram(8).empty());
        }
    }

    void aStripRunsFromTheFirstFrameToTheLast() {
        std::vector<std::uint8_t> clip(std::size_t{7} * 3 * 5 * 6);
        for (std::size_t at = 0; at < clip.size(); ++at) clip[at] = static_cast<std::uint8_t>(at / 90);
        const Field strip = frameStripOf(numberField("clip", {7, 3, 5, 6}, clip), 3).value();
        QCOMPARE(strip.shape, (Shape{5, 18, 3}));
        for (const int frame : {0, 1, 2}) QCOMPARE(std::to_integer<int>(strip.data[frame * 6 * 3]), 3 * frame);
    }

    void aLowToneIsAtTheBottomAndPaddingIsMeasured() {
        std::vector<float> wave(8000);
        for (std::size_t at = 0; at < 6000; ++at)
            wave[at] = std::cos(2 * std::numbers::pi_v<float> * 500 * static_cast<float>(at) / 8000);
        const Sound sound = Sound::of(numberField("audio", {8000}, wave), 8000).value();
        QCOMPARE(sound.summary(), "8,000 Hz, 1.00 s, with 0.25 s of padding");
        const Picture picture = sound.spectrogram(10);
        const auto redAt = [&](int row) { return picture.pixels[row * picture.width] >> 16U & 0xffU; };
        std::vector<int> rows(picture.height);
        std::iota(rows.begin(), rows.end(), 0);
        // 500 Hz is an eighth of the way up to 4,000.
        QCOMPARE(std::ranges::max(rows, {}, redAt), picture.height - 1 - picture.height / 8);
    }

    void aLongVectorOfFeaturesIsNoSound() {
        std::mt19937 random(6);
        std::vector<float> features(2048);
        for (float& value : features) value = std::normal_distribution<float>()(random);
        QVERIFY(!Sound::of(numberField("features", {2048}, features), std::nullopt));
    }
};

LOADERSCOPE_TEST(AnnotationsTest)

}  // namespace loaderscope::test

#include "annotations_test.moc"
