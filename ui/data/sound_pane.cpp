#include "ui/data/sound_pane.h"

namespace loaderscope::ui {

void SoundPane::present(const ShownField& shown) {
    constexpr int columns = 600;
    rendering_.run(
        [shown] {
            const Sound& clip = *shown.details().sound;
            return Pictures{clip.waveform(columns, 120), clip.spectrogram(columns)};
        },
        [this, shown](const std::shared_ptr<const Pictures>& pictures) {
            shown_ = shown;
            pictures_ = pictures;
            update();
            onStatusChanged();
        });
}

QString SoundPane::status() const {
    return sound() ? qs(sound()->summary()) : QString();
}

double SoundPane::paintBody(QPainter& painter, const QRectF& area) {
    constexpr double scaleWidth = 66;
    if (!sound()) return 0;
    QRectF bands = area.adjusted(scaleWidth, 2, 0, -2);
    if (!pictures_->waveform.empty()) {
        const QRectF wave(bands.topLeft(), QSizeF(bands.width(), bands.height() * 0.38));
        drawPicture(painter, wave, pictures_->waveform);
        addHotspot({wave, "Waveform: " + shown_.summary()});
        bands.setTop(wave.bottom() + 4);
    }
    drawPicture(painter, bands, pictures_->spectrogram);
    addHotspot({bands, "Spectrogram: " + status()});
    const QString highest =
        sound()->rate ? QString("%1 kHz").arg(static_cast<double>(*sound()->rate) / 2000, 0, 'g', 3) : "high";
    for (const auto& [label, top] :
         {std::pair(highest, bands.top()), std::pair(QString(sound()->rate ? "0 Hz" : "low"), bands.bottom() - 14)})
        drawText(painter, {area.left(), top, scaleWidth - 6, 14}, label, Face::MonoSmall, theme().muted,
                 Qt::AlignRight);
    if (sound()->paddingFrames == 0) return 0;
    bands.setLeft(bands.right() - bands.width() * sound()->paddingShare());
    painter.fillRect(bands, theme().panel);
    fillHatched(painter, bands, withAlpha(theme().warning, 0.55));
    drawTextIfItFits(painter, bands, "padding", Face::Strong, theme().text, Qt::AlignHCenter);
    return 0;
}

}  // namespace loaderscope::ui
