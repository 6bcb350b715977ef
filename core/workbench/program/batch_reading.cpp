#include "core/workbench/program/batch_reading.h"

#include <nlohmann/json.hpp>

namespace loaderscope::inline workbench {
namespace {

/// Null unless it has rows.
const CapturedTensor* matrixNamed(const BatchValues& values, const std::string& name) {
    const auto field = std::ranges::find(values.fields(), name, &CapturedField::name);
    if (field == values.fields().end() || field->isList()) return nullptr;
    const CapturedTensor& tensor = field->parts.front();
    return tensor.hasData && tensor.keptShape.size() == 2 && !tensor.data.empty() ? &tensor : nullptr;
}

void addSequence(const BatchValues& values, const nlohmann::json& sequence, std::size_t& tokens, BatchText& text) {
    const CapturedTensor* ids = matrixNamed(values, sequence.at("ids"));
    if (!ids) return;
    const auto rowOf = [&](const char* role, std::int64_t row) {
        const CapturedTensor* tensor = matrixNamed(values, sequence.at(role));
        return tensor && row < tensor->keptShape[0] ? wholeNumbersOf(tensor->row(row)) : std::vector<std::int64_t>();
    };
    const std::int64_t rows = ids->shape[0];
    const auto samples = static_cast<std::int64_t>(values.sampleCount());
    // TRL puts all chosen answers first, and then all rejected ones.
    const bool isPaired = rows == 2 * samples && sequence.at("loss_mask") == "completion_mask";
    for (std::int64_t row = 0; row < ids->keptShape[0]; ++row) {
        text.lacksRows = (tokens += ids->keptShape[1]) > BatchText::mostTokens;
        if (text.lacksRows) return;
        RowNumbers numbers{rowOf("ids", row),       rowOf("mask", row),      rowOf("labels", row),
                           rowOf("loss_mask", row), rowOf("positions", row), sequence.at("is_shifted")};
        // In a preview, fields of narrower types are cut further on.
        for (const auto* other : {&numbers.mask, &numbers.labels, &numbers.lossMask, &numbers.positions}) {
            if (!other->empty() && other->size() < numbers.ids.size()) numbers.ids.resize(other->size());
        }
        TextRow& added = text.rows.emplace_back(TextRow::of(numbers, text.tokenizer.get()));
        added.title = !isPaired ? sequence.at("title").get<std::string>() : row < samples ? "chosen" : "rejected";
        added.isExcerpt = std::ssize(numbers.ids) < ids->shape[1];
        if (rows == samples || isPaired) added.slot = static_cast<std::uint32_t>(row % samples);
    }
}

BatchReading readingIn(const nlohmann::json& about, const BatchValues& values) {
    BatchReading reading;
    if (about.contains("roles")) about["roles"].get_to(reading.hints.roles);
    if (about.contains("classes")) about["classes"].get_to(reading.hints.classes);
    if (const auto rate = about.value<std::int64_t>("sample_rate", 0); rate > 0) reading.hints.sampleRate = rate;
    reading.hints.boxFormat = boxFormatNamed(about.value("box_format", ""));
    if (!about.contains("sequences")) return reading;
    BatchText& text = reading.text;
    if (about.contains("tokenizer")) text.tokenizer = Tokenizer::ofRecorded(about["tokenizer"]);
    std::size_t tokens = 0;
    std::size_t longest = 0;
    for (const nlohmann::json& sequence : about["sequences"]) {
        addSequence(values, sequence, tokens, text);
        longest = std::max(longest, sequence.at("longest").get<std::size_t>());
    }
    std::ranges::stable_sort(text.rows, {}, &TextRow::slot);
    text.compareRows(longest);
    return reading;
}

}  // namespace

BatchReading BatchReading::of(const BatchValues& values) try {
    return values.about().empty() ? BatchReading() : readingIn(nlohmann::json::parse(values.about()), values);
} catch (const nlohmann::json::exception&) {
    return {};
}

}  // namespace loaderscope::inline workbench
