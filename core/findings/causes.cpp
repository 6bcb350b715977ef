#include "core/findings/causes.h"

#include "core/findings/rule.h"
#include "core/findings/wording.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

const Finding* causeOf(const Finding& effect, const std::vector<Finding>& all, const LoaderGroups& loaders) {
    for (const std::string& kind : effect.possibleCauses) {
        const auto cause = std::ranges::find_if(all, [&](const Finding& other) {
            // A kept finding may be a note only because it has a cause of its own.
            const bool isSure = other.severity != Severity::Note || !other.cause.empty();
            return other.kind == kind && isSure && loaders.mayConcern(other, effect.loader);
        });
        if (cause != all.end()) return &*cause;
    }
    return nullptr;
}

struct Explained {
    Finding* finding = nullptr;
    const Finding* cause = nullptr;
    bool isTaken = false;
};

/// Takes the finding and then its effects. If it is left out, they become the effects of its own cause.
void takeWithEffects(Explained& next, const std::string& cause, std::vector<Explained>& all,
                     std::vector<Finding>& ordered) {
    if (std::exchange(next.isTaken, true)) return;
    const bool isLeftOut = next.finding->onlyIfUnexplained && !cause.empty();
    const std::string shownCause = isLeftOut ? cause : next.finding->kind;
    if (!cause.empty() && next.finding->severity == Severity::Warning) next.finding->severity = Severity::Note;
    if (!isLeftOut) ordered.emplace_back(std::move(*next.finding)).cause = cause;
    for (Explained& effect : all) {
        if (effect.cause == next.finding) takeWithEffects(effect, shownCause, all, ordered);
    }
}

}  // namespace

std::vector<Finding> causesFirst(std::vector<Finding> findings, const LoaderGroups& loaders) {
    std::vector<Explained> all;
    all.reserve(findings.size());
    for (Finding& finding : findings) all.push_back({&finding, causeOf(finding, findings, loaders)});
    std::vector<Finding> ordered;
    for (Explained& entry : all) {
        if (!entry.cause) takeWithEffects(entry, "", all, ordered);
    }
    // A trace's own kept findings may name each other as causes.
    for (Explained& entry : all) takeWithEffects(entry, "", all, ordered);
    return ordered;
}

void joinFinding(Finding& kept, const Finding& other, FindingFigure also, const Catalog& catalog) {
    kept.severity = std::min(kept.severity, other.severity);
    const auto joined = static_cast<std::size_t>(std::ranges::count(kept.figures, also.label, &FindingFigure::label));
    if (joined > Rule::maxFindings) return;
    if (joined == Rule::maxFindings) also.value = "more, which are not listed";
    kept.figures.push_back(std::move(also));
    if (joined == Rule::maxFindings || other.sites.empty()) return;
    const auto lineOfSite = [&](const FindingSite& site) { return lineOf(catalog, site.at.stack); };
    if (std::ranges::count(kept.sites, lineOfSite(other.sites.front()), lineOfSite) == 0)
        kept.sites.push_back(other.sites.front());
}

void addOrJoinGpu(std::vector<Finding>& findings, Finding finding, const Catalog& catalog) {
    const auto blamed = [&](const Finding& any) {
        return any.sites.empty() ? "" : lineOf(catalog, any.sites.front().at.stack);
    };
    const auto same = std::ranges::find_if(findings, [&](const Finding& known) {
        return known.severity == finding.severity && known.fix == finding.fix && blamed(known) == blamed(finding);
    });
    if (same == findings.end())
        findings.push_back(std::move(finding));
    else
        joinFinding(*same, finding, {"Also", finding.title}, catalog);
}

}  // namespace loaderscope::inline findings
