#include "core/findings/sighting_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Loading or the step writes into memory that the dataset keeps, so that a sample drifts from pass to pass.
std::optional<Finding> describeDrift(const event::SampleDrifted& drifted, const RunSoFar& run) {
    const Moment& now = run.state.now;
    return Finding{
        .severity = Severity::Error,
        .title = "The dataset's own data changes in every pass",
        .message = fmt::format("What {} holds for sample {} is written to {}, and has now changed twice. Each epoch "
                               "starts from what the one before has left.",
                               drifted.path, drifted.sample,
                               drifted.isInLoading ? "while that is loaded" : "after the dataset has given it out"),
        .fix = "clone() or copy() the sample before it is changed, or turn off inplace=True",
        .sites = {stageSite(run.catalog, drifted.loader, "Read", {now.sequence, now.timeNs})},
        .samples = {drifted.sample},
        .at = now};
}

}  // namespace

extern const FindingKind mutatedDatasetKind{.name = "mutated-dataset",
                                            .makeRule = makeRule<SightingRule<event::SampleDrifted, describeDrift>>,
                                            .needs = Evidence::DatasetState};

}  // namespace loaderscope::inline findings
