#include "core/datasets/formats/record_shard.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/archive_reader.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

// A record is a run of tar members that share a stem, with any skipped members before and among them.

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t tarBlockBytes = 512;

bool startsWithTarHeader(ByteSpan head) {
    constexpr std::size_t magicOffset = 257;
    return head.size() > magicOffset && asText(head).substr(magicOffset).starts_with("ustar");
}

/// The name up to the first dot of its last component. Empty for a hidden file, or one with no extension.
std::string_view stemOf(std::string_view name) {
    const std::size_t last = name.rfind('/') + 1;
    const std::size_t dot = name.find('.', last);
    return dot == name.npos || dot == last ? "" : name.substr(0, dot);
}

std::string_view stemOf(const ArchiveMember& member) {
    return member.isRegular ? stemOf(member.name) : "";
}

std::string extensionOf(const ArchiveMember& member) {
    return lowerCase(std::string_view(member.name).substr(stemOf(member).size() + 1));
}

Error brokenArchive(std::string cause) {
    return {.cause = std::move(cause),
            .fix = "download or write this shard again; the samples before this place still read",
            .kind = ErrorKind::Damaged};
}

class TarScanner {
public:
    TarScanner(const ReadAt& input, const RecordSink& sink, const std::stop_token& stop)
        : input_(input), sink_(sink), stop_(stop), archive_(input) {}

    Result<void> run() {
        while (!stop_.stop_requested()) {
            const std::uint64_t headerOffset = archive_.position();
            const auto next = archive_.next();
            if (!next) return failAtHeader(headerOffset, next.error());
            if (!*next) return finish(headerOffset);
            const ArchiveMember& member = **next;
            const std::string_view stem = stemOf(member);
            if (!stem.empty() && stem != stem_) {
                if (!endSample()) break;
                stem_ = stem;
            }
            if (const auto skipped = archive_.skipData(); !skipped) {
                if (stem.empty() && looksComplete()) endSample();
                return fail(errorInside(member, skipped.error()));
            }
            if (stem.empty()) continue;
            ++members_;
            sampleEnd_ = archive_.position();
        }
        return {};
    }

private:
    Error errorInside(const ArchiveMember& member, Error error) const {
        if (!archive_.hasInputFailed()) {
            return brokenArchive(fmt::format("the archive is cut short inside {}, which declares {}", member.name,
                                             formatCount(member.sizeBytes, "byte")));
        }
        error.cause = fmt::format("in {}, {}", member.name, error.cause);
        return error;
    }

    bool endSample() {
        if (members_ == 0) return true;
        membersBefore_ = std::exchange(members_, 0);
        return sink_(sampleEnd_);
    }

    /// The last resort, where nothing tells whether another member of the sample was to come.
    bool looksComplete() const { return membersBefore_ != 0 && members_ >= membersBefore_; }

    /// Whether the sample ended before a header that cannot be read, going by the name that is left of that.
    bool endsBefore(std::uint64_t headerOffset) const {
        constexpr std::size_t nameBytes = 100;
        Bytes field(nameBytes);
        field.resize(input_(headerOffset, field).value_or(0));
        const std::size_t end = asText(field).find('\0');
        const std::string_view name = asText(field).substr(0, end);
        // A long name is elsewhere: in an extended header's data, or partly in another field.
        const bool isPlain = end != name.npos && name.find('@') == name.npos && name.find("PaxHeader") == name.npos;
        if (!isPlain || (!name.empty() && stemOf(name).empty())) return looksComplete();
        return name.empty() || !std::string_view(stem_).ends_with(stemOf(name));
    }

    Result<void> failAtHeader(std::uint64_t headerOffset, const Error& error) {
        if (endsBefore(headerOffset)) endSample();
        if (archive_.hasInputFailed()) return fail(error);
        if (archive_.hasRunOut()) return fail(brokenArchive("the archive is cut short inside a member's header"));
        return fail(brokenArchive("a member's header is damaged, so the rest of the archive cannot be read"));
    }

    Result<void> finish(std::uint64_t markerOffset) {
        endSample();
        if (archive_.position() == markerOffset)
            return fail(brokenArchive("the archive stops with no end marker, so it may be cut short"));
        // This also takes a compressed stream as far as its checksum.
        Bytes block(64 * KiB);
        for (std::uint64_t offset = archive_.position(); !stop_.stop_requested();) {
            LS_ASSIGN(const std::size_t count, input_(offset, block));
            if (count == 0) break;
            if (asText(block).substr(0, count).find_first_not_of('\0') != std::string_view::npos) {
                return fail({.cause = "more data follows the archive's end marker, and is not read",
                             .fix = "if archives were joined with cat, keep them apart; else write this shard again",
                             .kind = ErrorKind::Damaged,
                             .offsetBytes = markerOffset});
            }
            offset += count;
        }
        return {};
    }

    const ReadAt& input_;
    const RecordSink& sink_;
    const std::stop_token& stop_;
    ArchiveReader archive_;
    std::string stem_;
    std::uint64_t sampleEnd_ = 0;
    std::uint64_t members_ = 0;
    std::uint64_t membersBefore_ = 0;  ///< Of the sample before.
};

struct SampleMember {
    ArchiveMember member;
    std::uint64_t headerOffset;
    std::uint64_t end;  ///< After its padding.
};

Result<std::vector<SampleMember>> membersOf(ByteSpan record) {
    std::vector<SampleMember> members;
    for (ArchiveReader archive(readerOf(record)); archive.position() < record.size();) {
        const std::uint64_t headerOffset = archive.position();
        auto next = archive.next();
        if (!next || !*next || !archive.skipData()) return fail(recordHasChanged());
        if (stemOf(**next).empty()) continue;
        if (!members.empty() && stemOf(**next) != stemOf(members[0].member)) return fail(recordHasChanged());
        const bool fits = (*next)->sizeBytes <= archive.position() - (*next)->dataOffsetBytes;
        if (!(*next)->compression || !fits || members.size() == limits::fieldsPerSample) {
            return fail({.cause = fmt::format("{} is a sparse file, or one of over {} in its sample", (*next)->name,
                                              formatCount(limits::fieldsPerSample)),
                         .fix = "write the archive without --sparse, and with a stem for each sample",
                         .kind = ErrorKind::Unsupported});
        }
        members.push_back({std::move(**next), headerOffset, archive.position()});
    }
    if (members.empty()) return fail(recordHasChanged());
    return members;
}

class TarRecords final : public RecordLayout {
public:
    std::string_view format() const override { return "webdataset"; }
    bool startsFile(ByteSpan head) const override { return startsWithTarHeader(head); }
    Result<void> scan(const ReadAt& input, const RecordSink& sink, const std::stop_token& stop) const override {
        return TarScanner(input, sink, stop).run();
    }

    Result<void> verify(ByteSpan record) const override {
        LS_TRY(membersOf(record));
        return {};
    }

    Result<std::vector<Field>> decode(ByteSpan record) const override {
        LS_ASSIGN(const std::vector<SampleMember> members, membersOf(record));
        std::vector<Field> fields{stringField("__key__", stemOf(members[0].member))};
        std::set<std::string> names{fields[0].name};
        for (const auto& [member, headerOffset, end] : members) {
            const ByteSpan data = record.subspan(member.dataOffsetBytes, member.sizeBytes);
            Field& field = fields.emplace_back(bytesField(extensionOf(member), {data.begin(), data.end()}));
            field.isJson = hasExtension(member.name, {".json"});
            if (names.insert(field.name).second) continue;
            return fail({.cause = fmt::format("{} repeats an extension within its sample", member.name),
                         .fix = "give each sample a stem of its own; a stem ends at the name's first dot",
                         .kind = ErrorKind::Damaged});
        }
        return fields;
    }

    std::vector<StoredRange> label(ByteSpan record) const override {
        std::vector<StoredRange> ranges;
        for (const auto& [member, headerOffset, end] : membersOf(record).value_or(std::vector<SampleMember>())) {
            const std::uint64_t block = member.dataOffsetBytes - tarBlockBytes;
            const std::uint64_t dataEnd = member.dataOffsetBytes + member.sizeBytes;
            ranges.insert(ranges.end(),
                          {{RangeRole::Header, "header", headerOffset, block - headerOffset},
                           {RangeRole::Key, "name", block, 100},
                           {RangeRole::Header, "header", block + 100, 24},
                           {RangeRole::Length, "length", block + 124, 12},
                           {RangeRole::Header, "header", block + 136, 12},
                           {RangeRole::Checksum, "checksum", block + 148, 8},
                           {RangeRole::Header, "header", block + 156, tarBlockBytes - 156},
                           {RangeRole::Value, extensionOf(member), member.dataOffsetBytes, member.sizeBytes},
                           {RangeRole::Padding, "padding", dataEnd, end - dataEnd}});
        }
        return ranges;
    }

    bool hasKeys() const override { return true; }

    std::string keyOf(const ReadAt& record) const override {
        ArchiveReader archive(record);
        while (const auto member = archive.next().value_or(std::nullopt))
            if (!stemOf(*member).empty()) return std::string(stemOf(*member));
        return {};
    }
};

const TarRecords tarRecords;

}  // namespace

const Format& webDatasetFormat() {
    static constexpr Format format{
        .name = "webdataset",
        .title = "WebDataset",
        .description = "WebDataset tar files",
        .matchesName =
            [](std::string_view name) { return hasExtension(withoutCompressionEnding(name), {".tar", ".tgz"}); },
        .matchesContent =
            [](ByteSpan head) {
                return startsWithTarHeader(head) || startsWithTarHeader(inflateHead(head, tarBlockBytes));
            },
        .open = [](const DatasetLocation& source, ReadCaches& caches) -> Result<OpenedShards> {
            OpenedShards contents = openRecordFiles(tarRecords, source, caches);
            contents.declared.areNamedByEnding = true;
            return contents;
        },
        .rank = Rank::SideFile,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
