#pragma once

#include "core/findings/rule.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {

/// For a fault that one event shows. Each loader's first event that `describe` makes a finding of is reported.
template <class Sighting, std::optional<Finding> (*describe)(const Sighting&, const RunSoFar&)>
class SightingRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const auto* sighting = event.as<Sighting>();
        if (!sighting || found_.contains(sighting->loader)) return;
        if (std::optional<Finding> finding = describe(*sighting, run))
            found_.emplace(sighting->loader, *std::move(finding));
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [loader, finding] : found_) run.loaders.report(loader, finding, judgement.findings);
        return judgement;
    }

private:
    std::map<LoaderId, Finding> found_;
};

}  // namespace loaderscope::inline findings
