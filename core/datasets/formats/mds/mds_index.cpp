#include "core/datasets/formats/mds/mds_index.h"

#include "core/base/file.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/digest.h"
#include "core/datasets/io/listing.h"

#include <algorithm>
#include <fmt/format.h>
#include <simdjson.h>
#include <xxhash.h>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

std::optional<MdsFileFacts> mdsFileFactsOf(simdjson::simdjson_result<simdjson::dom::element> entry) {
    MdsFileFacts facts;
    std::string_view name;
    if (entry["basename"].get(name) || entry["bytes"].get(facts.sizeBytes)) return std::nullopt;
    facts.name = fs::path(name).lexically_normal();
    // A name must not lead out of the folder.
    if (facts.name.empty() || facts.name.starts_with('/') || facts.name.starts_with("..")) return std::nullopt;
    if (simdjson::dom::object hashes; !entry["hashes"].get(hashes)) {
        for (const auto [algorithm, value] : hashes)
            if (std::string_view text; !value.get(text)) facts.hashes.emplace(algorithm, lowerCase(text));
    }
    return facts;
}

Result<void> passWholeFile(const fs::path& path, const std::stop_token& stop,
                           const std::function<void(ByteSpan)>& take) {
    LS_ASSIGN(const File file, File::openForReading(path));
    Bytes piece(MiB);
    for (std::uint64_t offset = 0; !stop.stop_requested(); offset += piece.size()) {
        LS_ASSIGN(const std::size_t count, file.readUpTo(offset, piece));
        take(ByteSpan(piece).first(count));
        if (count < piece.size()) break;
    }
    return {};
}

Result<std::string> hashOfFile(const fs::path& path, const std::string& algorithm, const std::stop_token& stop) {
    if (algorithm != "xxh64") {
        Digest digest(algorithm);
        LS_TRY(passWholeFile(path, stop, [&](ByteSpan piece) { digest.add(piece); }));
        return digest.finish();
    }
    const std::unique_ptr<XXH64_state_t, decltype(&XXH64_freeState)> state(XXH64_createState(), XXH64_freeState);
    XXH64_reset(state.get(), 0);
    LS_TRY(passWholeFile(path, stop, [&](ByteSpan piece) { XXH64_update(state.get(), piece.data(), piece.size()); }));
    return fmt::format("{:016x}", XXH64_digest(state.get()));
}

}  // namespace

Result<void> MdsFileFacts::verify(const fs::path& file, const std::stop_token& stop) const {
    auto hash = hashes.find("xxh64");
    if (hash == hashes.end())
        hash = std::ranges::find_if(hashes, [](const auto& one) { return Digest::exists(one.first); });
    if (hash == hashes.end()) return {};
    LS_ASSIGN(const std::string found, hashOfFile(file, hash->first, stop));
    if (found == hash->second || stop.stop_requested()) return {};
    return fail(
        {.cause = fmt::format("the file is damaged: its {} hash is not the checksum in index.json", hash->first),
         .fix = "download or write this shard again",
         .kind = ErrorKind::Damaged,
         .file = file});
}

Result<std::vector<MdsShardFacts>> readMdsIndex(const fs::path& folder) {
    const fs::path path = folder / "index.json";
    std::vector<MdsShardFacts> shards;
    if (!stampOf(path)) return shards;
    const auto damaged = [&](const char* cause) {
        return fail({.cause = cause, .fix = "download or write it again", .kind = ErrorKind::Damaged, .file = path});
    };
    LS_ASSIGN(const Bytes bytes, readWholeFile(path, limits::mdsIndexBytes));
    const std::string text(asText(bytes));
    simdjson::dom::parser parser;
    simdjson::dom::array entries;
    if (parser.parse(text)["shards"].get(entries)) return damaged("it is not JSON with a list of shards");
    for (const simdjson::dom::element entry : entries) {
        if (std::string_view format; entry["format"].get(format) || format != "mds")
            return damaged("it lists a shard that is not MDS");
        std::optional<MdsFileFacts> plain = mdsFileFactsOf(entry["raw_data"]);
        std::optional<MdsFileFacts> packed = mdsFileFactsOf(entry["zip_data"]);
        std::uint64_t samples = 0;
        if (!plain || entry["samples"].get(samples))
            return damaged("it lists a shard without a name in the folder, a size or a count");
        if (packed && !stampOf(folder / plain->name)) std::swap(plain, packed);
        shards.push_back({plain.value_or(MdsFileFacts{}), packed.value_or(MdsFileFacts{}).name, samples});
    }
    return shards;
}

}  // namespace loaderscope::inline datasets
