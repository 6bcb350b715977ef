#pragma once

#include "core/base/units.h"

/// Input past these is refused before memory is set aside for it. docs/reference/formats.md lists them.
namespace loaderscope::inline datasets::limits {

/// One record, row or picture file, both as stored and as fields.
inline constexpr std::uint64_t sampleBytes = 512 * MiB;
inline constexpr std::uint64_t fieldsPerSample = 100'000;
/// About where Pillow gives up too.
inline constexpr std::uint64_t picturePixels = 180'000'000;
/// Each scan of a progressive JPEG costs a pass over the picture, however few bytes it has.
inline constexpr int jpegScans = 500;
inline constexpr std::uint64_t pngMetadataBytes = 64 * MiB;
/// Of one sound, in all its channels: a sample's worth of floats, which is over two hours at 16 kHz.
inline constexpr std::uint64_t clipValues = sampleBytes / sizeof(float);
inline constexpr std::uint64_t npyHeaderBytes = MiB;
inline constexpr std::uint64_t safetensorsHeaderBytes = 16 * MiB;
inline constexpr int npyNesting = 32;
/// Rows of no bytes are not bounded by the size of their file.
inline constexpr std::uint64_t npyEmptyRows = 1'000'000;
/// Lists and objects within each other, in a row of a table.
inline constexpr int rowNesting = 100;
/// A CSV file's columns are typed from this much of it, so that a larger one opens as quickly.
inline constexpr std::uint64_t csvTypingBytes = 16 * MiB;
/// The memory of a process that reads Parquet, Arrow, HDF5 or LMDB, not counting the files that it maps.
inline constexpr std::uint64_t readerMemoryBytes = 4 * GiB;
/// Such a process is taken to be stuck after this much processor time, and a second more for each of these bytes that
/// it has to decode.
inline constexpr std::uint64_t readerSeconds = 4;
inline constexpr std::uint64_t readerBytesPerSecond = 16 * MiB;
/// Rows that repeat take next to no room, but a table cannot declare more than this for each byte of its file.
inline constexpr std::uint64_t tableRowsPerByte = 2000;
/// Decoded rows that shuffled reading keeps in a scratch file. Past this they are decoded again.
inline constexpr std::uint64_t tableScratchBytes = 4 * GiB;
/// Past its first GiB, a compressed stream may inflate to this many times its size. Deflate can reach 1,032.
inline constexpr std::uint64_t inflationRatio = 500;
/// As far as zstd goes unless it is told otherwise.
inline constexpr std::uint64_t zstdWindowBytes = 128 * MiB;
/// Beyond these, a compressed file may hold one record for each of its bytes, which bounds the index.
inline constexpr std::uint64_t spareCompressedRecords = 1'000'000;
inline constexpr std::uint64_t cifarPickleBytes = 512 * MiB;
inline constexpr std::uint64_t cifarPickleValues = 5'000'000;
inline constexpr std::uint64_t yamlBytes = MiB;
/// A YOLO split's list of pictures, and one picture's labels.
inline constexpr std::uint64_t pathListBytes = 128 * MiB;
inline constexpr std::uint64_t labelFileBytes = 16 * MiB;
/// Pictures and annotations together.
inline constexpr std::uint64_t cocoEntries = 30'000'000;
/// Each stays open.
inline constexpr std::uint64_t zipArchives = 200;
inline constexpr std::uint64_t mdsIndexBytes = 64 * MiB;
inline constexpr std::uint64_t mdsShardSamples = 20'000'000;
/// After this many, a Python dataset is not started again.
inline constexpr std::uint64_t pythonHangs = 3;
inline constexpr std::uint64_t pythonCrashes = 20;
inline constexpr std::uint64_t patternPaths = 1'000'000;
/// Further ones are counted, not named.
inline constexpr std::uint64_t namedMissingShards = 10'000;

}  // namespace loaderscope::inline datasets::limits
