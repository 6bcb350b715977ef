#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

#include <cmath>

namespace loaderscope::inline findings {
namespace {

struct RangeFault {
    std::string stage;
    std::string title;
    std::string message;
    std::string fix;
};

std::string spanOf(const StageValues& values) {
    return fmt::format("{:.3g} to {:.3g}", values.lowest(), values.highest());
}

/// From 0 to 1, taking anything above 1 for bytes.
double brightnessOf(const StageValues& values) {
    return values.isFloating() && values.highest() <= 1 ? values.highest() : values.highest() / 255;
}

/// A dark picture is small from its file on, so only one that began bright counts.
std::optional<RangeFault> scaledTwice(std::span<const StageValues> stages, std::size_t at) {
    const StageValues& source = stages.front();
    const StageValues& small = stages[at];
    const StageValues* normalise = at + 1 < stages.size() ? &stages[at + 1] : nullptr;
    const double reach = normalise ? normalise->normalReach() : 0.4;
    if (source.lowest() < 0 || brightnessOf(source) < 0.125 || brightnessOf(source) > 1 || small.lowest() < 0 ||
        small.highest() <= 0 || small.highest() > reach / 100)
        return std::nullopt;
    while (at > 0 && stages[at - 1].highest() < 100 * stages[at].highest()) --at;
    if (normalise && (at == 0 || reach > 32)) {
        const std::string& stage = normalise->stage;
        return RangeFault{
            stage, "Images are scaled down twice",
            fmt::format("{} expects values up to about {:.0f}, and is given {}.", stage, reach, spanOf(small)),
            "leave the scaling to it, or tell it the range, as with max_pixel_value=1.0"};
    }
    // A map that is made to sum to 1 shrinks too, but by no such factor.
    if (at == 0 || std::abs(stages[at - 1].highest() / stages[at].highest() - 255) > 3) return std::nullopt;
    return RangeFault{stages[at].stage, "Images are scaled down twice",
                      fmt::format("{} turns values from {} into {}, so the model sees almost no contrast.",
                                  stages[at].stage == "Read" ? "The dataset's own code" : stages[at].stage,
                                  spanOf(stages[at - 1]), spanOf(stages[at])),
                      "divide by 255 only once; ToTensor, and ToDtype with scale=True, do it already"};
}

std::optional<RangeFault> faultIn(std::span<const StageValues> stages) {
    const StageValues* normalised = nullptr;
    for (std::size_t at = 1; at < stages.size(); ++at) {
        const StageValues& given = stages[at - 1];
        const StageValues& stage = stages[at];
        if (stage.normalReach() > 0 && stage.normalMean() <= 0) return std::nullopt;  // It only scales, or undoes one.
        if (stage.normalMean() <= 0) continue;
        // Twice as far below the expected mean as any picture should lie, and spread as normalised values are.
        const double deviations = stage.normalReach() - stage.normalMean();
        const bool looksNormalised = given.lowest() < std::min(stage.normalMean() - 2 * deviations, 0.0) &&
                                     given.deviation() > 1.25 * deviations && given.highest() < 4;
        if (looksNormalised || (normalised && given.lowest() < 0)) {
            return RangeFault{stage.stage, "Images are normalised twice",
                              fmt::format("{} is given values from {}, which {} normalised already.", stage.stage,
                                          spanOf(given), normalised ? normalised->stage + " has" : "seem to be"),
                              "keep only one of the two"};
        }
        if (given.highest() > 32 * stage.normalReach() && given.highest() < 256) {
            return RangeFault{stage.stage, "Images are normalised before they are scaled",
                              fmt::format("{} expects values around {:.2g}. It is given {}, and makes them {}.",
                                          stage.stage, stage.normalMean(), spanOf(given), spanOf(stage)),
                              "scale them to between 0 and 1 first, as with ToDtype(torch.float32, scale=True)"};
        }
        if (std::optional<RangeFault> fault = normalised ? std::nullopt : scaledTwice(stages, at - 1)) return fault;
        normalised = &stage;
    }
    return normalised || stages.size() < 2 ? std::nullopt : scaledTwice(stages, stages.size() - 1);
}

/// A loader's pictures reach the model on another scale than it is meant to get, or than it was trained on.
class ValueRangeRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* probed = event.as<event::PictureProbed>(); probed && !probed->stages.empty())
            loaders_[probed->loader].add(*probed, run);
        if (const Delivery* delivery = run.deliveries.now();
            delivery && loaders_.contains(delivery->batch.start.loader)) {
            Pictures& pictures = loaders_[delivery->batch.start.loader];
            if (pictures.firstDelivery == 0) pictures.firstDelivery = run.state.now.sequence;
            pictures.lastDelivery = run.state.now.sequence;
            pictures.flaws.noteDelivery(run);
            pictures.delivered.noteDelivery(run);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement{.whyUndecided = loaders_.empty() ? "no dataset was seen to give images" : ""};
        for (const auto& [loader, pictures] : loaders_) {
            if (!pictures.isFaulty()) continue;
            const RangeFault& fault = pictures.first;
            Finding finding{.title = fault.title,
                            .message = fmt::format("{} That is so in {} that were looked at.", fault.message,
                                                   pictures.flaws.ratio("image")),
                            .fix = fault.fix,
                            // A Normalize that works in place meets its own result in the next epoch.
                            .possibleCauses = {"mutated-dataset"}};
            run.loaders.report(loader, pictures.flaws.pointAt(std::move(finding), run, loader, fault.stage),
                               judgement.findings);
        }
        compareWithTraining(run, judgement);
        return judgement;
    }

private:
    static constexpr std::uint64_t minPictures = 4;

    struct Pictures {
        void add(const event::PictureProbed& probed, const RunSoFar& run) {
            std::optional<RangeFault> fault = faultIn(probed.stages);
            if (fault && flaws.flawed() == 0) first = *fault;
            flaws.addSample(fault.has_value(), probed.batch, probed.sample, run);
            const StageValues& last = probed.stages.back();
            if (!probed.isLargestOfSample || !last.isFloating() || !(last.deviation() > 0)) return;
            if (delivered.flawed() == 0) example = last;
            delivered.addSample(true, probed.batch, probed.sample, run);
            deviations += last.deviation();
            isTransformed |= probed.stages.size() > 1;
            isNormalised |=
                std::ranges::any_of(probed.stages, [](const StageValues& one) { return one.normalMean() > 0; });
        }
        /// A sample's mask or depth map is among them too.
        bool isFaulty() const { return flaws.flawed() >= minPictures && flaws.share() >= 0.25; }
        double deviation() const { return deviations / static_cast<double>(delivered.flawed()); }

        /// Bytes are left to the step to scale, so only floats are compared.
        bool differsFrom(const Pictures& other) const {
            if (std::min(delivered.flawed(), other.delivered.flawed()) < minPictures ||
                example.shape.size() != other.example.shape.size())
                return false;
            const double factor = std::max(deviation() / other.deviation(), other.deviation() / deviation());
            const bool lacksNormalisation = isNormalised != other.isNormalised && isTransformed &&
                                            other.isTransformed &&
                                            (example.lowest() < 0) != (other.example.lowest() < 0);
            return factor > (lacksNormalisation ? 1.5 : 20);
        }

        FlawTally flaws;
        RangeFault first;
        FlawTally delivered;  ///< Each sample's largest picture, if that is of floats.
        StageValues example;
        Sequence firstDelivery = 0;
        Sequence lastDelivery = 0;
        double deviations = 0;
        bool isTransformed = false;
        bool isNormalised = false;
    };

    /// The training loader that began last before the scoring did, or else the first. Null if it, or one that ran
    /// beside it, has pictures on the same scale.
    const Pictures* trainingUnlike(const Pictures& scored, const RunSoFar& run) const {
        std::vector<const Pictures*> training;
        for (const auto& [loader, pictures] : loaders_) {
            if (!run.loaders.evaluates(loader)) training.push_back(&pictures);
        }
        if (training.empty()) return nullptr;
        const Pictures* nearest = std::ranges::max(training, {}, [&](const Pictures* one) {
            return one->firstDelivery < scored.firstDelivery ? one->firstDelivery : 0;
        });
        const bool hasLike = std::ranges::any_of(training, [&](const Pictures* one) {
            return one->lastDelivery >= nearest->firstDelivery && one->firstDelivery <= nearest->lastDelivery &&
                   (one->isFaulty() || !scored.differsFrom(*one));
        });
        return hasLike ? nullptr : nearest;
    }

    void compareWithTraining(const RunSoFar& run, Judgement& judgement) const {
        for (const auto& [loader, scored] : loaders_) {
            const Pictures* trained =
                run.loaders.validates(loader) && !scored.isFaulty() ? trainingUnlike(scored, run) : nullptr;
            if (!trained) continue;
            Finding finding{
                .title = "Evaluation's images are on another scale than training's",
                .message = fmt::format(
                    "The model is trained on values such as {}, with a deviation of {:.3g}, and scored on {}, "
                    "with {:.3g}.{}",
                    spanOf(trained->example), trained->deviation(), spanOf(scored.example), scored.deviation(),
                    scored.isNormalised == trained->isNormalised ? "" : " Only one of the two is normalised."),
                .fix = "end both lists of transforms with the same scaling and Normalize"};
            run.loaders.report(loader, scored.delivered.pointAt(std::move(finding), run, loader, scored.example.stage),
                               judgement.findings);
        }
    }

    std::map<LoaderId, Pictures> loaders_;
};

}  // namespace

extern const FindingKind wrongValueRangeKind{.name = "wrong-value-range",
                                             .makeRule = makeRule<ValueRangeRule>,
                                             .needs = Evidence::Inputs,
                                             .shownIn = ShownIn::Stages};

}  // namespace loaderscope::inline findings
