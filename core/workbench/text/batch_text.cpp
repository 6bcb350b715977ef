#include "core/workbench/text/batch_text.h"

#include "core/base/units.h"

#include <algorithm>

namespace loaderscope::inline workbench {
namespace {

/// By positions that start again, or else by stop tokens in a row that has no other special ones, as a chat has.
void markDocuments(TextRow& row, bool hasPositions, const Tokenizer* tokenizer) {
    const bool goesByStops = !hasPositions && tokenizer && std::ranges::none_of(row.attendedIds, [&](std::int64_t id) {
        return tokenizer->isSpecial(id) && id != tokenizer->stop();
    });
    for (std::size_t at = 1; at < row.tokens.size(); ++at) {
        Token& token = row.tokens[at];
        const Token& before = row.tokens[at - 1];
        const bool followsStop = goesByStops && at > 1 && row.tokens[at - 2].isAttended &&
                                 before.id == tokenizer->stop() && token.id != before.id;
        token.beginsDocument = token.isAttended && before.isAttended &&
                               (followsStop || (hasPositions && token.position == 0 && before.position > 0));
        row.documents += token.beginsDocument;
    }
}

}  // namespace

std::vector<std::int64_t> wholeNumbersOf(const Field& field) {
    std::vector<std::int64_t> numbers;
    if (!isNumeric(field.dtype) || isFloating(field.dtype)) return numbers;
    constexpr double limit = 9e18;
    for (std::size_t at = 0; at < field.data.size(); at += elementBytes(field.dtype))
        numbers.push_back(
            static_cast<std::int64_t>(std::clamp(elementAsDouble(field.dtype, &field.data[at]), -limit, limit)));
    return numbers;
}

bool holdsTokens(const Field& field, std::size_t fieldsInSample) {
    if (!isNumeric(field.dtype) || isFloating(field.dtype) || elementBytes(field.dtype) < 2 || field.shape.size() != 1)
        return false;
    const std::string_view name = field.name;
    return fieldsInSample == 1 || name.ends_with("input_ids") || name.ends_with("tokens") ||
           name.ends_with("token_ids") || name == "ids" || name == "text";
}

TextRow TextRow::of(const RowNumbers& numbers, const Tokenizer* tokenizer) {
    const std::size_t count = numbers.ids.size();
    const auto has = [&](const std::vector<std::int64_t>& list) { return list.size() >= count && count > 0; };
    TextRow row{.tokens = std::vector<Token>(count),
                .hasLabels = has(numbers.labels),
                .hasLoss = has(numbers.labels) || has(numbers.lossMask)};
    const std::optional<std::int64_t> padding =
        tokenizer && tokenizer->padding() != tokenizer->stop() ? tokenizer->padding() : std::nullopt;
    for (std::size_t at = 0; at < count; ++at) {
        Token& token = row.tokens[at];
        token.id = numbers.ids[at];
        token.position = has(numbers.positions) ? numbers.positions[at] : static_cast<std::int64_t>(at);
        token.isAttended = has(numbers.mask) ? numbers.mask[at] != 0 : token.id >= 0 && token.id != padding;
        if (token.isAttended) row.attendedIds.push_back(token.id);
        token.label = row.hasLabels ? numbers.labels[at] : 0;
        if (row.hasLabels ? token.label < 0 : !has(numbers.lossMask) || numbers.lossMask[at] == 0) continue;
        const bool isHidden = row.hasLabels && tokenizer && tokenizer->isSpecial(token.id);
        row.trainedIds.push_back(numbers.isShifted || isHidden ? token.label : token.id);
        if (const std::size_t predicted = at + (numbers.isShifted ? 1 : 0); predicted < count)
            row.tokens[predicted].isTrained = true;
    }
    std::vector<std::string> pieces = tokenizer ? tokenizer->pieces(row.attendedIds) : std::vector<std::string>();
    auto piece = pieces.begin();
    for (Token& token : row.tokens) {
        if (token.isAttended && piece != pieces.end()) token.text = std::move(*piece++);
    }
    markDocuments(row, has(numbers.positions), tokenizer);
    return row;
}

std::string TextRow::summary() const {
    std::string text = (isExcerpt ? "the first " : "") + formatCount(attendedIds.size(), "token");
    if (documents > 1) text += " in " + formatCount(documents, "document");
    if (hasLoss) text += ", " + (trainedIds.empty() ? "none" : formatCount(trainedIds.size())) + " trained";
    return seemsCut ? text + ": seems cut at the longest length" : text;
}

void BatchText::compareRows(std::size_t longest) {
    std::size_t shortest = SIZE_MAX;
    for (const TextRow& row : rows) {
        longest = std::max(longest, row.attendedIds.size());
        shortest = std::min(shortest, row.attendedIds.size());
    }
    const auto isClosed = [&](const TextRow& row) {
        const auto ending = std::span(row.attendedIds).last(std::min<std::size_t>(row.attendedIds.size(), 3));
        return tokenizer && std::ranges::any_of(ending, [&](std::int64_t id) { return tokenizer->isSpecial(id); });
    };
    // Blocks for pre-training are all of one length, and are not cut short of anything.
    const bool endsShow = shortest < longest && std::ranges::any_of(rows, isClosed);
    std::size_t compared = 0;
    sharedPrefix = SIZE_MAX;
    for (TextRow& row : rows) {
        row.seemsCut =
            !row.isExcerpt && row.attendedIds.size() == longest && !isClosed(row) && (endsShow || row.trainsNothing());
        if (row.title != rows.front().title) continue;
        ++compared;
        const auto differs = std::ranges::mismatch(row.attendedIds, rows.front().attendedIds).in1;
        sharedPrefix = std::min<std::size_t>(sharedPrefix, differs - row.attendedIds.begin());
    }
    if (compared < 2) sharedPrefix = 0;
}

BatchText BatchText::ofSamples(std::span<const Sample> samples, Tokenizer::Pointer tokenizer) {
    BatchText text{.tokenizer = std::move(tokenizer)};
    std::size_t tokens = 0;
    for (std::uint32_t slot = 0; slot < samples.size(); ++slot) {
        const std::vector<Field>& fields = samples[slot].fields;
        for (const Field& field : fields) {
            if (!holdsTokens(field, fields.size())) continue;
            tokens += field.data.size() / elementBytes(field.dtype);
            text.lacksRows = tokens > mostTokens;
            if (text.lacksRows) break;
            const std::string prefix =
                field.name.substr(0, field.name.ends_with("input_ids") ? field.name.size() - 9 : 0);
            const auto beside = [&](const char* name) {
                const auto found = std::ranges::find(fields, prefix + name, &Field::name);
                return found == fields.end() || found->shape != field.shape ? std::vector<std::int64_t>()
                                                                            : wholeNumbersOf(*found);
            };
            TextRow& row =
                text.rows.emplace_back(TextRow::of({wholeNumbersOf(field), beside("attention_mask"), beside("labels"),
                                                    beside("completion_mask"), beside("position_ids")},
                                                   text.tokenizer.get()));
            row.slot = slot;
            row.title = prefix.substr(0, prefix.find_last_not_of("_.") + 1);
        }
    }
    text.compareRows(0);
    return text;
}

}  // namespace loaderscope::inline workbench
