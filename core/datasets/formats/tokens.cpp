#include "core/datasets/formats/array_shard.h"
#include "core/datasets/opening/foreign_files.h"

#include <fmt/format.h>

// Tokens back to back, as nanoGPT, Megatron and llm.c write them. The file says neither their type nor where a sample
// ends.

namespace loaderscope::inline datasets {
namespace {

/// llm.c's files start with 256 int32 values, of which the first tells the tokens' type.
constexpr std::uint64_t llmCHeaderBytes = 1024;

std::optional<DType> llmCTokenType(const DataFile& file, ReadCaches& caches) {
    std::int32_t magic = 0;
    if (file.stamp.sizeBytes < llmCHeaderBytes ||
        !caches.readExactly(file.path, 0, std::as_writable_bytes(std::span(&magic, 1))))
        return std::nullopt;
    if (magic == 20240520) return DType::UInt16;
    if (magic == 20240801) return DType::UInt32;
    return std::nullopt;
}

class TokenShard final : public PlainArrayShard {
public:
    TokenShard(const DataFile& file, const ArrayLayout& layout, ReadCaches& caches)
        : PlainArrayShard(file, layout, caches), tokenBytes_(file.stamp.sizeBytes - layout.dataOffsetBytes) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        // Tokens after the last whole sequence are no problem: trainers drop them too.
        PlainArrayShard::index(publish, stop);
        const ArrayLayout& layout = arrays().front().layout();
        const ArrayColumn& tokens = layout.columns.front();
        if (const std::uint64_t spareBytes = tokenBytes_ % tokens.itemBytes; spareBytes != 0) {
            return {{.cause = fmt::format("the file ends inside a {} token: it is cut short, or of another type",
                                          nameOf(tokens.dtype)),
                     .fix = "check --dtype, or write the file again",
                     .kind = ErrorKind::Damaged,
                     .offsetBytes = layout.dataOffsetBytes + tokenBytes_ - spareBytes}};
        }
        if (layout.rows != 0) return {};
        return {{.cause = fmt::format("the file has {}, fewer than one sequence",
                                      formatCount(tokenBytes_ / tokens.itemBytes, "token")),
                 .fix = "choose a shorter --sequence-length"}};
    }

private:
    std::uint64_t tokenBytes_;
};

OpenedArrays openTokenFile(const DataFile& file, const OpenOptions& options, ReadCaches& caches) {
    const auto declared = llmCTokenType(file, caches);
    const auto dtype = options.tokenDtype ? options.tokenDtype : declared;
    if (!dtype || !options.sequenceLength) {
        return fail({.cause = "it has no header of a known format; if it is a flat file of tokens, it needs their type "
                              "and the length of a sequence",
                     .fix = "give both, as in --dtype uint16 --sequence-length 1024, or " + openSupportedFormat(),
                     .kind = ErrorKind::Unsupported});
    }
    if (declared && dtype != declared) {
        return fail({.cause = fmt::format("its llm.c header says that the tokens are {}, not {}", nameOf(*declared),
                                          nameOf(*dtype)),
                     .fix = "leave out --dtype"});
    }
    if (!isNumeric(*dtype) || *options.sequenceLength == 0) {
        return fail(
            {.cause = fmt::format("there is no sequence of {} {} tokens", *options.sequenceLength, nameOf(*dtype)),
             .fix = "choose a --dtype of numbers, such as uint16, and a --sequence-length of 1 or more"});
    }
    ArrayLayout layout{.dataOffsetBytes = declared ? llmCHeaderBytes : 0};
    const auto length = static_cast<std::int64_t>(std::min(*options.sequenceLength, std::uint64_t{1} << 56));
    LS_TRY(layout.addColumn("tokens", *dtype, {length}));
    layout.rows = (file.stamp.sizeBytes - layout.dataOffsetBytes) / layout.rowBytes;
    return std::make_unique<TokenShard>(file, layout, caches);
}

}  // namespace

const Format& tokensFormat() {
    static constexpr Format format{
        .name = "tokens",
        .title = "Flat tokens",
        .description = "flat .bin files of tokens",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".bin"}); },
        .open =
            [](const DatasetLocation& source, ReadCaches& caches) {
                return openArrayFiles(source, [&](const DataFile& file, OpenedShards&) {
                    return openTokenFile(file, source.options, caches);
                });
            },
        .rank = Rank::SideFile,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
