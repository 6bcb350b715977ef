#include "core/findings/sure_findings.h"

#include "core/findings/rule.h"

namespace loaderscope::inline findings {
namespace {

/// Something that happened needs only the time for its cause to be logged. A level or a pace may still settle.
std::int64_t nsUntilSure(const Finding& finding) {
    constexpr std::int64_t forIncidentNs = 1'000'000'000;
    constexpr std::int64_t forTrendNs = 30'000'000'000;
    constexpr Evidence trends = Evidence::Timing | Evidence::Processes | Evidence::Allocations | Evidence::GpuMemory |
                                Evidence::Transfers | Evidence::Layouts;
    const FindingKind* kind = kindOf(finding);
    const bool isTrend = kind && overlap(kind->needs, trends);
    return isTrend && finding.severity != Severity::Error ? forTrendNs : forIncidentNs;
}

}  // namespace

std::vector<Finding> SureFindings::look(Verdict verdict, std::int64_t nowNs) {
    auto before = std::exchange(standing_, {});
    std::vector<Finding> sure;
    for (Finding& finding : verdict.findings) {
        if (finding.severity == Severity::Note) continue;
        std::pair key(finding.kind, finding.subject);
        standing_.insert(before.extract(key));
        Standing& standing = standing_.try_emplace(std::move(key), Standing{nowNs}).first->second;
        if (nowNs - standing.sinceNs >= nsUntilSure(finding) && !std::exchange(standing.wasGiven, true))
            sure.push_back(std::move(finding));
    }
    std::erase_if(before, [](const auto& entry) { return !entry.second.wasGiven; });
    standing_.merge(before);
    return sure;
}

}  // namespace loaderscope::inline findings
