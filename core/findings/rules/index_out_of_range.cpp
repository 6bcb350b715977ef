#include "core/findings/sighting_rule.h"
#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// An id lies beyond its embedding, or a class beyond the loss's scores.
std::optional<Finding> describeRefusal(const event::IndexRefused& refused, const RunSoFar& run) {
    if (refused.indices.size() != 2) return std::nullopt;
    FlawTally rows;
    rows.addRows(refused.badRows, refused.rows, refused.rows, refused.batch, run);
    Finding finding = rows.pointAt({.severity = Severity::Error}, run, refused.loader, "Read");
    finding.sites = {{refused.isInferred ? "Raised" : "Refused", run.state.now},
                     stageSite(run.catalog, refused.loader, "Read", {run.state.now.sequence, run.state.now.timeNs})};
    const auto [lowest, highest] = std::pair(refused.indices[0], refused.indices[1]);
    finding.title = refused.isClass ? "A class index is out of range" : "An id is beyond the embedding";
    finding.message = fmt::format(
        "In {}, {} holds {}, and {} only for 0 to {}.{}",
        finding.samples.empty() ? formatCount(refused.badRows.size(), "row") + " of a batch"
                                : listSamples(finding.samples, finding.samples.size()),
        refused.field, lowest == highest ? std::to_string(lowest) : fmt::format("{} to {}", lowest, highest),
        refused.isClass ? "the loss has scores" : "the embedding has rows", refused.limit - 1,
        refused.isInferred
            ? " A GPU has asserted without saying where, so that limit is a guess from the model's layers."
            : "");
    finding.fix = refused.isClass
                      ? "number the classes from 0, give the model an output for each, or set the loss's ignore_index"
                      : "enlarge the embedding after adding tokens, as with "
                        "model.resize_token_embeddings(len(tokenizer)), or fix that sample";
    return finding;
}

}  // namespace

extern const FindingKind indexOutOfRangeKind{.name = "index-out-of-range",
                                             .makeRule = makeRule<SightingRule<event::IndexRefused, describeRefusal>>,
                                             .needs = Evidence::Inputs | Evidence::Model,
                                             .shownIn = ShownIn::Sample};

}  // namespace loaderscope::inline findings
