#include "tests/engine/data/batch_fixture.h"

#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

class TensorTest : public WithBatches {
    Q_OBJECT

    Tensor unallocated(const Shape& shape, DType dtype = DType::Int32) const {
        return valueOf(Tensor::create(onDevice(), dtype, shape));
    }

private Q_SLOTS:
    void theFirstMutableAccessAllocatesOnce() {
        Tensor tensor = unallocated({2, 3});
        QVERIFY(tensor.reshape({100}) && tally().allocations == 0);
        VERIFY_FAILS(tensor.view(), "not allocated");
        VERIFY_FAILS(tensor.copyTo(onHost()), "not allocated");
        const std::byte* const address = valueOf(tensor.mutableView()).data();
        QVERIFY(valueOf(tensor.mutableView()).data() == address && valueOf(tensor.view()).data() == address);
        QCOMPARE(tally().allocations, 1U);
    }

    void reshapeKeepsTheBufferOnlyForTheSameCount() {
        Tensor tensor = tensorOf({2, 3}, 0, onDevice(), "HW");
        const BufferSlice storage = tensor.storage();
        QVERIFY(tensor.reshape({3, 2}) && tensor.layout() == "HW" && tensor.reshape({6}) && tensor.layout().empty());
        QVERIFY(tensor.storage() == storage && valuesOf(tensor) == counting(0, 6));
        QVERIFY(tensor.reshape({5}) && !tensor.isAllocated() && storage.buffer.use_count() == 1);
    }

    void countsAreWideAndChecked() {
        Tensor tensor = unallocated({1 << 30, 1 << 28});
        QCOMPARE(tensor.elementCount(), std::uint64_t{1} << 58);
        VERIFY_FAILS(tensor.mutableView(), "out of memory");
        VERIFY_FAILS(tensor.reshape({1LL << 31, 1LL << 31}), "overflows");
        VERIFY_FAILS(tensor.reshape({-1}), "negative");
        QVERIFY(tensor.shape() == Shape({1 << 30, 1 << 28}) && !tensor.isAllocated());
        VERIFY_FAILS(Tensor::create(onDevice(), DType::None, {1}), "type is none");
        VERIFY_FAILS(Tensor::create(onDevice(), DType::Int8, {1}, "HW"), "the rank is 1");
        QCOMPARE(valuesOf(tensorOf({}, 5, onDevice())), Values{5});
        QCOMPARE(valuesOf(tensorOf({3, 0}, 5, onDevice())), Values{});
    }

    void sharingNeedsAnAllocatedSourceOfEqualTypeAndCount() {
        Tensor tensor = unallocated({2, 3});
        VERIFY_FAILS(tensor.shareData(unallocated({6})), "not allocated");
        VERIFY_FAILS(tensor.shareData(tensorOf({5}, 0, onDevice())), "expected 6, found 5");
        VERIFY_FAILS(unallocated({6}, DType::Float32).shareData(tensorOf({6}, 0, onDevice())),
                     "expected float32, found int32");
        QVERIFY(tensor.shareData(tensor) && !tensor.isAllocated() && !tensor.isReadOnly());
    }

    void aShareIsReadOnlyAndSurvivesItsSource() {
        Tensor tensor = unallocated({2, 3});
        {
            Tensor source = tensorOf({6}, 20, onDevice(newStream()));
            QVERIFY(tensor.shareData(source) && tensor.storage() == source.storage());
            Tensor moved = std::move(source);
            QVERIFY(moved.reshape({7}) && moved.mutableView());
            QVERIFY(source.shape() == Shape{0} && !source.isAllocated());  // NOLINT(bugprone-use-after-move)
        }
        QVERIFY(tensor.shape() == Shape({2, 3}) && valuesOf(tensor) == counting(20, 6));
        VERIFY_FAILS(tensor.mutableView(), "read-only");
        QVERIFY(tensor.reshape({4}) && tally().liveBlocks.empty() && tensor.mutableView());
    }

    void aRoundTripIsBitExact() {
        static_assert(!std::is_copy_constructible_v<Tensor> && !std::is_copy_assignable_v<Tensor>);
        // Random bits include NaNs of every kind.
        Tensor original = valueOf(Tensor::create(pinned(), DType::Float32, {100, 100}));
        const auto bytes = valueOf(original.mutableView()).bytes();
        std::mt19937 random(5);
        for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());

        const auto stream = newStream();
        const Tensor there = valueOf(original.copyTo(onDevice(stream)));
        QVERIFY(there.residence().order == stream && there.storage().block() != original.storage().block());
        QCOMPARE(&there.storage().buffer->allocator(), valueOf(onDevice().allocator()));
        const Tensor back = valueOf(there.copyTo({.memory = memory(), .pinned = true, .order = newStream()}));
        VERIFY_OK(back.synchronize());
        QCOMPARE(std::memcmp(back.storage().data(), bytes.data(), bytes.size()), 0);
    }
};

LOADERSCOPE_TEST(TensorTest)
#include "tensor_test.moc"
