#pragma once

#include "ui/data/latest_job.h"
#include "ui/data/sample_pane.h"

namespace loaderscope::ui {

/// A clip's waveform over its spectrogram.
class SoundPane final : public SamplePane {
public:
    explicit SoundPane(JobPool& pool) : SamplePane("Sound of the field"), rendering_(*this, pool) {}

    void present(const ShownField& shown) override;
    QString status() const override;
    QString valueText() const override { return status(); }

protected:
    double paintBody(QPainter& painter, const QRectF& area) override;

private:
    struct Pictures {
        Picture waveform;
        Picture spectrogram;
    };

    const Sound* sound() const { return pictures_ ? &*shown_.details().sound : nullptr; }

    ShownField shown_;  ///< What `pictures_` are of.
    std::shared_ptr<const Pictures> pictures_;
    LatestJob rendering_;
};

}  // namespace loaderscope::ui
