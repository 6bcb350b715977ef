#pragma once

#include <QImage>
#include <QJsonObject>

namespace loaderscope::web {

/// A header, and the bytes that it describes.
struct Message {
    QJsonObject header;
    QByteArray body;
};

/// Tells a browser how its picture of the window must change.
///
/// The tiles that differ are packed side by side into a lossless WebP, with only the pixels that have changed. Tiles of
/// photographs would make that large, so they go into a JPEG first, at half their size if they are many, and are sent
/// again exactly once the window is at rest.
class FrameEncoder {
public:
    /// Nothing if the browser has this picture already.
    std::optional<Message> changesTo(QImage frame);
    bool hasRoughTiles() const;
    /// A few at a time, so that the answer to a key never waits long behind them.
    Message sharpenSome();

private:
    QRect placeOf(int tile) const;
    bool isPhotograph(int tile) const;
    /// What the browser has exactly from `before` is left transparent.
    QImage pack(const std::vector<int>& tiles, const QImage& before) const;
    Message encode(const std::vector<int>& exact, const std::vector<int>& rough, const QImage& before);

    QImage shown_;
    std::vector<bool> isRough_;  ///< By tile, row by row.
};

}  // namespace loaderscope::web
