#include "core/datasets/field_summary.h"
#include "core/datasets/formats/array_shard.h"
#include "core/datasets/formats/npy_header.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/archive_reader.h"
#include "core/datasets/io/index_cache.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/splits.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

constexpr std::string_view memberSuffix = ".npy";

struct NpzArray {
    std::string name;
    ArchiveMember member;
    NpyHeader header;
};

struct NpzListing {
    std::vector<NpzArray> arrays;  ///< Those that have an axis.
    std::vector<Error> problems;
};

Error inMember(Error error, std::string_view member) {
    error.cause = fmt::format("in {}, {}", member, error.cause);
    error.offsetBytes.reset();
    return error;
}

Error damagedNpz(std::string cause) {
    return {.cause = std::move(cause), .fix = "download the file or save the arrays again", .kind = ErrorKind::Damaged};
}

StoredFile bytesOfMember(const DataFile& file, const ArchiveMember& member, ReadCaches& caches) {
    return {file.path, {*member.compression}, caches, member.dataOffsetBytes};
}

Result<NpyHeader> headerOfMember(const DataFile& file, const ArchiveMember& member, ReadCaches& caches) {
    if (!member.compression || member.isEncrypted) {
        return fail({.cause = "the data is encrypted, or compressed with something other than deflate",
                     .fix = "save it with numpy.savez or numpy.savez_compressed",
                     .kind = ErrorKind::Unsupported});
    }
    constexpr std::uint64_t bestDeflateRatio = 1032;
    const std::uint64_t roomBytes = file.stamp.sizeBytes - std::min(member.dataOffsetBytes, file.stamp.sizeBytes);
    const bool isDeflated = member.compression == Compression::Deflate;
    if (member.sizeBytes / (isDeflated ? bestDeflateRatio : 1) > roomBytes)
        return fail(damagedNpz(fmt::format("the declared {} cannot fit in the file", formatBytes(member.sizeBytes))));
    LS_TRY(requireLikelyInflation(roomBytes, member.sizeBytes));
    const StoredFile bytes = bytesOfMember(file, member, caches);
    // A pass leaves nothing in the caches, which would outlast `bytes`.
    StoredFile::Pass pass(bytes);
    return readNpyHeader(std::bind_front(&StoredFile::Pass::readAt, &pass));
}

Result<NpzListing> listNpz(const DataFile& file, ReadCaches& caches) {
    NpzListing listing;
    std::uint64_t headerBytes = 0;
    ArchiveReader archive(caches.readerOf(file.path), file.stamp.sizeBytes);
    for (std::uint64_t members = 0;; ++members) {
        auto next = archive.next();
        if (!next && members == 0 && !archive.hasInputFailed()) {
            LS_ASSIGN(const Bytes head, readHead(file.path));
            return fail(explainPlaceholder(head).value_or(
                damagedNpz("the archive is truncated or damaged: the directory at its end cannot be read")));
        }
        if (!next)
            listing.problems.push_back(damagedNpz("not all of the archive can be listed: " + next.error().cause));
        if (!next || !*next) return listing;
        if (members == limits::fieldsPerSample || headerBytes > 16 * limits::npyHeaderBytes) {
            return fail({.cause = fmt::format("the archive has over {} or {} of headers", formatCount(members, "array"),
                                              formatBytes(16 * limits::npyHeaderBytes)),
                         .fix = "stack the samples along the first axis of a few arrays",
                         .kind = ErrorKind::Unsupported});
        }
        ArchiveMember& member = **next;
        if (!member.name.ends_with(memberSuffix)) continue;
        auto header = headerOfMember(file, member, caches);
        if (!header) listing.problems.push_back(inMember(std::move(header.error()), member.name));
        if (!header || header->shape.empty()) continue;
        headerBytes += header->sizeBytes;
        std::string name = member.name.substr(0, member.name.size() - memberSuffix.size());
        listing.arrays.push_back({std::move(name), std::move(member), std::move(*header)});
    }
}

Result<void> chooseFields(std::vector<NpzArray>& arrays, const DatasetLocation& source, OpenedShards& described) {
    std::vector<ArrayLength> lengths;
    lengths.reserve(arrays.size());
    const auto holdsObjects = [](const NpzArray& array) { return holdsPythonObjects(array.header); };
    // If all do, the first gives the refusal.
    const bool hasOthers = !std::ranges::all_of(arrays, holdsObjects);
    for (const NpzArray& array : arrays) {
        lengths.push_back({array.name, static_cast<std::uint64_t>(array.header.shape[0]),
                           hasOthers && holdsObjects(array) ? "pickled Python objects" : ""});
    }
    LS_ASSIGN(const std::vector<bool> isField, chooseArrays(lengths, source, described));
    std::vector<NpzArray> fields;
    for (std::size_t at = 0; at < arrays.size(); ++at)
        if (isField[at]) fields.push_back(std::move(arrays[at]));
    arrays = std::move(fields);
    return {};
}

class NpzShard final : public ArrayShard {
public:
    NpzShard(DataFile file, std::vector<StoredArray> arrays, std::vector<Error> problems, ReadCaches& caches)
        : ArrayShard(std::move(arrays)), file_(std::move(file)), problems_(std::move(problems)), caches_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        publish(wholeSamples(), 0);
        // A checksum covers a whole member, so no read of a sample could verify it. An entry means that all have
        // passed.
        const IndexCache verified(file_.path, file_.stamp, "npz");
        if (!verified.load()) {
            verifyMembers(publish, stop);
            if (problems_.empty() && !stop.stop_requested() && file_.stamp.sizeBytes >= 4 * MiB) verified.store({0});
        }
        return std::move(problems_);
    }

private:
    void verifyMembers(const Publish& publish, const std::stop_token& stop) {
        ArchiveReader archive(caches_.readerOf(file_.path), file_.stamp.sizeBytes);
        std::vector<std::string> names;
        std::uint64_t lastDataOffset = 0;
        while (const auto member = archive.next().value_or(std::nullopt)) {
            if (stop.stop_requested()) return;
            names.push_back(member->name);
            lastDataOffset = member->dataOffsetBytes;
            if (const auto read = archive.verifyData(stop); !read) {
                problems_.push_back(damagedNpz(
                    fmt::format("{} fails its checksum or does not inflate, so any of its values may be wrong ({})",
                                member->name, read.error().cause)));
            }
            publish(wholeSamples(),
                    static_cast<double>(archive.position()) / static_cast<double>(file_.stamp.sizeBytes));
        }
        verifyNames(names, lastDataOffset);
    }

    /// No checksum covers a member's name, but the directory at the end repeats it. libarchive does not compare them.
    void verifyNames(const std::vector<std::string>& names, std::uint64_t lastDataOffset) {
        std::uint64_t directoryBytes = 128 * KiB;
        for (const std::string& name : names) directoryBytes += name.size() + 256;
        Bytes tail(std::min(directoryBytes, file_.stamp.sizeBytes - std::min(lastDataOffset, file_.stamp.sizeBytes)));
        if (!caches_.readExactly(file_.path, file_.stamp.sizeBytes - tail.size(), tail)) return;
        std::size_t place = 0;
        for (const std::string& name : names) {
            // libarchive normalises Unicode.
            if (readsAsText(name) && std::ranges::any_of(name, [](char byte) { return (byte & 0x80) != 0; })) continue;
            place = asText(tail).find(name, place);
            if (place == std::string_view::npos) place = asText(tail).find(name);
            if (name.empty() || place == std::string_view::npos)
                return problems_.push_back(damagedNpz(fmt::format(
                    "the name {:?} is not in the archive's directory, so one of the two is damaged", name)));
        }
    }

    const DataFile file_;
    std::vector<Error> problems_;
    ReadCaches& caches_;
};

OpenedArrays openNpz(const DataFile& file, const DatasetLocation& source, ReadCaches& caches, OpenedShards& described) {
    LS_ASSIGN(NpzListing listing, listNpz(file, caches));
    LS_TRY(chooseFields(listing.arrays, source, described));
    if (listing.arrays.empty()) {
        if (!listing.problems.empty()) return fail(listing.problems.front());
        return fail({.cause = "the archive is empty of arrays that have an axis of samples",
                     .fix = openSupportedFormat(),
                     .kind = ErrorKind::Unsupported});
    }
    std::vector<StoredArray> arrays;
    std::uint64_t columns = 0;
    for (const auto& [name, member, header] : listing.arrays) {
        auto layout = layoutOf(header, name);
        if (!layout) return fail(inMember(std::move(layout.error()), member.name));
        columns += layout->columns.size();
        if (columns > limits::fieldsPerSample) return fail(tooManyArrayFields());
        StoredArray& array = arrays.emplace_back(bytesOfMember(file, member, caches), std::move(*layout), caches);
        if (auto problem = array.measure(member.sizeBytes)) listing.problems.push_back(inMember(*problem, member.name));
    }
    return std::make_unique<NpzShard>(file, std::move(arrays), std::move(listing.problems), caches);
}

Result<OpenedShards> openNpzFiles(const DatasetLocation& source, ReadCaches& caches) {
    return openArrayFiles(source, [&](const DataFile& file, OpenedShards& described) {
        return openNpz(file, source, caches, described);
    });
}

/// A zip whose first member is an array. PyTorch's checkpoints are zips too.
bool hasNpzContent(ByteSpan head) {
    constexpr std::size_t nameOffset = 30;
    return head.size() > nameOffset && asText(head).starts_with("PK\x03\x04") &&
           asText(head).substr(nameOffset, loadUnaligned<std::uint16_t>(&head[26])).ends_with(memberSuffix);
}

}  // namespace

const Format& npzFormat() {
    static constexpr Format format{
        .name = "npz",
        .title = "NumPy archive",
        .description = "NumPy .npz files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".npz"}); },
        .matchesContent = hasNpzContent,
        .open = openNpzFiles,
        .rank = Rank::SideFile,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
