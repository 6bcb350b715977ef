#pragma once

#include "core/base/units.h"
#include "core/datasets/survey/sample_facts.h"
#include "core/workbench/dataset/annotations.h"
#include "core/workbench/dataset/sound.h"
#include "core/workbench/text/conversation.h"
#include "core/workbench/text/tokenizer.h"

namespace loaderscope::inline workbench {

struct FieldContents {
    std::string type;                 ///< "JPEG 375×490×3", "int64 [1]"
    std::optional<Field> pixels;      ///< An encoded picture, decoded.
    ValueRange range;                 ///< Of `pixels` if there are any.
    std::optional<std::string> text;  ///< If it reads as text, or is tokens. The strings of a list get a line each.
    std::optional<std::string> json;  ///< Indented.
    bool textIsCut = false;
    std::vector<ChatTurn> conversation;
    std::optional<Sound> sound;
    std::optional<Field> frames;  ///< A clip's, side by side.
    bool isClassMask = false;
};

/// All of one sample, ready to be looked into.
struct SampleContents {
    static constexpr std::uint64_t mostTextBytes = 64 * KiB;
    static constexpr std::uint64_t mostStoredBytes = 16 * MiB;

    /// Its `facts.error` is also set by a picture that does not decode.
    static SampleContents load(const Dataset& dataset, std::uint64_t index, const Tokenizer* tokenizer = nullptr);
    /// Values that belong to no dataset.
    static SampleContents of(Sample sample, const FieldHints& hints = {}, const Tokenizer* tokenizer = nullptr);
    /// No sample, but the bytes of a file around a problem that belongs to none.
    static SampleContents around(const Error& problem);

    /// The field's numbers: its pixels if it is a picture. Null if it has none.
    const Field* numbersOf(std::size_t position) const;

    SampleFacts facts;
    bool isSample = true;
    FieldHints hints;
    std::string mainField;              ///< Empty unless it is known which to show first.
    std::optional<PictureMarks> marks;  ///< That field's, where they are known better than from these values.
    std::vector<FieldContents> fields;  ///< One for each of `facts.sample.fields`.
    Bytes stored;                       ///< The start of its record; empty where the format has no records.
    std::vector<StoredRange> framing;
    std::optional<std::string> storedJson;  ///< The record, indented, if it is JSON and not too long.
};

/// "JPEG 375×490×3", "int64 [1]"
std::string describeType(const Field& field);
/// Its classes, and a rate that the sample holds.
FieldHints hintsOf(const Dataset& dataset, std::span<const Field> fields);
/// The strings of a field, a line each.
std::string linesOf(const Field& field, std::uint64_t mostBytes);
/// Changes white space only, so numbers and the order of keys stay as stored, and a cut text is no obstacle.
std::string indentJson(std::string_view json);

}  // namespace loaderscope::inline workbench
