#pragma once

#include "core/datasets/sample.h"
#include "core/workbench/text/tokenizer.h"

namespace loaderscope::inline workbench {

struct Token {
    std::int64_t id = 0;
    std::int64_t label = 0;     ///< The one in the same place, if the row has labels.
    std::int64_t position = 0;  ///< What the model is told, or else its place in the row.
    bool isAttended = true;
    bool isTrained = false;       ///< The model is to predict it.
    bool beginsDocument = false;  ///< Other than the row's first.
    std::string text;
};

/// One sequence's numbers. All but the ids may be empty.
struct RowNumbers {
    std::vector<std::int64_t> ids;
    std::vector<std::int64_t> mask;
    std::vector<std::int64_t> labels;
    std::vector<std::int64_t> lossMask;
    std::vector<std::int64_t> positions;
    bool isShifted = false;  ///< Each label is the next token.
};

struct TextRow {
    /// `tokenizer` may be null.
    static TextRow of(const RowNumbers& numbers, const Tokenizer* tokenizer);
    /// "61 tokens in 2 documents, 14 trained"
    std::string summary() const;
    bool trainsNothing() const { return hasLoss && trainedIds.empty() && !attendedIds.empty(); }

    std::optional<std::uint32_t> slot;  ///< Absent where samples are packed into fewer rows.
    std::string title;                  ///< "chosen", "target"; empty for a sample's only row.
    std::vector<Token> tokens;
    std::vector<std::int64_t> attendedIds;
    std::vector<std::int64_t> trainedIds;
    std::size_t documents = 1;
    bool hasLabels = false;
    bool hasLoss = false;    ///< It is known which tokens carry loss.
    bool seemsCut = false;   ///< It is as long as any, and does not end in a special token.
    bool isExcerpt = false;  ///< Only its first tokens were kept.
};

/// A batch as people read it.
struct BatchText {
    static constexpr std::size_t mostTokens = 1 << 19;

    /// Of a dataset's samples, in slot order.
    static BatchText ofSamples(std::span<const Sample> samples, Tokenizer::Pointer tokenizer);
    /// Call it once the rows are in. `longest` is the most tokens that an earlier batch's rows have had.
    void compareRows(std::size_t longest);

    std::vector<TextRow> rows;
    Tokenizer::Pointer tokenizer;  ///< Null if none was found.
    std::size_t sharedPrefix = 0;  ///< How many attended tokens all rows of the first title begin with.
    bool lacksRows = false;        ///< There were more than `mostTokens`.
};

/// Empty unless it is of whole numbers.
std::vector<std::int64_t> wholeNumbersOf(const Field& field);
/// Whether a dataset's field is taken for token ids, once there is a tokenizer.
bool holdsTokens(const Field& field, std::size_t fieldsInSample);

}  // namespace loaderscope::inline workbench
