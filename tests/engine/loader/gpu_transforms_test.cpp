#include "core/engine/loader/training_run.h"
#include "tests/engine/loader/fixtures.h"
#include "tests/support/suite.h"

#include <fmt/format.h>
#include <random>

using namespace loaderscope;
using test::valueOf;

class GpuTransformsTest : public QObject {
    Q_OBJECT

    struct Outcome : test::Recording {
        std::vector<std::pair<std::string, Bytes>> fields;
    };

    static Field noise(const char* name, std::uint64_t seed) {
        std::mt19937_64 random(seed);
        const Shape shape{static_cast<std::int64_t>(1 + random() % 70), static_cast<std::int64_t>(1 + random() % 70),
                          3};
        std::vector<std::uint8_t> values(valueOf(elementCount(shape)));
        for (std::uint8_t& value : values) value = static_cast<std::uint8_t>(random());
        return test::numbers(name, shape, values);
    }

    static Result<test::Fields> noiseSample(std::uint64_t index) {
        return test::Fields{noise("image", index), test::indexSample(index)->front()};
    }

    static std::unique_ptr<Outcome> runOn(const char* place, LoaderSettings settings,
                                          const test::MadeDataset::Maker& maker) {
        settings.batchSize = 4;
        settings.workers = 2;
        settings.normalize = true;
        settings.device = "simulated";
        settings.transformOn = place;
        auto outcome = std::make_unique<Outcome>();
        const auto keep = [&](const LoadedBatch& batch) {
            for (const auto& field : batch.fields) {
                const FieldLayout& layout = field->layout();
                outcome->fields.emplace_back(fmt::format("{} {} {} {} {}", layout.name, nameOf(layout.dtype),
                                                         layout.axes, fmt::underlying(layout.collation),
                                                         formatShape(layout.paddedShape)),
                                             test::download(batch, layout.name));
            }
            return Result<void>();
        };
        const auto dataset = std::make_shared<test::MadeDataset>(12, maker);
        valueOf(valueOf(TrainingRun::start(dataset, settings, *outcome->sink, {.onBatch = keep}))->wait());
        return outcome;
    }

    static std::size_t stagesNamed(const Outcome& outcome, std::string_view name) {
        return std::ranges::count(outcome.all<event::StageEnded>(), name, &event::StageEnded::stage);
    }

private Q_SLOTS:
    void theKernelGivesTheBitsOfTheCpusTransforms() {
        std::mt19937 random(1);
        for (int round = 0; round < 24; ++round) {
            LoaderSettings settings{.epochs = 2, .seed = random(), .crop = 1 + random() % 24, .flip = round % 2 == 1};
            if (round % 4 != 0) settings.resize = 1 + random() % 30;
            settings.collate = static_cast<CollateMode>(random() % 4);
            const auto maker = [round](std::uint64_t index) { return noiseSample(round * 100 + index); };
            const auto onGpu = runOn("gpu", settings, maker);
            QVERIFY(onGpu->fields == runOn("cpu", settings, maker)->fields);
            QCOMPARE(stagesNamed(*onGpu, "GPU kernel"), 6U);
            QCOMPARE(stagesNamed(*onGpu, "Normalise"), 0U);
        }
    }

    void picturesCrossOnceAsBytesFromPinnedMemory() {
        const auto outcome = runOn("gpu", {.resize = 20, .crop = 16}, noiseSample);
        std::map<NodeId, std::string> spaceOf;
        for (const event::SpaceDeclared& space : outcome->all<event::SpaceDeclared>()) {
            for (const event::Allocated& block : outcome->all<event::Allocated>()) {
                if (block.space == space.space) spaceOf[block.block] = space.name;
            }
        }
        std::uint64_t crossedBytes = 0;
        for (const event::Copied& copy : outcome->all<event::Copied>()) {
            if (spaceOf[copy.to] != "Simulated GPU") continue;
            QCOMPARE(spaceOf[copy.from], "Pinned");
            QVERIFY(copy.stream != 0);
            crossedBytes += copy.bytes;
        }
        std::uint64_t decodedBytes = 0;
        for (std::uint64_t index = 0; index < 12; ++index) decodedBytes += noise("", index).data.size() + sizeof index;
        QCOMPARE(crossedBytes, decodedBytes);
        QCOMPARE(outcome->count<event::Allocated>(), outcome->count<event::Freed>());
    }

    void aBatchOfUnlikeSamplesTakesTheCpusPath() {
        const auto maker = [](std::uint64_t index) -> Result<test::Fields> {
            if (index == 1) return test::indexSample(index);
            if (index == 6) return test::Fields{noise("image", index), noise("mask", index)};
            if (index == 9) return fail({.cause = "damaged", .kind = ErrorKind::Damaged});
            return noiseSample(index);
        };
        const auto onGpu = runOn("gpu", {.resize = 9, .crop = 8, .flip = true}, maker);
        QVERIFY(onGpu->fields == runOn("cpu", {.resize = 9, .crop = 8, .flip = true}, maker)->fields);
        QCOMPARE(stagesNamed(*onGpu, "GPU kernel"), 1U);
        QCOMPARE(onGpu->count<event::SampleFailed>(), 2U);
    }

    void settingsThatTheKernelCannotServeAreRefused() {
        VERIFY_FAILS(validate(LoaderSettings{.normalize = true, .transformOn = "gpu"}), "crop");
        VERIFY_FAILS(validate(LoaderSettings{.crop = 8, .normalize = true, .device = "cpu", .transformOn = "gpu"}),
                     "GPU");
    }
};

LOADERSCOPE_TEST(GpuTransformsTest)
#include "gpu_transforms_test.moc"
