#pragma once

#include "core/workbench/dataset/picture.h"

namespace loaderscope::inline workbench {

/// A clip's first channel, or a spectrogram that the program has made of one.
struct Sound {
    /// Absent unless it seems to be sound. With no rate to show that, it must be long and mostly smooth.
    static std::optional<Sound> of(const Field& field, std::optional<std::uint64_t> rate);
    /// Of a sound file.
    static Result<Sound> decode(ByteSpan encoded);

    /// Its padding is hatched. It is empty for a spectrogram of the program's.
    Picture waveform(int width, int height) const;
    /// Low frequencies are at the bottom.
    Picture spectrogram(int width) const;
    /// For a card: the spectrogram if the program has made one, or else the waveform.
    Picture thumbnail(int side) const;
    /// "16,000 Hz, 0.50 s, of which 0.10 s is padding"
    std::string summary() const;
    double paddingShare() const;

    std::vector<float> wave;
    std::optional<Field> bands;     ///< In the place of `wave`: by frequency, then time.
    std::size_t paddingFrames = 0;  ///< The zeros at its end.
    std::optional<std::uint64_t> rate;
};

}  // namespace loaderscope::inline workbench
