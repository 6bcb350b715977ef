#include "app/web/frame_encoder.h"

#include "core/datasets/images/image.h"

#include <QJsonArray>
#include <bitset>
#include <webp/encode.h>

namespace loaderscope::web {
namespace {

constexpr int tileSide = 32;
constexpr int tilesPerPackedRow = 64;

int tilesAlong(int pixels) {
    return (pixels + tileSide - 1) / tileSide;
}

const QRgb* pixelsAt(const QImage& image, int x, int y) {
    return reinterpret_cast<const QRgb*>(image.constScanLine(y)) + x;
}

bool differsIn(const QImage& first, const QImage& second, const QRect& place) {
    for (int y = place.top(); y <= place.bottom(); ++y) {
        if (!std::equal(pixelsAt(first, place.x(), y), pixelsAt(first, place.right() + 1, y),
                        pixelsAt(second, place.x(), y)))
            return true;
    }
    return false;
}

QByteArray losslessWebP(QImage image) {
    WebPConfig config;
    WebPPicture picture;
    WebPMemoryWriter writer;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture) || !WebPConfigLosslessPreset(&config, 0)) return {};
    WebPMemoryWriterInit(&writer);
    picture.use_argb = 1;
    picture.width = image.width();
    picture.height = image.height();
    picture.argb = reinterpret_cast<std::uint32_t*>(image.bits());
    picture.argb_stride = image.width();
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &writer;
    if (!WebPEncode(&config, &picture)) throw std::bad_alloc();
    QByteArray bytes(reinterpret_cast<const char*>(writer.mem), static_cast<qsizetype>(writer.size));
    WebPMemoryWriterClear(&writer);
    return bytes;
}

QByteArray roughJpeg(const QImage& tiles, int side) {
    constexpr int quality = 55;
    // Rows of whole tiles have no padding.
    const QImage rgb = tiles.scaled(tiles.size() * side / tileSide, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                           .convertToFormat(QImage::Format_RGB888);
    const auto* pixels = reinterpret_cast<const std::byte*>(rgb.constBits());
    const Result<Bytes> bytes =
        encodeJpeg({rgb.height(), rgb.width(), 3, {pixels, pixels + rgb.sizeInBytes()}}, quality);
    if (!bytes) throw std::bad_alloc();
    return {asText(*bytes).data(), std::ssize(*bytes)};
}

}  // namespace

QRect FrameEncoder::placeOf(int tile) const {
    const int columns = tilesAlong(shown_.width());
    return QRect(tile % columns * tileSide, tile / columns * tileSide, tileSide, tileSide) & shown_.rect();
}

/// Text and charts have few colours.
bool FrameEncoder::isPhotograph(int tile) const {
    constexpr std::size_t mostColoursOfText = 230;
    std::bitset<4096> colours;
    const QRect place = placeOf(tile);
    for (int y = place.top(); y <= place.bottom(); ++y) {
        for (const QRgb pixel : std::span(pixelsAt(shown_, place.x(), y), place.width()))
            colours[pixel * 0x9E3779B1U >> 20] = true;
    }
    return colours.count() > mostColoursOfText;
}

QImage FrameEncoder::pack(const std::vector<int>& tiles, const QImage& before) const {
    const int count = static_cast<int>(tiles.size());
    QImage packed(std::min(count, tilesPerPackedRow) * tileSide, ((count - 1) / tilesPerPackedRow + 1) * tileSide,
                  QImage::Format_ARGB32);
    packed.fill(Qt::transparent);
    for (int at = 0; at < count; ++at) {
        const QRect place = placeOf(tiles[at]);
        const bool isKnown = before.size() == shown_.size() && !isRough_[tiles[at]];
        const int left = at % tilesPerPackedRow * tileSide;
        for (int y = 0; y < place.height(); ++y) {
            const QRgb* row = pixelsAt(shown_, place.x(), place.y() + y);
            const QRgb* known = isKnown ? pixelsAt(before, place.x(), place.y() + y) : nullptr;
            QRgb* out = reinterpret_cast<QRgb*>(packed.scanLine(at / tilesPerPackedRow * tileSide + y)) + left;
            for (int x = 0; x < place.width(); ++x) out[x] = known && known[x] == row[x] ? 0 : row[x];
        }
    }
    return packed;
}

Message FrameEncoder::encode(const std::vector<int>& exact, const std::vector<int>& rough, const QImage& before) {
    Message message;
    QJsonArray packs;
    const auto addPack = [&](const std::vector<int>& tiles, bool isRough, int side, const QByteArray& bytes) {
        QJsonArray numbers;
        for (const int tile : tiles) {
            numbers.append(tile);
            isRough_[tile] = isRough;
        }
        packs.append(QJsonObject{{"tiles", numbers}, {"side", side}, {"bytes", bytes.size()}});
        message.body += bytes;
    };
    if (!exact.empty()) addPack(exact, false, tileSide, losslessWebP(pack(exact, before)));
    if (!rough.empty()) {
        // More would keep a slow link busy for 20 ms and more.
        constexpr std::size_t mostAtFullSize = 128;
        const int side = rough.size() > mostAtFullSize ? tileSide / 2 : tileSide;
        addPack(rough, true, side, roughJpeg(pack(rough, {}), side));
    }
    message.header = {{"type", "frame"},
                      {"width", shown_.width()},
                      {"height", shown_.height()},
                      {"side", tileSide},
                      {"packs", packs}};
    return message;
}

std::optional<Message> FrameEncoder::changesTo(QImage frame) {
    constexpr std::size_t fewestRoughTiles = 12;
    const QImage before = std::exchange(shown_, std::move(frame));
    const int tiles = tilesAlong(shown_.width()) * tilesAlong(shown_.height());
    isRough_.resize(tiles);
    std::vector<int> exact;
    std::vector<int> rough;
    for (int tile = 0; tile < tiles; ++tile) {
        if (before.size() != shown_.size() || differsIn(before, shown_, placeOf(tile)))
            (isPhotograph(tile) ? rough : exact).push_back(tile);
    }
    if (rough.size() < fewestRoughTiles) std::ranges::move(std::exchange(rough, {}), std::back_inserter(exact));
    return exact.empty() && rough.empty() ? std::nullopt : std::optional(encode(exact, rough, before));
}

bool FrameEncoder::hasRoughTiles() const {
    return std::ranges::count(isRough_, true) > 0;
}

Message FrameEncoder::sharpenSome() {
    constexpr std::size_t mostAtOnce = 16;
    std::vector<int> tiles;
    for (int tile = 0; tile < std::ssize(isRough_) && tiles.size() < mostAtOnce; ++tile)
        if (isRough_[tile]) tiles.push_back(tile);
    return encode(tiles, {}, {});
}

}  // namespace loaderscope::web
