#include "core/workbench/builders/source_files.h"

#include "core/base/checksum.h"
#include "core/base/file.h"
#include "core/base/units.h"
#include "core/sources/record/examples.h"
#include "core/sources/record/symbols/cell_copies.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace loaderscope::inline workbench {
namespace {

constexpr std::uint64_t maxSourceBytes = 2 * MiB;

SourceListing listingOfText(std::string_view text) {
    constexpr std::size_t maxLineBytes = 1000;
    SourceListing listing;
    for (std::uint32_t number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        listing.lines.push_back({number, std::string(line.substr(0, std::min(line.find('\r'), maxLineBytes)))});
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return listing;
}

/// A trace may name any path, so nothing is opened before it is known to be a small ordinary file.
std::optional<std::string> readSourceFile(const std::filesystem::path& path, std::optional<std::uint64_t> wantedBytes) {
    std::error_code failure;
    const std::uint64_t size = std::filesystem::file_size(path, failure);
    if (failure || size != wantedBytes.value_or(size) || size > maxSourceBytes) return std::nullopt;
    const Result<Bytes> bytes = readWholeFile(path, size);
    return bytes ? std::optional(std::string(asText(*bytes))) : std::nullopt;
}

/// Where the run had it, or else below `folder`, as when a trace is brought to another copy of the project.
std::optional<std::string> readUnchanged(const event::SourceFileSeen& seen, const std::filesystem::path& folder) {
    constexpr std::size_t mostPlaces = 32;
    std::vector places{folder / seen.path, pathOfCellCopy(seen.checksum, seen.bytes)};
    for (std::size_t slash = seen.path.rfind('/');
         slash != std::string::npos && slash > 0 && places.size() < mostPlaces; slash = seen.path.rfind('/', slash - 1))
        places.push_back(folder / seen.path.substr(slash + 1));
    for (const std::filesystem::path& place : places) {
        std::optional<std::string> text = readSourceFile(place, seen.bytes);
        if (text && crc32c(asBytes(*text)) == seen.checksum) return text;
    }
    return std::nullopt;
}

std::string whyNotOnDisk(const event::SourceFileSeen& seen, const std::filesystem::path& folder) {
    const std::filesystem::path path = folder / seen.path;
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return "is not on this machine";
    if (seen.bytes > maxSourceBytes) return "is over " + formatBytes(maxSourceBytes);
    return File::openForReading(path) ? "has changed since the run" : "cannot be read";
}

auto keptLinesOf(const Catalog& catalog, const std::string& file) {
    return std::ranges::subrange(catalog.sourceLines.lower_bound({file, 0}),
                                 catalog.sourceLines.upper_bound({file, ~0U}));
}

std::optional<SourceListing> listingOfFile(const Catalog& catalog, const std::string& file,
                                           const std::filesystem::path& folder) {
    if (const auto kept = catalog.sourceFiles.find(file); kept != catalog.sourceFiles.end())
        return listingOfText(kept->second);
    const auto seen = catalog.seenSourceFiles.find(file);
    if (seen == catalog.seenSourceFiles.end()) {
        // Of a library's files, and of those that a snapshot names, the trace knows only the path.
        const std::optional<std::string> text = file.starts_with('/') ? readSourceFile(file, {}) : std::nullopt;
        if (!text || text->empty() || text->find('\0') != std::string::npos) return std::nullopt;
        SourceListing listing = listingOfText(*text);
        listing.mayHaveChanged = true;
        return listing;
    }
    if (const std::optional<std::string> text = readUnchanged(seen->second, folder)) return listingOfText(*text);
    SourceListing listing{.whyIncomplete = fmt::format(
                              "{} {}, and the trace holds only the lines that findings cite. To keep all of it, record "
                              "with --keep-source.",
                              std::filesystem::path(file).filename().native(), whyNotOnDisk(seen->second, folder))};
    for (const auto& [place, text] : keptLinesOf(catalog, file)) listing.lines.push_back({place.second, text});
    return listing;
}

/// Absent if the listing lacks that line.
std::optional<SourceExcerpt> excerptAround(const SourceListing& listing, const SourcePlace& place) {
    constexpr std::ptrdiff_t contextLines = 2;
    const std::vector<SourceListing::Line>& lines = listing.lines;
    const auto cited = std::ranges::lower_bound(lines, place.line, {}, &SourceListing::Line::number);
    if (cited == lines.end() || cited->number != place.line) return std::nullopt;
    SourceExcerpt excerpt{place.file, place.line};
    const auto end = cited + std::min(contextLines + 1, lines.end() - cited);
    for (auto line = cited - std::min(contextLines, cited - lines.begin()); line != end; ++line) {
        const bool adjoins = line - cited == std::int64_t{line->number} - place.line;
        if (!adjoins) continue;
        if (excerpt.lines.empty()) excerpt.firstLine = line->number;
        excerpt.lines.push_back(line->text);
    }
    return excerpt;
}

}  // namespace

std::shared_ptr<const SourceListing> SourceFiles::find(const Catalog& catalog, const std::string& file) {
    constexpr std::size_t maxFiles = 64;
    if (entries_.size() >= maxFiles && !entries_.contains(file)) entries_.clear();
    const std::size_t facts = catalog.sourceFiles.count(file) + catalog.seenSourceFiles.count(file) +
                              static_cast<std::size_t>(std::ranges::distance(keptLinesOf(catalog, file)));
    const auto [place, isNew] = entries_.try_emplace(file);
    Entry& entry = place->second;
    if (std::exchange(entry.factsInTrace, facts) == facts && !isNew) return entry.listing;
    // What was once read as the run's text stays so, though the user goes on to edit the file.
    if (entry.listing && entry.listing->whyIncomplete.empty() && !entry.listing->mayHaveChanged) return entry.listing;
    std::optional<SourceListing> listing = listingOfFile(catalog, file, folder_);
    entry.listing = listing ? std::make_shared<const SourceListing>(std::move(*listing)) : nullptr;
    return entry.listing;
}

bool SourceFiles::illustrate(Inspection& inspection, const Catalog& catalog, const std::optional<SourcePlace>& chosen) {
    bool isNamed = false;
    for (InspectionSection& section : inspection.sections) {
        if (section.rows.empty()) continue;
        const bool hasChosen = chosen && std::ranges::count(section.rows, chosen, &InspectionRow::place) > 0;
        isNamed |= hasChosen;
        const std::optional<SourcePlace>& place = hasChosen ? chosen : section.rows.front().place;
        if (const auto listing = place ? find(catalog, place->file) : nullptr)
            section.source = excerptAround(*listing, *place);
    }
    return isNamed;
}

std::filesystem::path sourceFolderOf(const Catalog& catalog, const std::filesystem::path& trace) {
    if (!catalog.attribute("example").empty()) return exampleSourceFolder();
    std::error_code ignored;
    return std::filesystem::is_directory(trace, ignored) ? trace : trace.parent_path();
}

}  // namespace loaderscope::inline workbench
