#include "core/datasets/formats/format.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/foreign_files.h"

#include <array>
#include <fmt/format.h>
#include <ranges>

// NAME.bin holds the tokens. NAME.idx has a header, each sequence's length, each one's offset, and the documents'
// bounds, which are not needed.
namespace loaderscope::inline datasets {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view megatronMagic = "MMIDIDX\0\0"sv;
constexpr std::uint64_t megatronHeaderBytes = 34;

std::filesystem::path withEnding(std::filesystem::path path, const char* ending) {
    return path.replace_extension(ending);
}

/// Releases disagree on the codes of floats, which no tokenizer writes.
std::optional<DType> megatronTokenType(std::uint8_t code) {
    switch (code) {
    case 1: return DType::UInt8;
    case 2: return DType::Int8;
    case 3: return DType::Int16;
    case 4: return DType::Int32;
    case 5: return DType::Int64;
    case 8: return DType::UInt16;
    default: return std::nullopt;
    }
}

class MegatronShard final : public Shard {
public:
    MegatronShard(const std::filesystem::path& either, ReadCaches& caches)
        : tokens_(withEnding(either, ".bin")), index_(withEnding(either, ".idx")), caches_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        if (const Result<void> header = readHeader(); !header) return {header.error()};
        const auto isWhole = [&](std::uint64_t sample) { return placeOf(sample).has_value(); };
        const auto all = std::views::iota(std::uint64_t{0}, sequences_);
        const auto whole = all.empty() || isWhole(all.back())
                               ? sequences_
                               : static_cast<std::uint64_t>(std::ranges::partition_point(all, isWhole) - all.begin());
        publish(whole, 1);
        if (whole < sequences_) {
            return {damaged(tokens_,
                            fmt::format("the file is cut short, or its index is damaged: it holds {} of its {} whole",
                                        formatCount(whole), formatCount(sequences_, "sequence")))};
        }
        if (whole == 0) return {damaged(index_, "the index is empty of sequences")};
        const Place last = placeOf(whole - 1).value_or(Place{});
        if (const std::uint64_t spareBytes = tokenBytes_ - last.offsetBytes - last.sizeBytes; spareBytes > 0)
            return {
                damaged(tokens_, fmt::format("its last {} are in no sequence of the index", formatBytes(spareBytes)))};
        return {};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Place place, placeOf(sample));
        LS_TRY(requireReadableSize("the sequence", place.sizeBytes));
        LS_ASSIGN(Bytes data, readStored(sample, place.sizeBytes));
        const auto length = static_cast<std::int64_t>(data.size() / elementBytes(dtype_));
        return std::vector<Field>{{.name = "tokens", .dtype = dtype_, .shape = {length}, .data = std::move(data)}};
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        const Result<Place> place = placeOf(sample);
        return place ? SampleOrigin{tokens_, place->offsetBytes, place->sizeBytes} : SampleOrigin{index_};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        LS_ASSIGN(const Place place, placeOf(sample));
        Bytes bytes(std::min({place.sizeBytes, limitBytes, limits::sampleBytes}));
        LS_TRY(caches_.readExactly(tokens_, place.offsetBytes, bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        return std::vector<StoredRange>{{RangeRole::Value, "tokens", 0, locate(sample).sizeBytes}};
    }

private:
    struct Place {
        std::uint64_t offsetBytes = 0;
        std::uint64_t sizeBytes = 0;
    };

    static Error damaged(const std::filesystem::path& file, std::string cause) {
        return {.cause = std::move(cause),
                .fix = "download or preprocess the data again",
                .kind = ErrorKind::Damaged,
                .file = file};
    }

    Result<void> readHeader() {
        LS_ASSIGN(const FileStamp index, stampOf(index_));
        LS_ASSIGN(const FileStamp tokens, stampOf(tokens_));
        LS_ASSIGN(const Bytes head, readHead(index_));
        if (head.size() < megatronHeaderBytes || !asText(head).starts_with(megatronMagic))
            return fail(damaged(index_, "it does not start like Megatron's index"));
        const auto version = loadUnaligned<std::uint64_t>(&head[9]);
        const auto code = loadUnaligned<std::uint8_t>(&head[17]);
        const std::optional<DType> dtype = megatronTokenType(code);
        if (version != 1 || !dtype) {
            return fail(
                {.cause = fmt::format("the index has version {} and type {}; only version 1, of whole numbers, is read",
                                      version, code),
                 .fix = "read the .bin file with --dtype and --sequence-length",
                 .kind = ErrorKind::Unsupported,
                 .file = index_});
        }
        dtype_ = *dtype;
        tokenBytes_ = tokens.sizeBytes;
        sequences_ = loadUnaligned<std::uint64_t>(&head[18]);
        if (sequences_ <= (index.sizeBytes - megatronHeaderBytes) / (sizeof(std::int32_t) + sizeof(std::int64_t)))
            return {};
        return fail(damaged(index_, fmt::format("the index is cut short, or cannot have the {} that it declares",
                                                formatCount(sequences_, "sequence"))));
    }

    /// The index is read as it is needed, so it takes no memory.
    Result<Place> placeOf(std::uint64_t sample) const {
        std::uint32_t length = 0;
        std::array<std::uint64_t, 2> offsets{};
        const bool isLast = sample + 1 == sequences_;
        const std::uint64_t offsetsStart = megatronHeaderBytes + sequences_ * sizeof length;
        LS_TRY(caches_.readExactly(index_, megatronHeaderBytes + sample * sizeof length,
                                   std::as_writable_bytes(std::span(&length, 1))));
        LS_TRY(caches_.readExactly(index_, offsetsStart + sample * sizeof offsets[0],
                                   std::as_writable_bytes(std::span(offsets).first(isLast ? 1 : 2))));
        const Place place{offsets[0], length * elementBytes(dtype_)};
        if (place.offsetBytes > tokenBytes_ || place.sizeBytes > tokenBytes_ - place.offsetBytes)
            return fail(damaged(index_, "the index puts the sequence past the end of the tokens"));
        // Nothing has a checksum, but a length must lead to the next offset.
        if (!isLast && place.offsetBytes + place.sizeBytes != offsets[1])
            return fail(damaged(index_, "the sequence's length in the index does not lead to the next one's start"));
        return place;
    }

    const std::filesystem::path tokens_;
    const std::filesystem::path index_;
    ReadCaches& caches_;
    DType dtype_ = DType::None;
    std::uint64_t sequences_ = 0;
    std::uint64_t tokenBytes_ = 0;
};

bool isMegatronFile(const std::filesystem::path& file, ByteSpan head) {
    if (file.extension() == ".idx") return asText(head).starts_with(megatronMagic);
    return file.extension() == ".bin" &&
           asText(readHead(withEnding(file, ".idx")).value_or(Bytes())).starts_with(megatronMagic);
}

Result<OpenedShards> openMegatronFiles(const DatasetLocation& source, ReadCaches& caches) {
    OpenedShards contents;
    for (const DataFile& file : source.files) {
        contents.shards.push_back(std::make_unique<MegatronShard>(file.path, caches));
        const std::filesystem::path other = withEnding(file.path, file.path.extension() == ".idx" ? ".bin" : ".idx");
        if (const Result<FileStamp> stamp = stampOf(other)) contents.companions.push_back({other, *stamp});
    }
    return contents;
}

}  // namespace

const Format& megatronFormat() {
    static constexpr Format format{
        .name = "megatron",
        .title = "Megatron tokens",
        .description = "Megatron's .bin and .idx",
        .open = openMegatronFiles,
        .matchesFile = isMegatronFile,
        .isCompanion = [](std::string_view name) { return name.ends_with(".idx"); },
    };
    return format;
}

}  // namespace loaderscope::inline datasets
