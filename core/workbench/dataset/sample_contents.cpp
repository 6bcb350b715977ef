#include "core/workbench/dataset/sample_contents.h"

#include "core/base/file.h"
#include "core/datasets/check/checker.h"
#include "core/datasets/field_summary.h"
#include "core/workbench/dataset/frames.h"
#include "core/workbench/text/batch_text.h"

#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

constexpr std::string_view whiteSpace = " \t\r\n";

bool looksLikeJson(std::string_view text) {
    const std::size_t first = text.find_first_not_of(whiteSpace);
    const std::size_t second = text.find_first_not_of(whiteSpace, first + 1);
    if (first == std::string_view::npos || second == std::string_view::npos) return false;
    const char last = text[text.find_last_not_of(whiteSpace)];
    if (text[first] == '{') return last == '}' && (text[second] == '"' || text[second] == '}');
    return text[first] == '[' && last == ']' &&
           std::string_view("[]{\"-0123456789").find(text[second]) != std::string_view::npos;
}

void addText(FieldContents& contents, const Field& field) {
    // Three more bytes complete any character that the limit would split.
    std::string text = linesOf(field, SampleContents::mostTextBytes + 3);
    std::size_t shown = std::min<std::size_t>(text.size(), SampleContents::mostTextBytes);
    while (shown < text.size() && (text[shown] & 0xC0) == 0x80) ++shown;
    contents.textIsCut = shown < text.size();
    text.resize(shown);
    if (field.dtype != DType::String && !showsAsText(field.dtype, text)) return;
    if (field.isJson || (field.ends.size() == 1 && looksLikeJson(asText(field.data)))) contents.json = indentJson(text);
    contents.text = std::move(text);
}

void addFields(SampleContents& contents, const Tokenizer* tokenizer) {
    constexpr std::int64_t framesInViewer = 8;
    const std::vector<Field>& fields = contents.facts.sample.fields;
    for (const Field& field : fields) {
        FieldContents& entry = contents.fields.emplace_back(FieldContents{describeType(field)});
        if (isNumeric(field.dtype)) {
            entry.range = valueRangeOf(field);
            entry.sound = Sound::of(field, contents.hints.sampleRate);
            entry.frames = frameStripOf(field, framesInViewer);
            entry.isClassMask = isClassMask(field) && (field.dtype != DType::UInt8 || entry.range.highest < 64 ||
                                                       isCalledMask(field.name, contents.hints));
            if (tokenizer && holdsTokens(field, fields.size()) && valueCount(field) <= BatchText::mostTokens)
                entry.text = tokenizer->decode(wholeNumbersOf(field));
        } else if (mediumOf(field) == Medium::Sound) {
            if (Result<Sound> sound = Sound::decode(field.data))
                entry.sound = std::move(*sound);
            else
                contents.facts.error = placedInSample(std::move(sound.error()), contents.facts.sample, field);
        } else if (!isEncodedImage(field)) {
            addText(entry, field);
            entry.conversation = conversationIn(field, fields);
        } else if (Result<Image> image = decodeImage(field.data)) {
            entry.pixels = Field{
                field.name, DType::UInt8, {image->height, image->width, image->channels}, std::move(image->pixels)};
            entry.range = valueRangeOf(*entry.pixels);
        } else {
            contents.facts.error = placedInSample(std::move(image.error()), contents.facts.sample, field);
        }
    }
}

}  // namespace

std::string describeType(const Field& field) {
    if (auto media = mediumOf(field) ? describeMedia(field.data) : std::nullopt) return *media;
    return field.shape.empty() ? std::string(nameOf(field.dtype))
                               : fmt::format("{} {}", nameOf(field.dtype), formatShape(field.shape));
}

FieldHints hintsOf(const Dataset& dataset, std::span<const Field> fields) {
    constexpr std::int64_t lowestRate = 1000;
    FieldHints hints{.classes = dataset.info().classes};
    if (!dataset.info().declared.boxes.empty()) hints.boxFormat = BoxFormat::Xyxy;
    for (const Field& field : fields) {
        if (!field.name.ends_with("sampling_rate") && !field.name.ends_with("sample_rate")) continue;
        if (const std::vector<std::int64_t> rate = wholeNumbersOf(field); rate.size() == 1 && rate[0] >= lowestRate)
            hints.sampleRate = rate[0];
    }
    return hints;
}

std::string linesOf(const Field& field, std::uint64_t mostBytes) {
    std::string lines;
    for (std::size_t position = 0; position < field.ends.size() && lines.size() < mostBytes; ++position) {
        if (position > 0) lines += '\n';
        lines += asText(field.stringAt(position)).substr(0, mostBytes - lines.size());
    }
    return lines;
}

std::string indentJson(std::string_view json) {
    constexpr std::size_t deepestIndent = 32;
    std::string indented;
    std::vector<bool> flat;  // For each open bracket: it holds plain values only, which stay on one line.
    const auto newLine = [&] { indented.append("\n").append(2 * std::min(flat.size(), deepestIndent), ' '); };
    for (std::size_t at = 0; at < json.size(); ++at) {
        const char letter = json[at];
        if (letter == '"') {
            const std::size_t start = at;
            for (++at; at < json.size() && json[at] != '"';) at += json[at] == '\\' ? 2 : 1;
            indented += json.substr(start, at - start + 1);
        } else if (letter == '{' || letter == '[') {
            const std::size_t next = json.find_first_of("[]{}\"", at + 1);
            flat.push_back(next == std::string_view::npos || json[next] == ']' || json[next] == '}');
            indented += letter;
            if (!flat.back()) newLine();
        } else if ((letter == '}' || letter == ']') && !flat.empty()) {
            const bool wasFlat = flat.back();
            flat.pop_back();
            if (!wasFlat) newLine();
            indented += letter;
        } else if (flat.empty() || whiteSpace.find(letter) == std::string_view::npos) {
            indented += letter;
            if (letter == ',' && !flat.empty() && !flat.back())
                newLine();
            else if (letter == ',' || letter == ':')
                indented += ' ';
        }
    }
    return indented;
}

SampleContents SampleContents::load(const Dataset& dataset, std::uint64_t index, const Tokenizer* tokenizer) {
    SampleContents contents{.facts = SampleFacts::read(dataset, index),
                            .stored = dataset.readStored(index, mostStoredBytes).value_or(Bytes()),
                            .framing = dataset.framing(index).value_or(std::vector<StoredRange>())};
    const std::string_view record = asText(contents.stored);
    if (record.size() <= mostTextBytes && looksLikeJson(record) && readsAsText(record))
        contents.storedJson = indentJson(record);
    contents.hints = hintsOf(dataset, contents.facts.sample.fields);
    addFields(contents, tokenizer);
    return contents;
}

SampleContents SampleContents::of(Sample sample, const FieldHints& hints, const Tokenizer* tokenizer) {
    SampleContents contents{.facts = {.sample = std::move(sample)}, .isSample = false, .hints = hints};
    contents.facts.pictures.resize(contents.facts.sample.fields.size());
    addFields(contents, tokenizer);
    return contents;
}

SampleContents SampleContents::around(const Error& problem) {
    constexpr std::uint64_t reachBytes = 4 * KiB;
    const std::uint64_t offset = problem.offsetBytes.value_or(0);
    const std::uint64_t start = (offset - std::min(offset, reachBytes)) / 32 * 32;
    SampleContents contents{.facts = {.error = problem}, .isSample = false};
    if (const Result<File> file = File::openForReading(problem.file)) {
        contents.stored.resize(2 * reachBytes);
        contents.stored.resize(file->readUpTo(start, contents.stored).value_or(0));
    }
    contents.facts.sample.origin = {problem.file, start, contents.stored.size()};
    return contents;
}

const Field* SampleContents::numbersOf(std::size_t position) const {
    if (position >= fields.size()) return nullptr;
    if (fields[position].pixels) return &*fields[position].pixels;
    const Field& field = facts.sample.fields[position];
    return isNumeric(field.dtype) ? &field : nullptr;
}

}  // namespace loaderscope::inline workbench
