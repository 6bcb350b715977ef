#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Labels do not suit the loss that transformers works out from them. What a loop's own loss expects is not known.
struct MisalignedRows {
    static constexpr std::string_view whyUndecided = "no model of transformers' was seen to be given labels";
    static constexpr double minShare = 0.1;

    void add(const event::TokensCounted& counted, const RunSoFar& run) {
        if (!counted.doesModelTakeLabels || counted.task == TextTask::Other) return;
        const bool isShifted = 2 * counted.shifted.size() > counted.rows;
        shifted += isShifted ? counted.shifted.size() : 0;
        labels += counted.labels;
        labelsOnPadding += counted.labelsOnPadding;
        flaws.addRows(isShifted ? counted.shifted : counted.trainingPadding, counted.rows, counted.rows, counted.batch,
                      run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        Finding found{.title = "Padding carries loss",
                      .message = fmt::format("In {} the padding has labels: {} of {} in all. The model spends that "
                                             "share of its loss on predicting padding.",
                                             flaws.ratio("row"), formatCount(labelsOnPadding), formatCount(labels)),
                      .fix = "set the labels to -100 wherever there is padding"};
        if (2 * shifted > flaws.flawed()) {
            found = {.severity = Severity::Error,
                     .title = "Labels are shifted twice",
                     .message = fmt::format("In {} each label is already the next token. The model shifts its labels "
                                            "by itself, so it learns to predict the token after next.",
                                            flaws.ratio("row")),
                     .fix = "pass labels that are in line with input_ids"};
        }
        if (flaws.share() < minShare) found.severity = Severity::Note;
        found.figures = {{"Rows", withThreshold(formatPercent(flaws.share()), formatPercent(minShare))}};
        return flaws.pointAt(std::move(found), run, loader);
    }

    FlawTally flaws;
    std::uint64_t shifted = 0;
    std::uint64_t labels = 0;
    std::uint64_t labelsOnPadding = 0;
};

}  // namespace

extern const FindingKind misalignedLabelsKind{.name = "misaligned-labels",
                                              .makeRule = makeRule<TallyRule<event::TokensCounted, MisalignedRows>>,
                                              .needs = Evidence::Inputs,
                                              .shownIn = ShownIn::Text};

}  // namespace loaderscope::inline findings
