#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/run_files.h"
#include "core/datasets/field_summary.h"
#include "core/output/account_report.h"
#include "core/views/batches/batch_detail.h"
#include "core/views/index/run_index.h"
#include "core/views/memory/owner_list.h"
#include "core/workbench/program/batch_reading.h"

#include <fmt/color.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace loaderscope::cli {
namespace {

constexpr std::string_view howToGetValues =
    "This trace holds no values of that batch. To see them, record the program with --keep-contents, or run it with "
    "`loaderscope debug`.";

struct ShownBatch {
    std::size_t sampleCount() const { return std::max(detail.slots.size(), values ? values->sampleCount() : 0); }
    std::optional<std::uint64_t> indexOf(std::size_t slot) const {
        return slot < detail.slots.size() ? std::optional(detail.slots[slot].read.sample) : std::nullopt;
    }

    BatchDetail detail;
    std::unique_ptr<BatchValues> values;  ///< Null unless they were kept.
    BatchText text;
};

/// Where several loaders or ranks have one of that number, that of the first loader of the lowest rank.
Result<ShownBatch> batchToShow(const RunIndex& run, std::uint64_t number, const std::filesystem::path& path) {
    const History& history = run.history();
    const BatchLife* found = nullptr;
    std::uint64_t highest = 0;
    for (const BatchId id : history.deliveries()) {
        const BatchLife* batch = history.batch(id);
        highest = std::max(highest, batch->start.number);
        if (batch->start.number == number &&
            (!found || std::pair(batch->rank, batch->loaderNumber) < std::pair(found->rank, found->loaderNumber)))
            found = batch;
    }
    std::optional<BatchDetail> detail = found ? queryBatch(run, found->start.batch) : std::nullopt;
    if (!detail) {
        return fail({.cause = history.deliveries().empty()
                                  ? "it holds no batch"
                                  : fmt::format("it holds no batch {}; its highest is {}", number, highest),
                     .file = path});
    }
    ShownBatch shown{*std::move(detail)};
    if (!shown.detail.keptValues) return shown;
    const ByteSpan kept = asBytes(*shown.detail.keptValues);
    LS_ASSIGN(shown.values, BatchValues::read({kept.begin(), kept.end()}, shown.detail.slots.size()));
    shown.text = BatchReading::of(*shown.values).text;
    return shown;
}

Json rowAsJson(const TextRow& row, const Tokenizer* tokenizer) {
    Json json{{"tokens", row.attendedIds.size()}};
    if (row.hasLoss) json["trained_tokens"] = row.trainedIds.size();
    if (tokenizer) json["text"] = tokenizer->decode(row.attendedIds);
    if (tokenizer && row.hasLoss) json["trained_text"] = tokenizer->decode(row.trainedIds);
    if (!tokenizer) json["ids"] = row.attendedIds;
    if (row.isExcerpt) json["excerpt"] = true;
    return json;
}

/// Its fields that go by sample, each as a line's worth of values.
std::vector<std::pair<std::string, std::string>> previewsOf(const ShownBatch& batch, std::size_t slot) {
    std::vector<std::pair<std::string, std::string>> previews;
    if (!batch.values || !batch.text.rows.empty()) return previews;
    for (const CapturedField& field : batch.values->fields()) {
        const std::optional<Field> part =
            batch.values->isBySample(field) ? batch.values->valuesOf(field, slot) : std::nullopt;
        if (part) previews.emplace_back(field.name(), previewOf(*part));
    }
    return previews;
}

void printBatchAsJson(const ShownBatch& batch, const RunIndex& run) {
    const event::BatchBegan& start = batch.detail.record.start;
    Json json{{"batch", start.number},
              {"epoch", start.epoch},
              {"has_contents", batch.values != nullptr},
              {"fields", Json::array()},
              {"samples", Json::array()}};
    if (!batch.values) json["note"] = howToGetValues;
    if (batch.text.tokenizer) json["tokenizer"] = batch.text.tokenizer->name();
    for (const FieldDetail& field : batch.detail.fields)
        json["fields"].push_back(
            {{"name", field.tensor.field}, {"dtype", nameOf(field.tensor.dtype)}, {"shape", field.tensor.shape}});
    for (std::size_t slot = 0; slot < batch.sampleCount(); ++slot) {
        Json& sample = json["samples"].emplace_back(Json{{"index", nullptr}, {"shapes", Json::object()}});
        if (const std::optional<std::uint64_t> index = batch.indexOf(slot)) sample["index"] = *index;
        for (const FieldDetail& field : batch.detail.fields) {
            if (slot < field.tensor.samples.size())
                sample["shapes"][field.tensor.field] = field.tensor.samples[slot].extent;
        }
        for (const auto& [name, preview] : previewsOf(batch, slot)) sample["values"][name] = preview;
    }
    for (const TextRow& row : batch.text.rows) {
        const Json entry = rowAsJson(row, batch.text.tokenizer.get());
        if (!row.slot) {
            json["packed_rows"].push_back(entry);
            continue;
        }
        Json& sample = json["samples"][*row.slot];
        if (!row.title.empty()) sample["rows"][row.title] = entry;
        // A source gives the text, and its target what is trained.
        for (const auto& [key, value] : entry.items()) {
            if (!sample.contains(key)) sample[key] = value;
        }
    }
    json["memory"] = accountAsJson(run);
    printJson(json);
}

/// Trained text is underlined and green or, without colours, in double brackets.
void printTextRow(const TextRow& row, const Tokenizer* tokenizer) {
    const bool hasColours = ::isatty(STDOUT_FILENO) != 0 && !std::getenv("NO_COLOR");
    const auto lookOf = [&](const Token& token) {
        return std::pair(token.isTrained, hasColours && tokenizer && tokenizer->isSpecial(token.id));
    };
    fmt::print("  ");
    for (auto token = row.tokens.begin(); token != row.tokens.end();) {
        const auto [isTrained, isSpecial] = lookOf(*token);
        std::string words;
        for (; token != row.tokens.end() && lookOf(*token) == std::pair(isTrained, isSpecial); ++token) {
            if (token->beginsDocument) words += "\n── next document ──\n";
            if (token->isAttended) words += tokenizer ? token->text : fmt::format("{} ", token->id);
        }
        std::string line;
        for (const char letter : printable(words)) line += letter == '\n' ? "\n  " : std::string(1, letter);
        fmt::text_style style = isSpecial   ? fg(fmt::terminal_color::magenta)
                                : isTrained ? fg(fmt::terminal_color::green)
                                            : fmt::text_style();
        if (isTrained) style |= fmt::emphasis::underline;
        if (hasColours)
            fmt::print(style, "{}", line);
        else
            fmt::print("{}", isTrained && !line.empty() ? "⟦" + line + "⟧" : line);
    }
    printLine("\n");
}

void printAccount(const RunIndex& run) {
    const MemoryAccount& account = run.owners().account;
    if (account.roots.empty()) return;
    printLine(fmt::format("\nMemory: {}\n{}\n", summaryOfAccount(account), noteOnAccount(run, account)));
    printTable(ownerTable(account));
}

std::string nameOfSlot(const ShownBatch& batch, std::size_t slot) {
    return batch.indexOf(slot) ? fmt::format("#{}", *batch.indexOf(slot)) : fmt::format("slot {}", slot);
}

void printSampleNames(const ShownBatch& batch) {
    constexpr std::size_t namesPerLine = 12;
    for (std::size_t slot = 0; slot < batch.sampleCount(); ++slot) {
        const bool endsLine = (slot + 1) % namesPerLine == 0 || slot + 1 == batch.sampleCount();
        fmt::print("{}{}", nameOfSlot(batch, slot), endsLine ? '\n' : ' ');
    }
}

void printSamples(const ShownBatch& batch) {
    const bool isAllInTable = !batch.values && std::ranges::all_of(batch.detail.fields, [](const FieldDetail& field) {
        return field.tensor.collation == Collation::Stack;
    });
    if (isAllInTable) return printSampleNames(batch);
    for (std::size_t slot = 0; slot < batch.sampleCount(); ++slot) {
        std::string line = nameOfSlot(batch, slot);
        for (const FieldDetail& field : batch.detail.fields) {
            if (slot < field.tensor.samples.size())
                line += fmt::format("  {} {}", field.tensor.field, formatExtent(field.tensor.samples[slot].extent));
        }
        printLine(line);
        for (const auto& [name, preview] : previewsOf(batch, slot)) printLine(fmt::format("  {} = {}", name, preview));
    }
}

void printBatch(const ShownBatch& batch, const RunIndex& run) {
    const event::BatchBegan& start = batch.detail.record.start;
    printLine(fmt::format("Batch {} of epoch {}: {}\n", start.number, start.epoch,
                          formatCount(batch.sampleCount(), "sample")));
    std::vector<std::vector<std::string>> fields{{"field", "type", "shape"}};
    for (const FieldDetail& field : batch.detail.fields) {
        const event::TensorDescribed& tensor = field.tensor;
        fields.push_back({tensor.field, std::string(nameOf(tensor.dtype)),
                          (tensor.collation == Collation::List ? "a list of " : "") + formatShape(tensor.shape)});
    }
    if (fields.size() > 1) printTable(fields);
    printLine();
    for (const TextRow& row : batch.text.rows) {
        printLine(fmt::format("{}{}  {}", row.slot ? nameOfSlot(batch, *row.slot) : "packed",
                              row.title.empty() ? "" : " " + row.title, row.summary()));
        printTextRow(row, batch.text.tokenizer.get());
    }
    if (batch.text.rows.empty()) printSamples(batch);
    if (!batch.values) printLine(fmt::format("\n{}", howToGetValues));
    if (!batch.text.rows.empty() && !batch.text.tokenizer)
        printLine("No tokenizer was found in the program, so these are ids.");
    printAccount(run);
}

}  // namespace

Result<ExitStatus> showBatch(const Invocation& call) {
    LS_ASSIGN(TraceReader trace, openRunWithProgress(pathsIn(call)));
    RunIndex run(std::move(trace));
    run.catchUp();
    if (run.damage()) printWarning(*run.damage());
    LS_ASSIGN(const ShownBatch batch, batchToShow(run, call.batch.value_or(0), call.path));
    run.moveTo(batch.detail.record.delivered.value_or(batch.detail.record.began).sequence);
    (call.json ? printBatchAsJson : printBatch)(batch, run);
    return AllWell;
}

}  // namespace loaderscope::cli
