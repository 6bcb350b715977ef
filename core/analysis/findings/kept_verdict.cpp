#include "core/analysis/findings/kept_verdict.h"

#include "core/events/field_codec.h"

namespace loaderscope {

event::VerdictKept keepVerdict(const Verdict& verdict, bool isFinal) {
    event::VerdictKept kept{isFinal};
    for (const Finding& finding : verdict.findings) {
        KeptFinding& copy =
            kept.findings.emplace_back(KeptFinding{.kind = finding.kind,
                                                   .subject = finding.subject,
                                                   .severity = static_cast<std::uint32_t>(finding.severity),
                                                   .title = finding.title,
                                                   .message = finding.message,
                                                   .fix = finding.fix,
                                                   .samples = finding.samples,
                                                   .file = finding.file,
                                                   .cause = finding.cause,
                                                   .possibleCauses = finding.possibleCauses});
        for (const auto& [label, value] : finding.figures) copy.figures.push_back({label, value});
        for (const FindingSite& site : finding.sites) copy.sites.push_back({site.role, site.at.stack});
    }
    for (const NotMeasured& entry : verdict.notMeasured) kept.notMeasured.push_back({entry.kind, entry.reason});
    kept.partlyMeasured = verdict.partlyMeasured;
    return kept;
}

Verdict restoreVerdict(const event::VerdictKept& kept, const Moment& keptAt) {
    Verdict verdict;
    for (const KeptFinding& copy : kept.findings) {
        const auto severity =
            static_cast<Severity>(std::min(copy.severity, static_cast<std::uint32_t>(Severity::Note)));
        Finding& finding = verdict.findings.emplace_back(Finding{.kind = copy.kind,
                                                                 .subject = copy.subject,
                                                                 .severity = severity,
                                                                 .title = copy.title,
                                                                 .message = copy.message,
                                                                 .fix = copy.fix,
                                                                 .samples = copy.samples,
                                                                 .file = copy.file,
                                                                 .at = keptAt,
                                                                 .cause = copy.cause});
        finding.possibleCauses = copy.cause.empty() ? copy.possibleCauses : std::vector{copy.cause};
        for (const auto& [label, value] : copy.figures) finding.figures.push_back({label, value});
        for (const KeptSite& site : copy.sites) {
            finding.sites.push_back({site.role, keptAt});
            finding.sites.back().at.stack = site.stack;
        }
    }
    for (const auto& [kind, reason] : kept.notMeasured) verdict.notMeasured.push_back({kind, reason});
    verdict.partlyMeasured = kept.partlyMeasured;
    return verdict;
}

std::string encodeVerdict(const Verdict& verdict) {
    std::string encoded;
    FieldWriter(encoded).writeFields(verdict);
    return encoded;
}

std::optional<Verdict> decodeVerdict(std::string_view encoded) {
    Verdict verdict;
    FieldReader reader(encoded);
    reader.readFields(verdict);
    for (Finding& finding : verdict.findings)
        finding.severity = std::clamp(finding.severity, Severity::Error, Severity::Note);
    return reader.ok() && !encoded.empty() ? std::optional(std::move(verdict)) : std::nullopt;
}

}  // namespace loaderscope
