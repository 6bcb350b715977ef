#include "tests/datasets/fixtures.h"

#include <QtEndian>
#include <fmt/format.h>
#include <zlib.h>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

std::string pngChunk(const std::string& type, const std::string& data) {
    const std::string body = type + data;
    const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
    return storedAs(qToBigEndian<quint32>(data.size())) + body + storedAs(qToBigEndian<quint32>(checksum));
}

/// `rows` each start with their filter byte.
std::string rawPng(quint32 height, quint32 width, char depth, char colourType, const std::string& chunks,
                   const std::string& rows) {
    const std::string header =
        storedAs(qToBigEndian(width)) + storedAs(qToBigEndian(height)) + std::string{depth, colourType, 0, 0, 0};
    return "\x89PNG\r\n\x1A\n" + pngChunk("IHDR", header) + chunks + pngChunk("IDAT", zlibbed(rows)) +
           pngChunk("IEND", "");
}

std::vector<int> valuesOf(const std::string& encoded, ImageChannels channels = ImageChannels::AsStored) {
    std::vector<int> values;
    for (const std::byte value : valueOf(decodeImage(asBytes(encoded), channels)).pixels)
        values.push_back(std::to_integer<int>(value));
    return values;
}

std::string withJpegSides(std::string jpeg, quint16 side) {
    const std::string sides = storedAs(qToBigEndian(side));
    return jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, sides + sides);
}

std::vector<std::string> oneOfEachCodec() {
    const Image image = gradient(9, 14, 3);
    return {jpegOf(image), pngOf(image), webpOf(image), bmpOf(image)};
}

}  // namespace

class ImageTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void losslessPicturesComeBackExactly() {
        using Case = std::pair<std::string (*)(const Image&), int>;
        for (const auto& [encode, channels] :
             {Case{pngOf, 1}, {pngOf, 2}, {pngOf, 3}, {pngOf, 4}, {webpOf, 3}, {webpOf, 4}, {bmpOf, 1}, {bmpOf, 3}}) {
            const Image original = gradient(7, 13, channels);
            const std::string encoded = encode(original);
            const Image stored = valueOf(decodeImage(asBytes(encoded)));
            QCOMPARE(Shape({stored.height, stored.width, stored.channels}), Shape({7, 13, channels}));
            QVERIFY(stored.pixels == original.pixels);

            const Image rgb = valueOf(decodeImage(asBytes(encoded), ImageChannels::Rgb));
            QCOMPARE(rgb.pixels.size(), 7U * 13 * 3);
            for (std::size_t at = 0; at < rgb.pixels.size(); ++at)
                QCOMPARE(rgb.pixels[at], original.pixels[at / 3 * channels + (channels < 3 ? 0 : at % 3)]);
        }
    }

    void jpegsComeBackClosely() {
        for (const int channels : {1, 3}) {
            const Image original = gradient(40, 57, channels);
            const std::vector<int> values = valuesOf(jpegOf(original), ImageChannels::Rgb);
            QCOMPARE(values.size(), 40U * 57 * 3);
            for (std::size_t at = 0; at < values.size(); ++at)
                QVERIFY(std::abs(values[at] - std::to_integer<int>(original.pixels[channels == 1 ? at / 3 : at])) <= 4);
        }
    }

    void pngDepthsAndTransparencyBecomeEightBitChannels() {
        using namespace std::string_literals;
        QCOMPARE(valuesOf(rawPng(1, 2, 16, 0, "", "\0\x12\xFF\x80\x01"s)), std::vector({0x12, 0x80}));
        QCOMPARE(valuesOf(rawPng(1, 3, 1, 0, "", "\0\xA0"s)), std::vector({255, 0, 255}));
        QCOMPARE(valuesOf(rawPng(1, 2, 8, 0, pngChunk("tRNS", "\0\x07"s), "\0\x07\x08"s)), std::vector({7, 0, 8, 255}));
        const std::string palette =
            rawPng(1, 2, 8, 3, pngChunk("PLTE", "\1\2\3\4\5\6") + pngChunk("tRNS", "\x09"), "\0\1\0"s);
        QCOMPARE(valuesOf(palette), std::vector({4, 5, 6, 255, 1, 2, 3, 9}));
        QCOMPARE(valuesOf(palette, ImageChannels::Rgb), std::vector({4, 5, 6, 1, 2, 3}));
    }

    void aPictureCutAnywhereIsAnError() {
        for (const std::string& encoded : oneOfEachCodec())
            for (std::size_t size = 0; size < encoded.size(); ++size)
                QVERIFY2(!decodeImage(asBytes(encoded).first(size)), fmt::format("{:.2} at {}", encoded, size).c_str());
    }

    void aFlippedByteGivesAnErrorOrAWholePicture() {
        for (std::string encoded : oneOfEachCodec()) {
            const bool hasChecksums = detectImage(asBytes(encoded)) == ImageCodec::Png;
            const Image original = valueOf(decodeImage(asBytes(encoded)));
            for (char& byte : encoded) {
                byte ^= 0x44;
                if (const auto image = decodeImage(asBytes(encoded))) {
                    QCOMPARE(std::ssize(image->pixels), image->height * image->width * image->channels);
                    QVERIFY(!hasChecksums || image->pixels == original.pixels);
                }
                byte ^= 0x44;
            }
        }
    }

    void paddingBetweenJpegHeadersIsNotDamage() {
        const std::string jpeg = jpegOf(gradient(16, 16, 3));
        QCOMPARE(valuesOf(std::string(jpeg).insert(jpeg.find("\xFF\xDB"), "pad") + "trailer"), valuesOf(jpeg));
    }

    void absurdSizesAreRefusedFromTheHeader() {
        const std::string jpeg = jpegOf(gradient(8, 8, 3));
        VERIFY_FAILS(readImageHeader(asBytes(withJpegSides(jpeg, 65000))), "65000×65000 pixels, over the limit");
        VERIFY_FAILS(readImageHeader(asBytes(withJpegSides(jpeg, 9000))), "more than its");
        VERIFY_FAILS(readImageHeader(asBytes(rawPng(1 << 20, 1 << 20, 8, 2, "", "x"))), "over the limit");
        VERIFY_FAILS(readImageHeader(asBytes(rawPng(9000, 9000, 8, 2, "", "x"))), "more than its");
        VERIFY_FAILS(readImageHeader(asBytes(bmpOf(gradient(4, 4, 3)).replace(22, 4, storedAs(INT_MIN)))),
                     "over the limit");
    }

    void aBufferOfTheWrongSizeIsRefused() {
        Bytes pixels(9 * 14 * 3 - 1);
        VERIFY_FAILS(decodeImageInto(asBytes(oneOfEachCodec()[0]), ImageChannels::Rgb, pixels), "needs 378 bytes");
    }

    void textThatStartsLikeABitmapIsNoPicture() {
        QVERIFY(!isEncodedImage(bytesField("caption", bytesOf("BMX riders in a park at dusk"))));
    }

    void thumbnailsAreSmallerButNoSmallerThanAsked() {
        const std::string jpeg = jpegOf(gradient(203, 401, 3));
        for (const auto& [asked, width] : {std::pair{20, 51}, {100, 101}, {101, 201}, {999, 401}})
            QCOMPARE(valueOf(decodeThumbnail(asBytes(jpeg), asked)).width, width);
        QCOMPARE(valueOf(decodeThumbnail(asBytes(pngOf(gradient(30, 20, 4))), 8)).height, 30);
    }
};

LOADERSCOPE_TEST(ImageTest)
#include "image_test.moc"
