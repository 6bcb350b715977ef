#include "tests/datasets/fixtures.h"

#include <random>

namespace loaderscope::test {

class JpegWindowTest : public QObject {
    Q_OBJECT

    std::mt19937 random_{5};

    int upTo(int most) { return 1 + static_cast<int>(random_() % static_cast<unsigned>(most)); }

    std::string anyJpeg() {
        Image image{upTo(90), upTo(90), upTo(3) == 1 ? 1 : 3};
        image.pixels = bytesOf(noise(static_cast<std::size_t>(image.height) * image.width * image.channels, random_()));
        return std::string(asText(valueOf(encodeJpeg(image, upTo(100)))));
    }

    /// Absent if the window is left to a whole decode.
    std::optional<bool> anyWindowMatchesTheWhole(const std::string& jpeg) {
        const Result<ImageHeader> header = readImageHeader(asBytes(jpeg));
        if (!header || header->height > 1000 || header->width > 1000) return std::nullopt;
        PictureWindow needed{upTo(header->height) - 1, upTo(header->width) - 1};
        needed.height = upTo(header->height - needed.top);
        needed.width = upTo(header->width - needed.left);
        const PictureWindow window = decodableWindow(*header, needed).value();
        Bytes pixels(static_cast<std::size_t>(window.height) * window.width * 3);
        if (!decodeWindowInto(asBytes(jpeg), window, pixels)) return std::nullopt;
        const Result<Image> whole = decodeImage(asBytes(jpeg), ImageChannels::Rgb);
        for (std::ptrdiff_t row = 0; whole && row < needed.height; ++row) {
            const auto ours = pixels.begin() + (row * window.width + needed.left - window.left) * 3;
            const auto theirs = whole->pixels.begin() + ((row + needed.top) * whole->width + needed.left) * 3;
            if (!std::equal(ours, ours + std::ptrdiff_t{needed.width} * 3, theirs)) return false;
        }
        return whole.has_value();
    }

private Q_SLOTS:
    void aWindowHasThePixelsOfTheWholePicture() {
        for (int round = 0; round < 400; ++round) QCOMPARE(anyWindowMatchesTheWhole(anyJpeg()), std::optional(true));
    }

    void nothingPassesThatLibjpegWouldRefuse() {
        int refused = 0;
        for (int round = 0; round < 1500; ++round) {
            std::string jpeg = anyJpeg();
            jpeg[upTo(static_cast<int>(jpeg.size()) - 3)] = static_cast<char>(random_());
            const std::optional<bool> matches = anyWindowMatchesTheWhole(jpeg);
            QVERIFY(matches.value_or(true));
            refused += matches ? 0 : 1;
        }
        QVERIFY(refused > 200);
    }
};

LOADERSCOPE_TEST(JpegWindowTest)

}  // namespace loaderscope::test

#include "jpeg_window_test.moc"
