#include "core/sources/merging/part_verdicts.h"

#include "core/findings/finding_kind.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline sources {
namespace {

std::vector<std::string> kindsOfOneMachine() {
    std::vector<std::string> names;
    for (const FindingKind& kind : findingKinds()) {
        if (kind.scope == Scope::Machine) names.emplace_back(kind.name);
    }
    return names;
}

std::optional<event::EvidenceMissed> gapOfAbsent(std::span<const RunPart> parts, const char* noun,
                                                 std::optional<LauncherTask> RunPart::* place) {
    constexpr std::uint32_t mostPlaces = 1 << 20;
    std::set<std::uint32_t> present;
    std::uint32_t count = 0;
    std::size_t placeless = 0;
    Evidence evidence = Evidence::None;
    for (const RunPart& part : parts) {
        evidence = evidence | part.source.evidence;
        if (const std::optional<LauncherTask>& own = part.*place) {
            present.insert(own->rank);
            count = std::clamp(own->count, count, mostPlaces);
        } else {
            ++placeless;
        }
    }
    std::vector<std::uint32_t> absent;
    for (std::uint32_t number = 0; number < count; ++number) {
        if (!present.contains(number)) absent.push_back(number);
    }
    // A part that ended before it learnt its place may be the one that seems absent.
    if (absent.size() <= placeless) return std::nullopt;
    return event::EvidenceMissed{.why = "there is no trace of the launcher's " + formatNumbered(noun, absent),
                                 .evidence = evidence,
                                 .seen = present.size(),
                                 .missed = absent.size()};
}

void addFindingsOfParts(std::span<const RunPart> parts, std::span<event::VerdictKept> verdicts, Verdict& all) {
    std::map<std::tuple<std::string, std::string, StackId>, std::size_t> placeOf;
    std::vector<std::vector<std::string>> names;
    const std::vector<std::string> ofOneMachine = kindsOfOneMachine();
    for (std::size_t number = 0; number < parts.size(); ++number) {
        const RunPart& part = parts[number];
        for (Finding& finding : verdicts[number].verdict.findings) {
            if (std::ranges::count(ofOneMachine, finding.kind) == 0 && !part.wasThinned) continue;
            const StackId blamed = finding.sites.empty() ? StackId::None : finding.sites.front().at.stack;
            const auto [place, isNew] = placeOf.try_emplace({finding.kind, finding.title, blamed}, names.size());
            if (isNew) {
                names.emplace_back();
                finding.subject += " " + part.name;
                all.findings.push_back(std::move(finding));
            }
            names[place->second].push_back(part.name);
        }
    }
    for (std::size_t place = 0; place < names.size(); ++place)
        all.findings[place].figures.push_back({"Seen on", listOfSome(names[place], "; ")});
}

/// Equal reasons add up.
void addPartly(Verdict& all, const PartlyMeasured& entry) {
    if (std::ranges::count(all.notMeasured, entry.kind, &NotMeasured::kind) > 0) return;
    const auto same = std::ranges::find_if(all.partlyMeasured, [&](const PartlyMeasured& known) {
        return known.kind == entry.kind && known.why == entry.why;
    });
    if (same == all.partlyMeasured.end()) return all.partlyMeasured.push_back(entry);
    same->seen += entry.seen;
    same->missed += entry.missed;
}

void addLimitsOfKind(const std::string& kind, std::span<const RunPart> parts, Verdict& all) {
    std::vector<std::string> unmeasured;
    std::string reason;
    for (const RunPart& part : parts) {
        const auto entry = std::ranges::find(part.verdict.notMeasured, kind, &NotMeasured::kind);
        if (entry == part.verdict.notMeasured.end()) continue;
        if (unmeasured.empty()) reason = entry->reason;
        unmeasured.push_back(part.name);
    }
    if (unmeasured.size() == parts.size()) return all.notMeasured.push_back({kind, reason});
    if (!unmeasured.empty()) {
        addPartly(all, {kind, fmt::format("on {}, {}", listOfSome(unmeasured, " and "), reason),
                        parts.size() - unmeasured.size(), unmeasured.size()});
    }
    for (const RunPart& part : parts) {
        for (const PartlyMeasured& entry : part.verdict.partlyMeasured) {
            if (entry.kind == kind) addPartly(all, entry);
        }
    }
}

}  // namespace

std::optional<event::EvidenceMissed> gapOfAbsentParts(std::span<const RunPart> parts) {
    // The tasks of an absent node are absent too, and naming it would say nothing more.
    const std::optional<event::EvidenceMissed> tasks = gapOfAbsent(parts, "task", &RunPart::task);
    return tasks ? tasks : gapOfAbsent(parts, "node", &RunPart::node);
}

std::vector<event::EvidenceMissed> gapsOfBlindParts(std::span<const RunPart> parts) {
    std::map<std::pair<std::string, Evidence>, std::vector<std::string>> namesByCause;
    for (const RunPart& part : parts) {
        for (const Coverage::Gap& gap : part.coverage.gaps()) {
            if (gap.extent == Extent::Run) namesByCause[{gap.why, gap.evidence}].push_back(part.name);
        }
    }
    std::vector<event::EvidenceMissed> gaps;
    for (const auto& [cause, names] : namesByCause) {
        const Evidence evidence = cause.second;
        if (std::ranges::all_of(parts, [&](const RunPart& part) { return part.coverage.lossOf(evidence); })) {
            gaps.push_back({cause.first, evidence, Extent::Run});
        } else {
            gaps.push_back({.why = fmt::format("on {}, {}", listOfSome(names, " and "), cause.first),
                            .evidence = evidence,
                            .seen = parts.size() - names.size(),
                            .missed = names.size()});
        }
    }
    return gaps;
}

event::VerdictKept verdictOfParts(std::span<const RunPart> parts, std::vector<event::VerdictKept> verdicts) {
    event::VerdictKept kept{.settledKinds = kindsOfOneMachine()};
    Verdict& all = kept.verdict;
    addFindingsOfParts(parts, verdicts, all);
    const std::optional<event::EvidenceMissed> absent = gapOfAbsentParts(parts);
    for (const std::string& kind : kept.settledKinds) {
        addLimitsOfKind(kind, parts, all);
        if (absent) addPartly(all, {kind, absent->why, absent->seen, absent->missed});
    }
    return kept;
}

}  // namespace loaderscope::inline sources
