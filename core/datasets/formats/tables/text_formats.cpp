#include "core/datasets/formats/tables/text_shard.h"
#include "core/datasets/opening/foreign_files.h"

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

bool isJsonArrayFile(ByteSpan head) {
    const std::string text = textOfHead(head);
    const std::string_view start = trimmedText(text);
    return start.starts_with('[') && trimmedText(start.substr(1)).starts_with('{') && start.find('\0') == start.npos;
}

std::optional<Error> explainJsonDocument(std::string_view head) {
    const std::string_view first = takeLine(head);
    if ((!first.starts_with('[') && first != "{") || looksLikeObject(takeLine(head))) return std::nullopt;
    return Error{.cause = "it is JSON, but not JSON Lines, which has one object on each line",
                 .fix = first == "{" ? "convert it, as with `jq -c . FILE > data.jsonl`"
                                     : "if it is an array of objects, give --format json",
                 .kind = ErrorKind::Unsupported};
}

template <auto makeSyntax>
std::unique_ptr<TextSyntax> plainSyntax(const std::filesystem::path& /*file*/, const OpenOptions& /*options*/) {
    return makeSyntax();
}

template <const TextFormat& format> Result<OpenedShards> openText(const DatasetLocation& source, ReadCaches& caches) {
    return openTextFiles(format, source, caches);
}

bool hasTextEnding(std::string_view name, std::initializer_list<std::string_view> endings) {
    return hasExtension(withoutCompressionEnding(name), endings);
}

constexpr TextFormat jsonLinesText{"jsonl", plainSyntax<makeJsonLinesSyntax>, explainJsonDocument};
constexpr TextFormat jsonArrayText{"json", plainSyntax<makeJsonArraySyntax>};
constexpr TextFormat linesText{"text", plainSyntax<makeLineSyntax>};
constexpr TextFormat csvText{
    .name = "csv",
    .syntaxOf =
        [](const std::filesystem::path& file, const OpenOptions& options) {
            return makeCsvSyntax(hasTextEnding(file.native(), {".tsv"}) ? '\t' : ',', options);
        },
    .hasColumns = true,
};

}  // namespace

const Format& jsonLinesFormat() {
    static constexpr Format format{
        .name = jsonLinesText.name,
        .title = "JSON Lines",
        .description = "JSON Lines",
        .matchesName =
            [](std::string_view name) {
                return hasTextEnding(name, {".jsonl", ".ndjson"}) || hasExtension(name, {".json.gz", ".json.zst"});
            },
        .open = openText<jsonLinesText>,
        .matchesFile = isJsonLinesFile,
        .rank = Rank::SideFile,
        .isText = true,
    };
    return format;
}

/// No name shows it, since most .json files are settings.
const Format& jsonArrayFormat() {
    static constexpr Format format{
        .name = jsonArrayText.name,
        .title = "JSON array",
        .description = "a JSON array of objects",
        .matchesContent = isJsonArrayFile,
        .open = openText<jsonArrayText>,
        .rank = Rank::LastResort,
        .isText = true,
    };
    return format;
}

const Format& csvFormat() {
    static constexpr Format format{
        .name = csvText.name,
        .title = "CSV",
        .description = "CSV or TSV tables",
        .matchesName = [](std::string_view name) { return hasTextEnding(name, {".csv", ".tsv"}); },
        .open = openText<csvText>,
        .rank = Rank::SideFile,
        .isText = true,
    };
    return format;
}

const Format& textFormat() {
    static constexpr Format format{
        .name = linesText.name,
        .title = "Plain text",
        .description = ".txt files with a sample on each line",
        .matchesName = [](std::string_view name) { return hasTextEnding(name, {".txt"}); },
        .open = openText<linesText>,
        .isCompanion = isAboutDataset,
        .rank = Rank::LastResort,
        .isText = true,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
