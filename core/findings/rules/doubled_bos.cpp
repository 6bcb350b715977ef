#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Rows begin with the tokenizer's start token twice.
struct DoubledStarts {
    static constexpr std::string_view whyUndecided = "no batch had both token ids and a tokenizer";
    static constexpr double minShare = 0.1;

    void add(const event::TokensCounted& counted, const RunSoFar& run) {
        if (counted.hasTokenizer) flaws.addRows(counted.doubledStarts, counted.rows, counted.rows, counted.batch, run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        return flaws.pointAt(
            {.severity = flaws.share() < minShare ? Severity::Note : Severity::Warning,
             .title = "Rows begin with two start tokens",
             .message = fmt::format("In {} the first two attended tokens are both the tokenizer's start token. The "
                                    "model will see only one when it is used.",
                                    flaws.ratio("row")),
             .fix = "pass add_special_tokens=False when you tokenize text that a chat template has written",
             .figures = {{"Rows with two", withThreshold(formatPercent(flaws.share()), formatPercent(minShare))}}},
            run, loader);
    }

    FlawTally flaws;
};

}  // namespace

extern const FindingKind doubledBosKind{.name = "doubled-bos",
                                        .makeRule = makeRule<TallyRule<event::TokensCounted, DoubledStarts>>,
                                        .needs = Evidence::Inputs,
                                        .shownIn = ShownIn::Text};

}  // namespace loaderscope::inline findings
