#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// A stage moves a picture, and the sample's boxes or mask stay as they were.
struct UnmovedTargets {
    static constexpr std::string_view whyUndecided = "no sample had an image with boxes or a mask";
    static constexpr std::uint64_t minSamples = 3;
    /// Two independent flips of half the samples each disagree in half of those with a flipped picture.
    static constexpr double minShare = 0.25;

    void add(const event::TargetChecked& checked, const RunSoFar& run) {
        if (checked.isUnmoved && flaws.flawed() == 0) first = checked;
        isOnlyResized &= !checked.isUnmoved || checked.move == PictureMove::Resize;
        flaws.addSample(checked.isUnmoved, checked.batch, checked.sample, run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        // Detections are scored against boxes in the picture's own size.
        if (flaws.flawed() < minSamples || flaws.share() < minShare || (isOnlyResized && run.loaders.evaluates(loader)))
            return std::nullopt;
        const std::string_view verb = first.move == PictureMove::Flip     ? "flips"
                                      : first.move == PictureMove::Crop   ? "crops or pads"
                                      : first.move == PictureMove::Resize ? "resizes"
                                                                          : "warps";
        return flaws.pointAt(
            {.title = first.isBoxes ? "Boxes do not move with their image" : "A mask does not move with its image",
             .message = fmt::format(
                 "{} {} the image, but {} {}. That is so in {} that could be judged.",
                 first.stage == "Read" ? "It seems that the dataset" : first.stage, verb, first.field,
                 first.isInferred ? "fits the image only as it was before" : "stays as it was", flaws.ratio("sample")),
             .fix = first.isBoxes ? "pass the boxes through the same call: as tv_tensors.BoundingBoxes to "
                                    "torchvision's v2 transforms, or as bboxes= with bbox_params to albumentations"
                                  : "pass the mask through the same call: as tv_tensors.Mask to torchvision's v2 "
                                    "transforms, or as mask= to albumentations",
             .figures = {{"Left behind", withThreshold(formatPercent(flaws.share()), formatPercent(minShare))}}},
            run, loader, first.stage);
    }

    FlawTally flaws;
    event::TargetChecked first;
    bool isOnlyResized = true;
};

}  // namespace

extern const FindingKind unmovedTargetsKind{.name = "unmoved-targets",
                                            .makeRule = makeRule<TallyRule<event::TargetChecked, UnmovedTargets>>,
                                            .needs = Evidence::Inputs,
                                            .shownIn = ShownIn::Stages};

}  // namespace loaderscope::inline findings
