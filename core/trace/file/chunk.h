#pragma once

#include "core/base/file.h"
#include "core/base/ids.h"
#include "core/base/units.h"

#include <array>
#include <memory>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

/// The container of a trace file, as docs/contributing/trace-format.md describes it.
namespace loaderscope::inline trace {

inline constexpr std::uint32_t traceFormatVersion = 2;
inline constexpr std::uint64_t maxChunkBytes = 64 * MiB;

struct TraceFileHeader {
    std::array<char, 8> magic{'L', 'S', 'T', 'R', 'A', 'C', 'E', '\n'};
    std::uint32_t version = traceFormatVersion;
    std::uint32_t writeError = 0;  ///< The errno that stopped its writer, which is noted here as it needs no room.
};

enum class ChunkKind : std::uint32_t {
    Version1Records = 1,
    Checkpoint = 2,
    End = 3,
    Version1Columns = 4,
    HistoryChunk = 5,
    SeriesStart = 6,
    SeriesPart = 7,
    CheckpointChanges = 8,
};

struct ChunkHeader {
    std::uint64_t checksum = 0;  ///< XXH3-64 of the rest of the header and the stored payload.
    ChunkKind kind{};
    std::uint32_t eventCount = 0;
    Sequence firstSequence = 0;  ///< The number of events before this chunk.
    std::uint32_t storedBytes = 0;
    std::uint32_t rawBytes = 0;
};

/// A header and its compressed payload, ready to append.
Result<Bytes> packChunk(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount, std::string_view payload);
/// Likewise, of a payload in parts that are unlike, and so are compressed apart.
Result<Bytes> packChunk(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount,
                        const std::vector<std::string_view>& parts);

/// Likewise, of a payload that is much like `base`, which unpacking then needs too.
Result<Bytes> packChunkAgainst(std::string_view base, ChunkKind kind, Sequence firstSequence, std::string_view payload);

struct StoredChunk {
    ChunkHeader header;
    Bytes bytes;  ///< Header included.

    Result<std::string> unpack(std::string_view base = {}) const;
};

struct CompressionContextDeleter {
    void operator()(ZSTD_CCtx_s* context) const;
    void operator()(ZSTD_DCtx_s* context) const;
};

/// Packs chunks as pieces of one compressed stream, so that each may refer to those before it.
class SeriesCompressor {
public:
    SeriesCompressor();
    /// One that `standsAlone` is a whole frame, which any zstd tool can unpack. Nothing refers across it.
    Result<Bytes> pack(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount,
                       const std::vector<std::string_view>& parts, bool standsAlone = false);
    void restart();

private:
    std::unique_ptr<ZSTD_CCtx_s, CompressionContextDeleter> context_;
};

/// Unpacks the chunks of one such stream, in their order.
class SeriesDecompressor {
public:
    SeriesDecompressor();
    Result<std::string> unpack(const StoredChunk& chunk);

private:
    std::unique_ptr<ZSTD_DCtx_s, CompressionContextDeleter> context_;
};

/// Absent if the file ends before the chunk does. A bad checksum is an error.
Result<std::optional<StoredChunk>> readChunk(const File& file, std::uint64_t offsetBytes);

}  // namespace loaderscope::inline trace
