#include "core/analysis/findings/causes.h"

#include <algorithm>

namespace loaderscope {
namespace {

const Finding* causeOf(const Finding& effect, const std::vector<Finding>& all, const LoaderGroups& loaders) {
    for (const std::string& kind : effect.possibleCauses) {
        const auto cause = std::ranges::find_if(all, [&](const Finding& other) {
            return other.kind == kind && other.severity != Severity::Note && loaders.mayConcern(other, effect.loader);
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

}  // namespace loaderscope
