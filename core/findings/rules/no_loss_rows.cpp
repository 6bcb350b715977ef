#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Rows have no token that carries loss. Masked language modelling leaves some so by chance, and is not judged.
struct UntrainedRows {
    static constexpr std::string_view whyUndecided = "no batch had a language model's labels";
    static constexpr double minShare = 0.05;

    void add(const event::TokensCounted& counted, const RunSoFar& run) {
        if (counted.task == TextTask::Other) return;
        // Rows that were the longest so far may turn out not to be.
        if (counted.longest > longest) cut = 0;
        longest = std::max(longest, counted.longest);
        cut += counted.longest == longest ? counted.cutUntrained : 0;
        flaws.addRows(counted.untrained, counted.rows, counted.rows, counted.batch, run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        const bool isCut = 2 * cut > flaws.flawed() && flaws.flawed() < flaws.judged();
        return flaws.pointAt(
            {.severity = flaws.share() < minShare ? Severity::Note : Severity::Warning,
             .title = formatPercent(flaws.share()) + " of rows train nothing",
             .message = fmt::format("In {} no token carries loss.{} A batch of such rows has a loss of NaN or 0.",
                                    flaws.ratio("row"),
                                    isCut ? fmt::format(" {} of them end at {} tokens, the longest of the run, so "
                                                        "truncation has cut off their answers.",
                                                        formatCount(cut), formatCount(longest))
                                          : ""),
             .fix = isCut ? "raise max_length, shorten the prompt and not the answer, or drop those rows"
                          : "look at how the labels are masked; a response marker may be tokenized differently in "
                            "context, and so never be found",
             .figures = {{"Rows with no loss", withThreshold(formatPercent(flaws.share()), formatPercent(minShare))}}},
            run, loader);
    }

    FlawTally flaws;
    std::uint64_t longest = 0;
    std::uint64_t cut = 0;
};

}  // namespace

extern const FindingKind noLossRowsKind{.name = "no-loss-rows",
                                        .makeRule = makeRule<TallyRule<event::TokensCounted, UntrainedRows>>,
                                        .needs = Evidence::Inputs,
                                        .shownIn = ShownIn::Text};

}  // namespace loaderscope::inline findings
