#pragma once

#include "core/base/units.h"

/// Input past these is refused before memory is set aside for it. docs/formats.md lists them.
namespace loaderscope::limits {

/// One record, row or picture file, both as stored and as fields.
inline constexpr std::uint64_t sampleBytes = 512 * MiB;
inline constexpr std::uint64_t fieldsPerSample = 100'000;
/// About where Pillow gives up too.
inline constexpr std::uint64_t picturePixels = 180'000'000;
/// Each scan of a progressive JPEG costs a pass over the picture, however few bytes it has.
inline constexpr int jpegScans = 500;
inline constexpr std::uint64_t pngMetadataBytes = 64 * MiB;
inline constexpr std::uint64_t npyHeaderBytes = MiB;
inline constexpr int npyNesting = 32;
/// Rows of no bytes are not bounded by the size of their file.
inline constexpr std::uint64_t npyEmptyRows = 1'000'000;
/// Lists and objects within each other, in a row of a table.
inline constexpr int rowNesting = 100;
/// A CSV file's columns are typed from this much of it, so that a larger one opens as quickly.
inline constexpr std::uint64_t csvTypingBytes = 32 * MiB;
inline constexpr std::uint64_t patternPaths = 1'000'000;
/// Further ones are counted, not named.
inline constexpr std::uint64_t namedMissingShards = 10'000;

}  // namespace loaderscope::limits
