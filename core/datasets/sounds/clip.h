#pragma once

#include "core/base/result.h"
#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

struct SoundCodec {
    std::string_view name;    ///< "FLAC"
    std::string_view ending;  ///< "flac"
};

/// By signature. Null for anything else.
const SoundCodec* detectSound(ByteSpan encoded);
/// Whether the field is a single byte string that starts with a sound's signature.
bool isEncodedSound(const Field& field);

struct ClipHeader {
    std::string_view codec;
    std::int64_t frames = 0;
    int channels = 0;
    int rate = 0;

    /// "FLAC 1.25 s, 16,000 Hz, mono"
    std::string describe() const;
};
Result<ClipHeader> readClipHeader(ByteSpan encoded);

/// Decodes all of it, and keeps none.
Result<void> verifyClip(ByteSpan encoded);

struct Clip {
    ClipHeader header;
    std::vector<float> values;  ///< From -1 to 1, by channel and then by frame, as torchaudio gives them.
};
Result<Clip> decodeClip(ByteSpan encoded);

}  // namespace loaderscope::inline datasets
