#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Rows that were not cut do not train a stop token, so the model never learns to end its answer.
struct UnstoppedRows {
    static constexpr std::string_view whyUndecided = "no batch had both a language model's labels and a tokenizer";
    static constexpr std::uint64_t minRows = 8;
    static constexpr double minShare = 0.9;

    void add(const event::TokensCounted& counted, const RunSoFar& run) {
        if (counted.task == TextTask::Other || !counted.hasTokenizer) return;
        rows += counted.rows;
        masked += counted.maskedStops;
        ownEndings += counted.ownEndings;
        flaws.addRows(counted.unstopped, counted.wholeRows, counted.rows, counted.batch, run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        // Chunks for pre-training are all full, but for the last of each file.
        if (flaws.flawed() < minRows || flaws.share() < minShare || 4 * flaws.judged() < rows ||
            run.loaders.evaluates(loader))
            return std::nullopt;
        const bool isMasked = 2 * masked > flaws.flawed();
        const bool mayHaveOwn = !isMasked && 2 * ownEndings > flaws.flawed();
        return flaws.pointAt(
            {.severity = mayHaveOwn ? Severity::Note : Severity::Warning,
             .title = "The stop token is never trained",
             .message = fmt::format(
                 "{} that were not cut {}, so the model does not learn to stop.{}", flaws.ratio("row"),
                 isMasked ? "end in the tokenizer's stop token, but it carries no loss" : "train no stop token",
                 mayHaveOwn ? " They end alike, which may be a marker of your own." : ""),
             .fix = isMasked ? "give the tokenizer a padding token of its own, or mask the labels by attention_mask "
                               "and not by the padding's id"
                             : "append tokenizer.eos_token to each text, and leave its label in",
             .figures = {{"Whole rows with no stop",
                          withThreshold(formatPercent(flaws.share()), formatPercent(minShare))}}},
            run, loader);
    }

    FlawTally flaws;
    std::uint64_t rows = 0;
    std::uint64_t masked = 0;
    std::uint64_t ownEndings = 0;
};

}  // namespace

extern const FindingKind untrainedEosKind{.name = "untrained-eos",
                                          .makeRule = makeRule<TallyRule<event::TokensCounted, UnstoppedRows>>,
                                          .needs = Evidence::Inputs,
                                          .shownIn = ShownIn::Text};

}  // namespace loaderscope::inline findings
