#include "core/datasets/formats/format.h"
#include "core/datasets/formats/mds/mds_columns.h"
#include "core/datasets/formats/mds/mds_index.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/stored_file.h"
#include "core/datasets/opening/foreign_files.h"

#include <algorithm>
#include <fmt/format.h>

// A shard is a count, one more offset than that, JSON that names the columns, and the samples.
namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

Error damagedMdsShard(std::string cause) {
    return {.cause = std::move(cause), .fix = "download or write this shard again", .kind = ErrorKind::Damaged};
}

/// A count, and a first offset that leaves room for the other offsets and the columns.
bool startsMdsShard(ByteSpan head) {
    const std::uint64_t columnsStart = 8 + std::uint64_t{4} * loadUnaligned<std::uint32_t>(head.data());
    const auto first = loadUnaligned<std::uint32_t>(&head[4]);
    return first > columnsStart && first - columnsStart <= limits::mdsIndexBytes;
}

class MdsShard final : public Shard {
public:
    MdsShard(DataFile file, std::optional<MdsShardFacts> facts, ReadCaches& caches)
        : file_(std::move(file)), facts_(std::move(facts)), caches_(caches) {}

    /// Only the first call does anything.
    const Result<MdsColumns>& readHeader() {
        if (!stored_) columns_ = openStored().and_then([this] { return readColumns(); });
        return columns_;
    }

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        if (!readHeader()) return {columns_.error()};
        const std::uint64_t samples = bounds_.size() - 1;
        const std::uint64_t sizeBytes = file_.stamp.sizeBytes;
        std::uint64_t whole = samples;
        if (!stored_->isCompressed() && bounds_.back() > sizeBytes)
            while (whole > 0 && bounds_[whole] > sizeBytes) --whole;
        publish(whole, 1);
        if (whole < samples) {
            return {damagedMdsShard(fmt::format("the file is cut short: it holds {} of its {} whole",
                                                formatCount(whole), formatCount(samples, "sample")))};
        }
        if (facts_ && (facts_->file.sizeBytes != sizeBytes || facts_->samples != samples)) {
            return {damagedMdsShard(
                fmt::format("the file is cut short or replaced: it has {} in {}, and index.json says {} in {}",
                            formatCount(samples, "sample"), formatCount(sizeBytes, "byte"),
                            formatCount(facts_->samples), formatCount(facts_->file.sizeBytes)))};
        }
        isAsListed_ = facts_.has_value();
        return {};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes stored, readWhole(sample));
        return columns_->decode(stored);
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        return {file_.path, stored_->placeOf(bounds_[sample]),
                std::max(bounds_[sample + 1], bounds_[sample]) - bounds_[sample]};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        Bytes bytes(std::min({locate(sample).sizeBytes, limitBytes, limits::sampleBytes}));
        LS_TRY(stored_->readExactly(bounds_[sample], bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes stored, readWhole(sample));
        return columns_->label(stored).value_or(std::vector<StoredRange>());
    }

    Result<void> verifyFile(const std::stop_token& stop) const override {
        return isAsListed_ && facts_ ? facts_->file.verify(file_.path, stop) : Result<void>();
    }

private:
    Result<void> openStored() {
        LS_ASSIGN(const Bytes head, readHead(file_.path));
        if (auto placeholder = explainPlaceholder(head)) return fail(std::move(*placeholder));
        // A count can look like a signature.
        const bool isPlain = file_.path.extension() == ".mds" || file_.path.native().find(".mds.") == std::string::npos;
        const Compression compression = isPlain ? Compression::None : detectSignedCompression(head);
        if (!isPlain && compression == Compression::None) {
            return fail({.cause = "it is compressed with neither zstd nor gzip, or its start is damaged",
                         .fix = "have StreamingDataset unpack it, by reading it once with a `local` folder",
                         .kind = ErrorKind::Unsupported});
        }
        stored_.emplace(file_.path, Storage{compression}, caches_);
        return {};
    }

    Result<MdsColumns> readColumns() {
        Bytes head(8);
        LS_TRY(stored_->readExactly(0, head));
        const std::uint64_t samples = loadUnaligned<std::uint32_t>(head.data());
        if (!startsMdsShard(head)) return fail(damagedMdsShard("it does not start like an MDS shard"));
        if (samples > limits::mdsShardSamples) {
            return fail({.cause = fmt::format("it declares {}, over the limit of {} for one shard",
                                              formatCount(samples, "sample"), formatCount(limits::mdsShardSamples)),
                         .fix = "write it again with a smaller size_limit",
                         .kind = ErrorKind::Unsupported});
        }
        bounds_.resize(samples + 1);
        LS_TRY(stored_->readExactly(4, std::as_writable_bytes(std::span(bounds_))));
        const std::uint64_t columnsStart = 4 + 4 * bounds_.size();
        Bytes json(bounds_.front() - columnsStart);
        LS_TRY(stored_->readExactly(columnsStart, json));
        return MdsColumns::parse(asText(json));
    }

    Result<Bytes> readWhole(std::uint64_t sample) const {
        if (bounds_[sample] > bounds_[sample + 1] || bounds_[sample + 1] > bounds_.back())
            return fail(damagedMdsShard("the sample's offsets in the shard's header are out of order"));
        LS_TRY(requireReadableSize("the sample", locate(sample).sizeBytes));
        return readStored(sample, limits::sampleBytes);
    }

    const DataFile file_;
    const std::optional<MdsShardFacts> facts_;
    ReadCaches& caches_;
    // These are set before any sample is published.
    std::optional<StoredFile> stored_;
    Result<MdsColumns> columns_;
    std::vector<std::uint32_t> bounds_;
    bool isAsListed_ = false;
};

std::optional<std::vector<std::string>> listedMdsShards(const fs::path& folder) {
    std::vector<std::string> names;
    for (const MdsShardFacts& shard : readMdsIndex(folder).value_or(std::vector<MdsShardFacts>()))
        names.push_back(shard.file.name);
    return names.empty() ? std::nullopt : std::optional(std::move(names));
}

Result<OpenedShards> openMdsShards(const DatasetLocation& source, ReadCaches& caches) {
    OpenedShards contents;
    std::error_code ignored;
    const bool isFolder = fs::is_directory(source.path, ignored);
    const fs::path folder = isFolder ? source.path : source.files.front().path.parent_path();
    LS_ASSIGN(const std::vector<MdsShardFacts> listed, readMdsIndex(folder));
    std::map<fs::path, const MdsShardFacts*> byPath;
    for (const MdsShardFacts& shard : listed) {
        byPath.emplace(folder / shard.file.name, &shard);
        if (!shard.twin.empty()) contents.companions.push_back({folder / shard.twin});
    }
    if (const Result<FileStamp> stamp = stampOf(folder / "index.json")) {
        contents.companions.push_back({folder / "index.json", *stamp});
    } else {
        contents.notes.push_back(
            {.kind = OpeningNote::Kind::Guessed,
             .message = "there is no index.json, so the shards are taken in name order, and no hash is verified",
             .fix = "add it, since StreamingDataset needs it too",
             .file = source.path});
    }
    for (const DataFile& file : source.files) {
        const auto facts = byPath.find(file.path);
        auto shard = std::make_unique<MdsShard>(
            file, facts == byPath.end() ? std::nullopt : std::optional(*facts->second), caches);
        if (contents.shards.empty() && shard->readHeader()) contents.declared.media = shard->readHeader()->media();
        contents.shards.push_back(std::move(shard));
    }
    return contents;
}

}  // namespace

const Format& mdsFormat() {
    static constexpr Format format{
        .name = "mds",
        .title = "MDS",
        .description = "MosaicML's MDS shards",
        .matchesName =
            [](std::string_view name) { return name.ends_with(".mds") || withoutEnding(name).ends_with(".mds"); },
        .open = openMdsShards,
        .findInFolder =
            [](const FolderView& view) { return listedMdsShards(view.path) ? std::optional(Paths()) : std::nullopt; },
        .listedShards = listedMdsShards,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
