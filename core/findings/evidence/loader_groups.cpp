#include "core/findings/evidence/loader_groups.h"

#include "core/base/units.h"
#include "core/findings/rule.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline findings {

void LoaderGroups::apply(const Event& event, const State& state) {
    if (const auto* created = event.as<event::LoaderCreated>()) {
        const auto [entry, isNew] = members_.try_emplace(created->loader, Member{{}, state.now, created->loader});
        entry->second.declared = *created;
        anyShuffles_ |= created->shuffle;
        if (!isNew || created->worldSize <= 1) return;
        std::vector<LoaderId>& groups = groupsByCall_[state.now.stack];
        const std::size_t ordinal = madeByRank_[{state.now.stack, created->rank}]++;
        if (ordinal == groups.size()) groups.push_back(created->loader);
        entry->second.group = groups[ordinal];
    } else if (const auto* began = event.as<event::EpochBegan>(); began && !began->isEvaluation) {
        anyTrains_ = true;
        if (const auto member = members_.find(began->loader); member != members_.end())
            member->second.everTrains = true;
    } else if (const auto* seen = event.as<event::GeneratorSeen>()) {
        if (const auto member = members_.find(seen->loader); member != members_.end())
            member->second.drawsRandomNumbers = true;
    }
}

const LoaderGroups::Member& LoaderGroups::operator[](LoaderId loader) const {
    static const Member blank;
    const auto found = members_.find(loader);
    return found == members_.end() ? blank : found->second;
}

bool LoaderGroups::evaluates(LoaderId loader) const {
    const Member& member = (*this)[loader];
    return !member.everTrains || (anyShuffles_ && !member.declared.shuffle && !member.declared.isStream);
}

bool LoaderGroups::shareByDesign(LoaderId one, LoaderId other) const {
    const event::LoaderCreated& first = (*this)[one].declared;
    return one != other && first.shards && *first.shards < first.worldSize &&
           first.shard == (*this)[other].declared.shard;
}

std::string LoaderGroups::callOf(LoaderId loader) const {
    const Member& member = (*this)[loader];
    if (member.made.stack == StackId::None)
        return fmt::format("loader {}", fmt::underlying(member.group == LoaderId::None ? loader : member.group));
    return fmt::format("call {} {}", fmt::underlying(member.made.stack), member.declared.name);
}

bool LoaderGroups::mayConcern(const Finding& finding, LoaderId loader) const {
    return finding.loader == LoaderId::None || loader == LoaderId::None ||
           (*this)[finding.loader].group == (*this)[loader].group || callOf(finding.loader) == callOf(loader);
}

void LoaderGroups::report(LoaderId loader, Finding finding, std::vector<Finding>& findings) const {
    const Member& member = (*this)[loader];
    const event::LoaderCreated& declared = member.declared;
    const bool hasLine = member.made.stack != StackId::None;
    finding.subject += callOf(loader);
    finding.loader = loader;
    if (hasLine) {
        std::erase_if(finding.sites, [](const FindingSite& site) { return site.at.stack == StackId::None; });
        finding.sites.push_back({"Loader made", member.made});
        const std::string rank =
            declared.worldSize > 1 ? fmt::format(", rank {} of {}", declared.rank, declared.worldSize) : "";
        const std::string workers = declared.library.empty() ? ", " + formatCount(declared.workers, "worker") : "";
        finding.figures.push_back({"Loader", declared.name + workers + rank});
    }
    const auto same = std::ranges::find(findings, finding.subject, &Finding::subject);
    if (same != findings.end()) {
        if (finding.severity < same->severity) *same = std::move(finding);
    } else if (findings.size() < Rule::maxFindings) {
        findings.push_back(std::move(finding));
    } else if (Finding& mildest = *std::ranges::max_element(findings, {}, &Finding::severity);
               finding.severity < mildest.severity) {
        mildest = std::move(finding);
    }
}

}  // namespace loaderscope::inline findings
