#include "core/engine/loader/recompute.h"
#include "core/engine/loader/transforms/resample.h"
#include "tests/engine/loader/fixtures.h"

#include <cmath>
#include <random>
#include <set>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

using Levels = std::vector<std::uint8_t>;

std::shared_ptr<MadeDataset> repeating(const Fields& fields, std::uint64_t size = 1) {
    return std::make_shared<MadeDataset>(size, [fields](std::uint64_t) { return fields; });
}

Field greyPicture(std::int64_t height, std::int64_t width, const Levels& greys) {
    Levels rgb;
    for (const std::uint8_t grey : greys) rgb.insert(rgb.end(), 3, grey);
    return numbers("image", {height, width, 3}, rgb);
}

Field transformed(const Field& field, const LoaderSettings& settings) {
    return valueOf(recomputeSample(*repeating({field}), settings, 0, 0)).back().fields.at(0).field;
}

}  // namespace

/// tests/python compares the pixels with Pillow's and torchvision's.
class TransformsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase_data() { addDeviceRows(); }

    void resamplingKeepsAFlatColourAtAnySize() {
        std::mt19937 random(2);
        const auto anySide = [&] { return 1 + static_cast<std::int64_t>(random() % 40); };
        const auto flat = [](std::int64_t count) {
            Levels pixels;
            while (std::ssize(pixels) < count * 3) pixels.insert(pixels.end(), {0, 77, 255});
            return pixels;
        };
        for (int round = 0; round < 200; ++round) {
            const Resampling down{anySide(), anySide()};
            const Resampling across{anySide(), anySide()};
            Levels result(down.outputs * across.outputs * 3);
            resampleRgb(flat(down.inputs * across.inputs).data(), down, across, result.data());
            QCOMPARE(result, flat(down.outputs * across.outputs));
        }
    }

    void enlargingInterpolatesBetweenPixelCentres() {
        const Field enlarged = transformed(greyPicture(1, 2, {0, 100}), {.resize = 2});
        QCOMPARE(enlarged.shape, (Shape{2, 4, 3}));
        QCOMPARE(enlarged.data, greyPicture(2, 4, {0, 25, 75, 100, 0, 25, 75, 100}).data);
    }

    void anAbsurdResizeIsRefused() {
        const auto sliver = repeating({greyPicture(1, 60'000, Levels(60'000))});
        VERIFY_FAILS(recomputeSample(*sliver, {.resize = 256}, 0, 0), "sample 0: resizing the 1×60000×3 image");
    }

    void aCropCutsOneAxisAndPadsTheOther() {
        QCOMPARE(transformed(greyPicture(1, 5, {1, 2, 3, 4, 5}), {.crop = 2}).data,
                 greyPicture(2, 2, {3, 4, 0, 0}).data);
    }

    void aboutHalfAreFlippedAndEachEpochOthers() {
        const auto dataset = repeating({greyPicture(1, 3, {1, 2, 3})}, 100);
        std::vector<bool> flipped[2];
        for (const std::uint32_t epoch : {0, 1}) {
            for (std::uint64_t index = 0; index < 100; ++index) {
                const auto stages = valueOf(recomputeSample(*dataset, {.flip = true}, epoch, index));
                flipped[epoch].push_back(stages.back().stage == "Flip");
                if (stages.size() > 1) QCOMPARE(stages[1].fields[0].field.data, greyPicture(1, 3, {3, 2, 1}).data);
            }
            QVERIFY(std::abs(std::count(flipped[epoch].begin(), flipped[epoch].end(), true) - 50) < 20);
        }
        QVERIFY(flipped[0] != flipped[1]);
    }

    void aCastTruncatesAndSaturates() {
        const Field floats = numbers<float>("x", {4}, {-1.9F, 300, -300, NAN});
        QCOMPARE(elementsOf<std::int8_t>(transformed(floats, {.cast = DType::Int8}).data),
                 (std::vector<std::int8_t>{-1, 127, -128, 0}));
        const Field large = numbers<std::int64_t>("x", {1000}, std::vector<std::int64_t>(1000, (1LL << 62) + 1));
        QCOMPARE(transformed(large, {.cast = DType::UInt64}).data, large.data);
    }

    void recomputingGivesWhatTheLoaderDelivered() {
        const LoaderSettings settings{
            .seed = 3, .resize = 6, .crop = 4, .flip = true, .normalize = true, .cast = DType::Float16};
        const auto dataset = repeating({encodedPicture("image", 7, 9), numbers<std::int64_t>("label", {}, {5})}, 8);
        Rig rig(MappedDataset(dataset, transformsFor(settings)), {.sampling = {.batchSize = 8}, .workers = 1});
        VERIFY_OK(rig.loader->beginEpoch(2));
        const auto batch = valueOf(rig.loader->next());

        Bytes expected;
        std::set<std::string> stagesSeen;
        for (const std::uint64_t index : batch->samples) {
            const auto stages = valueOf(recomputeSample(*dataset, settings, 2, index));
            for (const StagedSample& stage : stages) stagesSeen.insert(stage.stage);
            const StagedField& image = stages.back().fields.at(0);
            QVERIFY(image.normalized && image.layout == "CHW" && image.field.shape == (Shape{3, 4, 4}));
            QCOMPARE(stages.back().fields.at(1).field.dtype, DType::Int64);
            expected.insert(expected.end(), image.field.data.begin(), image.field.data.end());
        }
        QCOMPARE(download(*batch, "image"), expected);
        QCOMPARE(stagesSeen, (std::set<std::string>{"Read", "Decode", "Resize", "Crop", "Flip", "Normalise", "Cast"}));
    }
};

LOADERSCOPE_TEST(TransformsTest)
#include "transforms_test.moc"
