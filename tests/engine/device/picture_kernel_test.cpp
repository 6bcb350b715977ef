#include "core/engine/device/picture_kernel.h"
#include "tests/engine/device/each_device.h"

#include <random>

using namespace loaderscope;
using test::valueOf;

class PictureKernelTest : public test::OnEachDevice {
    Q_OBJECT

private Q_SLOTS:
    /// The loader's tests compare the host's result with the CPU's transforms.
    void runsInItsStreamsOrderAndGivesTheHostsBits() {
        constexpr std::int32_t side = 5;
        std::mt19937 random(3);
        std::vector<PictureJob> jobs;
        std::vector<std::uint8_t> pixels;
        for (std::int32_t index = 0; index < 100; ++index) {
            jobs.push_back({pixels.size(), 1 + index % 13, 1 + index % 17, 4 + index % 3, 7, -1, 1, index % 2 == 1});
            for (int value = 0; value < jobs.back().height * jobs.back().width * 3; ++value) pixels.push_back(random());
        }
        std::vector<float> expected(jobs.size() * 3 * side * side);
        PictureCanvas canvas{pixels.data(), expected.data(), side, {0.1F, 0.2F, 0.3F}, {0.4F, 0.5F, 0.6F}};
        preparePicturesOnHost(canvas, jobs.data(), jobs.size());

        std::vector<float> result(expected.size());
        const std::span resultBytes = std::as_writable_bytes(std::span(result));
        const auto sources = valueOf(device()->map(pixels.size()));
        const auto targets = valueOf(device()->map(resultBytes.size()));
        canvas.sources = reinterpret_cast<const std::uint8_t*>(sources->data());
        canvas.targets = reinterpret_cast<float*>(targets->data());
        const auto stream = newStream();
        VERIFY_OK(stream->copy(sources->data(), std::as_bytes(std::span(pixels)).data(), pixels.size()));
        VERIFY_OK(stream->preparePictures(canvas, std::exchange(jobs, {})));
        VERIFY_OK(stream->copy(resultBytes.data(), targets->data(), resultBytes.size()));
        VERIFY_OK(stream->synchronize());
        QVERIFY(result == expected);
    }
};

LOADERSCOPE_TEST(PictureKernelTest)
#include "picture_kernel_test.moc"
