#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Interpolation puts values between a mask's classes, which the loss then takes for other classes.
struct BlendedMasks {
    static constexpr std::string_view whyUndecided = "no sample had an image and a mask of classes";
    static constexpr std::uint64_t minSamples = 3;
    static constexpr double minShare = 0.25;

    void add(const event::MaskChecked& checked, const RunSoFar& run) {
        if (checked.addedClasses > 0 && flaws.flawed() == 0) first = checked;
        flaws.addSample(checked.addedClasses > 0, checked.batch, checked.sample, run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        if (flaws.flawed() < minSamples || flaws.share() < minShare) return std::nullopt;
        return flaws.pointAt(
            {.title = "A mask gains classes that it does not have",
             .message = fmt::format("{} {} along the borders of the {} in {}. That is so in {} that were looked at.",
                                    first.stage == "Read" ? "The dataset seems to interpolate: there are"
                                                          : first.stage + " puts",
                                    formatCount(first.addedClasses, "new value"),
                                    formatCount(first.classes, "class", "classes"), first.field, flaws.ratio("mask")),
             .fix = "give the mask nearest-neighbour interpolation, as with InterpolationMode.NEAREST or "
                    "cv2.INTER_NEAREST",
             .figures = {{"Blended masks", withThreshold(formatPercent(flaws.share()), formatPercent(minShare))}}},
            run, loader, first.stage);
    }

    FlawTally flaws;
    event::MaskChecked first;
};

}  // namespace

extern const FindingKind blendedMaskKind{.name = "blended-mask",
                                         .makeRule = makeRule<TallyRule<event::MaskChecked, BlendedMasks>>,
                                         .needs = Evidence::Inputs,
                                         .shownIn = ShownIn::Stages};

}  // namespace loaderscope::inline findings
