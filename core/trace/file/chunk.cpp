#include "core/trace/file/chunk.h"

#include <fmt/format.h>
#include <memory>
#include <xxhash.h>
#include <zstd.h>

namespace loaderscope::inline trace {
namespace {

static_assert(sizeof(TraceFileHeader) == 16 && sizeof(ChunkHeader) == 32);

/// With room for each part's frame.
std::size_t storedBytesAtMost(std::size_t rawBytes) {
    return ZSTD_compressBound(rawBytes) + KiB;
}

std::uint64_t checksumOf(ByteSpan chunk) {
    const ByteSpan covered = chunk.subspan(sizeof(ChunkHeader::checksum));
    return XXH3_64bits(covered.data(), covered.size());
}

}  // namespace

Result<Bytes> packChunk(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount, std::string_view payload) {
    return packChunk(kind, firstSequence, eventCount, std::vector{payload});
}

Result<Bytes> packChunk(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount,
                        const std::vector<std::string_view>& parts) {
    std::size_t rawBytes = 0;
    for (const std::string_view part : parts) rawBytes += part.size();
    if (rawBytes > maxChunkBytes) {
        return fail({.cause = fmt::format("an event needs {}, over the limit of {}", formatBytes(rawBytes),
                                          formatBytes(maxChunkBytes)),
                     .fix = "use a smaller batch size",
                     .kind = ErrorKind::Unsupported});
    }
    constexpr int fastestLevel = 1;
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    // Most of this room is never written, and would cost its pages if it were zeroed.
    const std::size_t roomBytes = storedBytesAtMost(rawBytes);
    const auto stored = std::make_unique_for_overwrite<std::byte[]>(roomBytes);
    std::size_t storedBytes = 0;
    for (const std::string_view part : parts) {
        const std::span room = std::span(stored.get(), roomBytes).subspan(storedBytes);
        const std::size_t frameBytes =
            ZSTD_compressCCtx(context.get(), room.data(), room.size(), part.data(), part.size(), fastestLevel);
        if (ZSTD_isError(frameBytes)) {
            return fail({.cause = fmt::format("cannot compress events: {}", ZSTD_getErrorName(frameBytes)),
                         .kind = ErrorKind::System});
        }
        storedBytes += frameBytes;
    }
    Bytes chunk(sizeof(ChunkHeader) + storedBytes);
    std::memcpy(chunk.data() + sizeof(ChunkHeader), stored.get(), storedBytes);
    ChunkHeader header{0,
                       kind,
                       eventCount,
                       firstSequence,
                       static_cast<std::uint32_t>(storedBytes),
                       static_cast<std::uint32_t>(rawBytes)};
    std::memcpy(chunk.data(), &header, sizeof header);
    header.checksum = checksumOf(chunk);
    std::memcpy(chunk.data(), &header, sizeof header);
    return chunk;
}

Result<std::string> StoredChunk::unpack() const {
    std::string payload(header.rawBytes, '\0');
    const std::size_t size =
        ZSTD_decompress(payload.data(), payload.size(), bytes.data() + sizeof header, header.storedBytes);
    if (size != payload.size()) return fail({.cause = "a chunk does not decompress", .kind = ErrorKind::Damaged});
    return payload;
}

Result<std::optional<StoredChunk>> readChunk(const File& file, std::uint64_t offsetBytes) {
    const auto damaged = [&](std::string cause) {
        return fail({.cause = std::move(cause),
                     .fix = "copy or record the trace again; only the events before this byte can be read",
                     .kind = ErrorKind::Damaged,
                     .file = file.path(),
                     .offsetBytes = offsetBytes});
    };
    StoredChunk chunk;
    LS_ASSIGN(const std::uint64_t fileBytes, file.size());
    if (fileBytes < offsetBytes + sizeof(ChunkHeader)) return std::nullopt;
    LS_TRY(file.readExactly(offsetBytes, std::as_writable_bytes(std::span(&chunk.header, 1))));
    if (chunk.header.rawBytes > maxChunkBytes || chunk.header.storedBytes > storedBytesAtMost(chunk.header.rawBytes)) {
        return damaged("a chunk declares an impossible length");
    }
    if (fileBytes - offsetBytes - sizeof(ChunkHeader) < chunk.header.storedBytes) return std::nullopt;
    chunk.bytes.resize(sizeof(ChunkHeader) + chunk.header.storedBytes);
    LS_TRY(file.readExactly(offsetBytes, chunk.bytes));
    if (checksumOf(chunk.bytes) != chunk.header.checksum) return damaged("a chunk fails its checksum");
    return chunk;
}

}  // namespace loaderscope::inline trace
