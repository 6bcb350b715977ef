#include "core/findings/evidence/loader_groups.h"

#include "core/base/units.h"
#include "core/findings/rule.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline findings {

void LoaderGroups::apply(const Event& event, const State& state, const Catalog& catalog) {
    if (const auto* created = event.as<event::LoaderCreated>()) {
        declare(*created, state, catalog);
    } else if (const auto* began = event.as<event::EpochBegan>()) {
        anyTrains_ |= !began->isEvaluation;
        if (Member* member = find(began->loader)) {
            member->everTrains |= !began->isEvaluation;
            ++member->epochs;
        }
    } else if (const auto* used = event.as<event::BatchUsed>()) {
        anyTrainedOn_ |= used->isTraining;
        if (Member* member = find(used->loader)) ++(used->isTraining ? member->trainedBatches : member->usedBatches);
    } else if (const auto* seen = event.as<event::GeneratorSeen>()) {
        if (Member* member = find(seen->loader)) member->drawsRandomNumbers = true;
    } else if (const auto* located = event.as<event::StageLocated>()) {
        constexpr std::size_t maxOwnSites = 4;
        Member* member = find(located->loader);
        if (member && member->isMadeByLibrary && member->ownCode.size() < maxOwnSites &&
            std::ranges::count(member->ownCode, located->stage, &FindingSite::role) == 0)
            member->ownCode.push_back({located->stage, state.now});
    }
}

void LoaderGroups::declare(const event::LoaderCreated& created, const State& state, const Catalog& catalog) {
    const auto [entry, isNew] = members_.try_emplace(created.loader, Member{{}, state.now, created.loader});
    entry->second.declared = created;
    anyShuffles_ |= created.shuffle;
    if (!isNew) return;
    const std::vector<StackFrame>& frames = catalog.frames(state.now.stack);
    entry->second.isMadeByLibrary = !frames.empty() && !frames.front().isUser;
    if (created.worldSize <= 1) return;
    std::vector<LoaderId>& groups = groupsByCall_[state.now.stack];
    const std::size_t ordinal = madeByRank_[{state.now.stack, created.rank}]++;
    if (ordinal == groups.size()) groups.push_back(created.loader);
    entry->second.group = groups[ordinal];
}

LoaderGroups::Member* LoaderGroups::find(LoaderId loader) {
    const auto found = members_.find(loader);
    return found == members_.end() ? nullptr : &found->second;
}

const LoaderGroups::Member& LoaderGroups::operator[](LoaderId loader) const {
    static const Member blank;
    const auto found = members_.find(loader);
    return found == members_.end() ? blank : found->second;
}

bool LoaderGroups::isTrainedOn(LoaderId loader) const {
    // The last batch of an evaluation that leaves gradients on may still be about when training goes on.
    const Member& member = (*this)[loader];
    return member.trainedBatches > member.epochs || 2 * member.trainedBatches > member.usedBatches;
}

bool LoaderGroups::isScored(LoaderId loader) const {
    return anyTrainedOn_ && (*this)[loader].usedBatches > 0 && !isTrainedOn(loader);
}

bool LoaderGroups::evaluates(LoaderId loader) const {
    const Member& member = (*this)[loader];
    if (anyTrainedOn_ && member.usedBatches > 0) return !isTrainedOn(loader);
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
        for (const FindingSite& own : member.ownCode) {
            if (std::ranges::count(finding.sites, own.role, &FindingSite::role) == 0) finding.sites.push_back(own);
        }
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
