#include "core/findings/evidence/resume_check.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <bit>

namespace loaderscope::inline findings {
namespace {

/// After a checkpoint is loaded, samples come again or never come.
class BadResumeRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const auto* used = event.as<event::BatchUsed>();
        const bool isEnding =
            event.as<event::EpochEnded>() || event.as<event::ProcessEnded>() || event.as<event::StopRequested>();
        if (!isEnding && !(used && used->isTraining)) return;
        const std::vector<Checkpoints::Resume>& resumes = run.checkpoints.resumes();
        reviews_.resize(resumes.size());
        for (std::size_t at = 0; at < resumes.size(); ++at) {
            const TrainedPass& pass = *resumes[at].pass;
            const Extent now{pass.batches(), pass.isComplete, pass.isFollowed};
            // Looking only when the pass has doubled takes time in proportion to it.
            const bool isDue =
                isEnding || pass.hasEnded || pass.isFollowed || std::has_single_bit(pass.batches()) || !reviews_[at].of;
            if (isDue && reviews_[at].of != now) reviews_[at] = {now, checkResume(resumes[at], run.checkpoints)};
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (std::size_t at = 0; at < reviews_.size(); ++at) {
            const Checkpoints::Resume& resume = run.checkpoints.resumes()[at];
            const ResumeCheck& check = reviews_[at].check;
            if (!check.whyUnjudged.empty()) judgement.gaps.push_back({.why = check.whyUnjudged});
            if (!check.finding) continue;
            Finding finding = *check.finding;
            if (resume.saved) finding.sites.push_back({"Saved", resume.saved->at});
            run.loaders.report(resume.pass->start.loader, std::move(finding), judgement.findings);
        }
        if (!reviews_.empty() && judgement.gaps.size() == reviews_.size())
            judgement.whyUndecided = judgement.gaps.front().why;
        return judgement;
    }

private:
    using Extent = std::tuple<std::size_t, bool, bool>;
    struct Review {
        std::optional<Extent> of;
        ResumeCheck check;
    };

    std::vector<Review> reviews_;
};

}  // namespace

extern const FindingKind badResumeKind{.name = "bad-resume",
                                       .makeRule = makeRule<BadResumeRule>,
                                       .needs = Evidence::Batches | Evidence::Samples | Evidence::Model,
                                       .alsoUses = Evidence::Contents,
                                       .shownIn = ShownIn::SampleOrder};

}  // namespace loaderscope::inline findings
