#include "core/trace/file/chunk.h"

#include <bit>
#include <fmt/format.h>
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

constexpr int fastestLevel = 1;
/// A match reaches back 2 MiB, which holds a step of some 100,000 events.
constexpr int seriesWindowLog = 21;
/// The fastest level misses matches with the step before, and makes a trace a tenth larger.
constexpr int seriesLevel = 3;

template <class Context> std::unique_ptr<Context, CompressionContextDeleter> owned(Context* context) {
    if (!context) throw std::bad_alloc();
    return std::unique_ptr<Context, CompressionContextDeleter>(context);
}

ZSTD_CCtx* freshCompressionContext() {
    thread_local const auto context = owned(ZSTD_createCCtx());
    ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, fastestLevel);
    return context.get();
}

Error undecompressedChunk() {
    return {.cause = "a chunk does not decompress", .kind = ErrorKind::Damaged};
}

/// `header` lacks its sizes and its checksum. `afterPart` says whether a part ends a frame or only a block. If it
/// `standsAlone`, the frame that is open is ended first, and its own with its last part.
Result<Bytes> compress(ZSTD_CCtx* context, ChunkHeader header, const std::vector<std::string_view>& parts,
                       ZSTD_EndDirective afterPart, bool standsAlone = false) {
    std::size_t rawBytes = 0;
    for (const std::string_view part : parts) rawBytes += part.size();
    if (rawBytes > maxChunkBytes) {
        return fail({.cause = fmt::format("an event needs {}, over the limit of {}", formatBytes(rawBytes),
                                          formatBytes(maxChunkBytes)),
                     .fix = "use a smaller batch size",
                     .kind = ErrorKind::Unsupported});
    }
    // Most of this room is never written, and would cost its pages if it were zeroed.
    const auto stored = std::make_unique_for_overwrite<std::byte[]>(storedBytesAtMost(rawBytes));
    ZSTD_outBuffer room{stored.get(), storedBytesAtMost(rawBytes), 0};
    if (ZSTD_inBuffer nothing{}; standsAlone && ZSTD_compressStream2(context, &room, &nothing, ZSTD_e_end) != 0)
        return fail({.cause = "cannot compress events: a frame does not end", .kind = ErrorKind::System});
    for (const std::string_view& part : parts) {
        if (standsAlone && &part == &parts.back()) afterPart = ZSTD_e_end;
        // A block has a header and a table of codes, which a short part does not repay.
        constexpr std::size_t shortPartBytes = 64;
        const bool isJoined = part.size() < shortPartBytes && &part != &parts.back();
        ZSTD_inBuffer input{part.data(), part.size(), 0};
        const std::size_t outcome =
            ZSTD_compressStream2(context, &room, &input, isJoined ? ZSTD_e_continue : afterPart);
        if (ZSTD_isError(outcome) || (outcome != 0 && !isJoined)) {
            return fail({.cause = fmt::format("cannot compress events: {}", ZSTD_getErrorName(outcome)),
                         .kind = ErrorKind::System});
        }
    }
    header.storedBytes = static_cast<std::uint32_t>(room.pos);
    header.rawBytes = static_cast<std::uint32_t>(rawBytes);
    Bytes chunk(sizeof header + room.pos);
    std::memcpy(chunk.data() + sizeof header, stored.get(), room.pos);
    std::memcpy(chunk.data(), &header, sizeof header);
    header.checksum = checksumOf(chunk);
    std::memcpy(chunk.data(), &header, sizeof header);
    return chunk;
}

}  // namespace

Result<Bytes> packChunk(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount, std::string_view payload) {
    return packChunk(kind, firstSequence, eventCount, std::vector{payload});
}

Result<Bytes> packChunk(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount,
                        const std::vector<std::string_view>& parts) {
    return compress(freshCompressionContext(), {0, kind, eventCount, firstSequence}, parts, ZSTD_e_end);
}

Result<Bytes> packChunkAgainst(std::string_view base, ChunkKind kind, Sequence firstSequence,
                               std::string_view payload) {
    ZSTD_CCtx* context = freshCompressionContext();
    const auto reach = static_cast<int>(std::bit_width(base.size() + payload.size()));
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, std::max(reach, seriesWindowLog));
    ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_refPrefix(context, base.data(), base.size());
    return compress(context, {0, kind, 0, firstSequence}, {payload}, ZSTD_e_end);
}

Result<std::string> StoredChunk::unpack(std::string_view base) const {
    const auto context = owned(ZSTD_createDCtx());
    ZSTD_DCtx_refPrefix(context.get(), base.data(), base.size());
    std::string payload(header.rawBytes, '\0');
    const std::size_t size = ZSTD_decompressDCtx(context.get(), payload.data(), payload.size(),
                                                 bytes.data() + sizeof header, header.storedBytes);
    if (size != payload.size()) return fail(undecompressedChunk());
    return payload;
}

void CompressionContextDeleter::operator()(ZSTD_CCtx* context) const {
    ZSTD_freeCCtx(context);
}

void CompressionContextDeleter::operator()(ZSTD_DCtx* context) const {
    ZSTD_freeDCtx(context);
}

SeriesCompressor::SeriesCompressor() : context_(owned(ZSTD_createCCtx())) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, seriesLevel);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, seriesWindowLog);
}

Result<Bytes> SeriesCompressor::pack(ChunkKind kind, Sequence firstSequence, std::uint32_t eventCount,
                                     const std::vector<std::string_view>& parts, bool standsAlone) {
    return compress(context_.get(), {0, kind, eventCount, firstSequence}, parts, ZSTD_e_flush, standsAlone);
}

void SeriesCompressor::restart() {
    ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
}

SeriesDecompressor::SeriesDecompressor() : context_(owned(ZSTD_createDCtx())) {
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, seriesWindowLog);
}

Result<std::string> SeriesDecompressor::unpack(const StoredChunk& chunk) {
    // The spare byte shows a payload that is longer than its header says.
    std::string payload(chunk.header.rawBytes + 1, '\0');
    ZSTD_inBuffer input{chunk.bytes.data() + sizeof chunk.header, chunk.header.storedBytes, 0};
    ZSTD_outBuffer room{payload.data(), payload.size(), 0};
    std::size_t outcome = 0;
    // It stops at the end of each frame.
    while (outcome == 0 && input.pos < input.size) outcome = ZSTD_decompressStream(context_.get(), &room, &input);
    if (ZSTD_isError(outcome) || input.pos != input.size || room.pos != chunk.header.rawBytes)
        return fail(undecompressedChunk());
    payload.pop_back();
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
