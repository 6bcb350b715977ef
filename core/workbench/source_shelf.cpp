#include "core/workbench/source_shelf.h"

#include "core/base/file.h"
#include "core/base/units.h"
#include "core/record/examples.h"

namespace loaderscope {

const SourceText& SourceShelf::find(const Catalog& catalog, const std::string& file) {
    constexpr std::size_t maxFiles = 64;
    constexpr std::uint64_t maxSourceBytes = 2 * MiB;
    if (texts_.size() >= maxFiles && !texts_.contains(file)) texts_.clear();
    const auto [entry, isNew] = texts_.try_emplace(file);
    SourceText& source = entry->second;
    if (const auto kept = catalog.sourceFiles.find(file); kept != catalog.sourceFiles.end()) {
        if (!source.text || source.isFromDisk) source = {std::make_shared<const std::string>(kept->second)};
    } else if (isNew && file.starts_with('/')) {
        const Result<Bytes> bytes = readWholeFile(file, maxSourceBytes);
        if (bytes && !bytes->empty() && asText(*bytes).find('\0') == std::string_view::npos)
            source = {std::make_shared<const std::string>(asText(*bytes)), true};
    }
    return source;
}

bool SourceShelf::illustrate(Inspection& inspection, const Catalog& catalog, const std::optional<SourcePlace>& chosen) {
    bool isNamed = false;
    for (InspectionSection& section : inspection.sections) {
        if (section.rows.empty()) continue;
        const bool hasChosen = chosen && std::ranges::count(section.rows, chosen, &InspectionRow::place) > 0;
        isNamed |= hasChosen;
        const std::optional<SourcePlace>& place = hasChosen ? chosen : section.rows.front().place;
        if (!place || (section.source && !hasChosen)) continue;
        const SourceText& source = find(catalog, place->file);
        section.source = source.text ? excerptAround(*source.text, *place) : std::nullopt;
    }
    return isNamed;
}

std::filesystem::path sourceFolderOf(const Catalog& catalog, const std::filesystem::path& trace) {
    return catalog.attribute("example").empty() ? trace.parent_path() : exampleSourceFolder();
}

}  // namespace loaderscope
