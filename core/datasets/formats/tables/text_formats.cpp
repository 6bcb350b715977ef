#include "core/datasets/formats/tables/text_shard.h"

namespace loaderscope::inline datasets {
namespace {

/// Takes the first line that is not blank from the text.
std::string_view takeLine(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    return trimmedText(line);
}

bool looksLikeObject(std::string_view line) {
    return line.starts_with('{') && line.ends_with('}');
}

/// One object is not enough: files of metadata look like that.
bool startsWithTwoObjects(std::string_view text) {
    const std::string_view first = takeLine(text);
    return looksLikeObject(first) && first.find('\0') == first.npos && takeLine(text).starts_with('{');
}

bool isJsonLinesFile(const std::filesystem::path& path, ByteSpan head) {
    const std::string text = textOfHead(head);
    if (startsWithTwoObjects(text)) return true;
    if (!asText(head).starts_with("{\"") || text.find('\n') != text.npos) return false;
    // The first line is longer than the head.
    const auto file = File::openForReading(path);
    Bytes start(MiB);
    start.resize(file ? file->readUpTo(0, start).value_or(0) : 0);
    return startsWithTwoObjects(asText(start));
}

std::optional<Error> explainJsonDocument(std::string_view head) {
    const std::string_view first = takeLine(head);
    if ((!first.starts_with('[') && first != "{") || looksLikeObject(takeLine(head))) return std::nullopt;
    return Error{.cause = "it is JSON, but not JSON Lines, which has one object on each line",
                 .fix = first == "{" ? "convert it, as with `jq -c . FILE > data.jsonl`"
                                     : "convert it, as with `jq -c '.[]' FILE > data.jsonl`",
                 .kind = ErrorKind::Unsupported};
}

constexpr TextFormat jsonLinesText{
    .name = "jsonl",
    .syntaxOf = [](const std::filesystem::path& /*file*/) { return makeJsonLinesSyntax(); },
    .explainOtherText = explainJsonDocument,
};

bool hasTsvName(std::string_view name) {
    return hasExtension(name, {".tsv", ".tsv.gz"});
}

constexpr TextFormat csvText{
    .name = "csv",
    .syntaxOf = [](const std::filesystem::path& file) { return makeCsvSyntax(hasTsvName(file.native()) ? '\t' : ','); },
};

}  // namespace

const Format& jsonLinesFormat() {
    static constexpr Format format{
        .name = jsonLinesText.name,
        .title = "JSON Lines",
        .description = "JSON Lines",
        .matchesName =
            [](std::string_view name) {
                return hasExtension(name, {".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz", ".json.gz"});
            },
        .open = [](const DatasetLocation& source,
                   ReadCaches& caches) { return openTextFiles(jsonLinesText, source, caches); },
        .matchesFile = isJsonLinesFile,
        .isOftenSideFile = true,
    };
    return format;
}

const Format& csvFormat() {
    static constexpr Format format{
        .name = csvText.name,
        .title = "CSV",
        .description = "CSV or TSV tables",
        .matchesName =
            [](std::string_view name) { return hasTsvName(name) || hasExtension(name, {".csv", ".csv.gz"}); },
        .open = [](const DatasetLocation& source,
                   ReadCaches& caches) { return openTextFiles(csvText, source, caches); },
        .isOftenSideFile = true,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
