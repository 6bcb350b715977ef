#include "tests/engine/loader/fixtures.h"

#include <numeric>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

using Ints = std::vector<std::int32_t>;

/// One batch of all the samples.
struct Collated : Rig {
    explicit Collated(const std::vector<Fields>& samples, Collating how = {})
        : Rig(std::make_shared<MadeDataset>(samples.size(), [samples](std::uint64_t index) { return samples[index]; }),
              {.sampling = {.batchSize = samples.size()}, .collating = how, .pinMemory = true}) {
        valueOf(loader->beginEpoch(0));
        batch = loader->next();
    }

    Ints ints(std::string_view field) const { return elementsOf<std::int32_t>(download(*batch.value(), field)); }
    event::TensorDescribed newest(std::string_view field) const {
        auto described = all<event::TensorDescribed>();
        std::erase_if(described, [&](const auto& tensor) { return tensor.field != field; });
        return described.at(described.size() - 1);
    }

    BatchOutcome batch;
};

Fields justX(Shape shape, const Ints& values) {
    return {numbers("x", std::move(shape), values)};
}

}  // namespace

class CollateTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase_data() { addDeviceRows(); }

    void stackAddsALeadingAxis() {
        const Collated stacked({justX({2}, {1, 2}), justX({2}, {3, 4}), justX({2}, {5, 6})});
        QCOMPARE(stacked.ints("x"), (Ints{1, 2, 3, 4, 5, 6}));
        const event::TensorDescribed tensor = stacked.newest("x");
        QCOMPARE(tensor.collation, Collation::Stack);
        QCOMPARE(tensor.shape, (Shape{3, 2}));
        QCOMPARE(tensor.strides, (Shape{2, 1}));
        QCOMPARE(tensor.samples.at(2).offsetBytes, 16U);
        QFETCH_GLOBAL(const bool, onGpu);
        const Residence& residence = stacked.batch.value()->field("x")->values().residence();
        QVERIFY(onGpu ? residence.device == DeviceSide::Gpu : residence.pinned);
    }

    void stackNamesTwoSamplesThatDiffer() {
        const auto stack = [](const Fields& odd) {
            return failureOf(Collated({justX({1}, {1}), justX({1}, {2}), odd}, {CollateMode::Stack}).batch);
        };
        VERIFY_CONTAINS(stack(justX({2}, {3, 4})), "int32 [1] in sample 0 and int32 [2] in sample 2");
        VERIFY_CONTAINS(stack({numbers<float>("x", {1}, {3})}), "int32 [1] in sample 0 and float32 [1] in sample 2");
        VERIFY_CONTAINS(stack({}), "in sample 0 and absent from sample 2");
    }

    void paddingPutsEachElementAtItsOwnCoordinates() {
        std::mt19937 random(3);
        for (int round = 0; round < 30; ++round) {
            std::vector<Fields> samples;
            Shape padded(3, 0);
            for (int slot = 0; slot < 3; ++slot) {
                Shape shape(3);
                for (std::size_t axis = 0; axis < 3; ++axis) {
                    shape[axis] = static_cast<std::int64_t>(random() % 4);
                    padded[axis] = std::max(padded[axis], shape[axis]);
                }
                Ints values(*elementCount(shape));
                std::iota(values.begin(), values.end(), 1);
                samples.push_back(justX(shape, values));
            }
            Ints expected;
            for (const Fields& sample : samples) {
                const Shape& shape = sample[0].shape;
                for (std::int64_t at = 0, next = 1; at < padded[0] * padded[1] * padded[2]; ++at) {
                    const bool inside = at / padded[2] / padded[1] < shape[0] &&
                                        at / padded[2] % padded[1] < shape[1] && at % padded[2] < shape[2];
                    expected.push_back(inside ? static_cast<std::int32_t>(next++) : 0);
                }
            }
            QCOMPARE(Collated(samples, {.contiguity = static_cast<ContiguityMode>(round % 3)}).ints("x"), expected);
        }
    }

    void aPaddedFieldKeepsEachSamplesExtent() {
        const auto tensor = Collated({justX({1}, {1}), justX({3}, {2, 3, 4})}).newest("x");
        QCOMPARE(tensor.collation, Collation::Pad);
        QCOMPARE(tensor.samples.at(0).extent, Shape{1});
        QCOMPARE(tensor.samples.at(0).dataBytes, 4U);
        QCOMPARE(tensor.samples.at(0).slotBytes, 12U);
    }

    void aNoncontiguousFieldHasABlockForEachSample() {
        const Collated listed({justX({1}, {1}), justX({2}, {2, 3})},
                              {CollateMode::List, ContiguityMode::Noncontiguous});
        QCOMPARE(listed.ints("x"), (Ints{1, 2, 3}));
        const event::TensorDescribed tensor = listed.newest("x");
        QVERIFY(!tensor.contiguous && tensor.block == NodeId::None && tensor.strides.empty());
        QCOMPARE(tensor.shape, Shape{2});
        QVERIFY(tensor.samples.at(0).block != tensor.samples.at(1).block);
    }

    void textIsListedAndStaysOnTheHost() {
        const Collated text({{byteString("text", "one")}, {byteString("text", "three")}}, {CollateMode::Stack});
        QCOMPARE(asText(download(*text.batch.value(), "text")), "onethree");
        QCOMPARE(text.newest("text").collation, Collation::List);
        QCOMPARE(text.batch.value()->field("text")->values().residence().device, DeviceSide::Host);
    }

    void unlikeSamplesLoseNothing() {
        const Collated mixed({{byteString("x", "junk")}, justX({}, {1}), {}, justX({1, 2}, {2, 3})});
        QCOMPARE(mixed.ints("x"), (Ints{1, 2, 3}));
        QCOMPARE(mixed.batch.value()->field("x")->layout().extents,
                 (std::vector<Shape>{{0, 0}, {1, 1}, {0, 0}, {1, 2}}));
        QCOMPARE(asText(download(*mixed.batch.value(), "x (bytes)")), "junk");
    }

    void absurdPaddingIsRefusedBeforeAllocating() {
        const Ints line(100'000);
        const Collated crossed({justX({100'000, 1}, line), justX({1, 100'000}, line)});
        VERIFY_FAILS(crossed.batch, "to [2, 100000, 100000]");
        QCOMPARE(crossed.count<event::Allocated>(), 0U);
    }
};

LOADERSCOPE_TEST(CollateTest)
#include "collate_test.moc"
