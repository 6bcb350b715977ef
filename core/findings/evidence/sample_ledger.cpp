#include "core/findings/evidence/sample_ledger.h"

#include "core/base/units.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <utility>

namespace loaderscope::inline findings {
namespace {

constexpr std::size_t maxLedgerKeys = 4096;
constexpr std::size_t maxLedgerEpochs = 256;

}  // namespace

std::vector<const LedgerPass*> LedgerEpoch::rivals(const LoaderGroups& loaders) const {
    std::vector<const LedgerPass*> ranks;
    for (const auto& entry : passes) {
        const LedgerPass& pass = entry.second;
        // A rank that has made an extra pass is at another epoch, whatever the count says.
        const auto isNoRival = [&](const LedgerPass* rank) {
            return loaders.shareByDesign(pass.start.loader, rank->start.loader) ||
                   pass.start.samplerEpoch != rank->start.samplerEpoch;
        };
        if (std::ranges::none_of(ranks, isNoRival)) ranks.push_back(&pass);
    }
    std::ranges::sort(ranks, {}, &LedgerPass::rank);
    return ranks;
}

bool LedgerEpoch::isOfOneDataset(const LoaderGroups& loaders) const {
    return std::ranges::all_of(passes, [&](const auto& entry) {
        return loaders[entry.first].declared.datasetHash == loaders[group].declared.datasetHash;
    });
}

bool LedgerEpoch::hasEnded() const {
    return std::ranges::all_of(passes, [](const auto& entry) { return entry.second.end.has_value(); });
}

bool LedgerEpoch::isComplete() const {
    return std::ranges::all_of(passes, [](const auto& entry) { return entry.second.isComplete(); });
}

std::string LedgerPass::nameOf(const LedgerEntry& entry) const {
    const auto key = keys.find(entry.sample);
    return key == keys.end() ? fmt::format("sample {}", entry.sample) : fmt::format("sample \"{}\"", key->second);
}

std::span<const LedgerEntry> LedgerPass::entriesOf(BatchId batch) const {
    constexpr std::size_t mostLookedAt = 64;
    std::size_t past = entries.size();
    for (std::size_t back = 1; back <= std::min(enteredBatches.size(), mostLookedAt); ++back) {
        const LedgerBatch& entered = enteredBatches[enteredBatches.size() - back];
        if (entered.id == batch) return std::span(entries).subspan(entered.firstEntry, past - entered.firstEntry);
        past = entered.firstEntry;
    }
    return {};
}

void SampleLedger::apply(const Event& event, const State& state, const Deliveries& deliveries,
                         const LoaderGroups& loaders) {
    due_.clear();
    if (const Delivery* delivery = deliveries.now()) {
        enter(delivery->batch, state.now, loaders[delivery->batch.start.loader]);
    } else if (event.as<event::BatchDelivered>()) {
        for (auto& [key, epoch] : epochs_) {
            for (auto& [loader, pass] : epoch.passes) pass.hasGaps |= !pass.end;
        }
    } else if (const auto* began = event.as<event::EpochBegan>()) {
        begin(*began, event.stamp.process, loaders[began->loader]);
    } else if (const auto* ended = event.as<event::EpochEnded>()) {
        end(*ended, state.now, loaders[ended->loader].group);
    } else if (const auto* failed = event.as<event::SampleFailed>(); failed && state.batch(failed->batch)) {
        const event::BatchBegan& batch = state.batch(failed->batch)->start;
        LedgerPass* pass = locate(loaders[batch.loader].group, batch.loader, batch.epoch).second;
        if (pass && pass->failed.size() < limits_.entriesPerEpoch) pass->failed.push_back(failed->sample);
    } else if (const auto* exit = event.as<event::ProcessEnded>(); exit || event.as<event::StopRequested>()) {
        // A loop can end well in the middle of an epoch without saying so.
        const auto isCutOff = [&](const auto& entry) {
            return !entry.second.end && (!exit || exit->exitCode != 0U || entry.second.process == event.stamp.process);
        };
        for (auto& [key, epoch] : epochs_) {
            if (std::ranges::any_of(epoch.passes, isCutOff)) reviewEnding(epoch);
        }
    } else if (event.as<event::TrainingResumed>()) {
        noteResume(event.stamp.process);
    } else if (const auto* used = event.as<event::BatchUsed>(); used && used->isTraining) {
        resuming_.erase(event.stamp.process);
    } else if (event.as<event::VerdictKept>()) {
        reviewAwaiting();
    }
}

void SampleLedger::noteResume(std::uint32_t process) {
    resuming_.insert(process);
    for (auto& [key, epoch] : epochs_) {
        for (auto& [loader, pass] : epoch.passes) pass.followsResume |= pass.process == process && pass.batches == 0;
    }
}

/// Hundreds of ranks may end or die one after another, and a review for each would take quadratic time. Only a merged
/// run has so many, and its last event is a kept verdict.
void SampleLedger::reviewEnding(LedgerEpoch& epoch) {
    constexpr std::size_t mostRanksOfMachine = 16;
    constexpr std::uint32_t promptEndings = 2;
    epoch.awaitsReview = epoch.passes.size() > mostRanksOfMachine && ++epoch.endings > promptEndings;
    if (!epoch.awaitsReview) due_.push_back(&epoch);
}

void SampleLedger::reviewAwaiting() {
    for (auto& [key, epoch] : epochs_) {
        if (std::exchange(epoch.awaitsReview, false)) due_.push_back(&epoch);
    }
}

std::vector<Coverage::Gap> SampleLedger::gaps() const {
    std::vector<Coverage::Gap> gaps;
    for (const auto& [group, intake] : intakes_) {
        if (intake.pastLimit > 0) {
            gaps.push_back({fmt::format("only the first {} samples of an epoch are compared",
                                        formatCount(limits_.entriesPerEpoch)),
                            Evidence::Samples, Extent::Part, group, intake.entered, intake.pastLimit});
        }
        if (intake.outsideEpochs > 0) {
            gaps.push_back({"samples came outside any epoch that is known", Evidence::Samples, Extent::Part, group,
                            intake.entered, intake.outsideEpochs});
        }
    }
    return gaps;
}

const LedgerEpoch* SampleLedger::find(LoaderId group, std::uint32_t epoch) const {
    const auto found = epochs_.find({group, epoch});
    return found == epochs_.end() ? nullptr : &found->second;
}

const LedgerPass* SampleLedger::findPass(LoaderId group, LoaderId loader, std::uint32_t epoch) const {
    const LedgerEpoch* found = find(group, epoch);
    return found && found->passes.contains(loader) ? &found->passes.at(loader) : nullptr;
}

const LedgerEpoch* SampleLedger::recall(LoaderId group, std::uint32_t epoch) const {
    const auto found = setAside_.find({group, epoch});
    return found == setAside_.end() ? find(group, epoch) : &found->second;
}

std::pair<LedgerEpoch*, LedgerPass*> SampleLedger::locate(LoaderId group, LoaderId loader, std::uint32_t epoch) {
    const auto found = epochs_.find({group, epoch});
    if (found == epochs_.end() || !found->second.passes.contains(loader)) return {};
    return {&found->second, &found->second.passes.at(loader)};
}

void SampleLedger::begin(const event::EpochBegan& began, std::uint32_t process, const LoaderGroups::Member& loader) {
    const Key key{loader.group, began.epoch};
    const auto [entry, isNew] = epochs_.try_emplace(key, LedgerEpoch{loader.group, began.epoch});
    LedgerPass& pass = entry->second.passes[began.loader];
    entries_ -= pass.entries.size();
    entry->second.entries -= pass.entries.size();
    pass = {.start = began, .rank = loader.declared.rank, .process = process};
    pass.followsResume = resuming_.contains(process);
    if (!isNew) return;
    byAge_.push_back(key);
    forgetOldEpochs(loader.group);
    reviewAwaiting();
}

void SampleLedger::forgetOldEpochs(LoaderId groupInUse) {
    auto ofGroup = static_cast<std::size_t>(std::ranges::count(byAge_, groupInUse, &Key::first));
    for (auto key = byAge_.begin(); key != byAge_.end();) {
        const bool isCrowded = entries_ > limits_.entries || epochs_.size() > maxLedgerEpochs;
        const bool isInUse = key->first == groupInUse;
        if (isInUse ? ofGroup <= (isCrowded ? 2 : limits_.epochsPerLoader) : !isCrowded) {
            ++key;
            continue;
        }
        ofGroup -= isInUse ? 1 : 0;
        auto forgotten = epochs_.extract(*key);
        entries_ -= forgotten.mapped().entries;
        if (keepsAll_) {
            entriesSetAside_ += forgotten.mapped().entries;
            if (entriesSetAside_ <= limits_.entries) setAside_.insert(std::move(forgotten));
        }
        key = byAge_.erase(key);
    }
}

void SampleLedger::enter(const BatchRecord& batch, const Moment& now, const LoaderGroups::Member& loader) {
    const auto [epoch, pass] = locate(loader.group, batch.start.loader, batch.start.epoch);
    Intake& intake = intakes_[loader.group];
    if (!pass) {
        intake.outsideEpochs += batch.samples.size();
        return;
    }
    const std::uint64_t before = epoch->entries;
    const std::uint64_t room = limits_.entriesPerEpoch / std::max(loader.declared.worldSize, 1U);
    if (pass->entries.size() < room && pass->enteredBatches.size() < limits_.entriesPerEpoch)
        pass->enteredBatches.push_back({batch.start.batch, now.sequence, pass->entries.size()});
    for (const auto& [slot, sample] : batch.samples) {
        if (pass->entries.size() >= room || pass->enteredBatches.size() <= pass->batches) break;
        pass->entries.push_back({sample.index, sample.asked.value_or(sample.index), sample.contentHash.value_or(0),
                                 static_cast<std::uint32_t>(pass->batches),
                                 static_cast<std::uint16_t>(batch.start.worker.value_or(LedgerEntry::noWorker)),
                                 !sample.key.empty(), sample.isSamplerPadding, sample.fileHash, sample.valuesHash});
        if (!sample.key.empty() && pass->keys.size() < maxLedgerKeys) pass->keys[sample.index] = sample.key;
        ++epoch->entries;
        ++entries_;
    }
    intake.entered += epoch->entries - before;
    intake.pastLimit += batch.samples.size() - (epoch->entries - before);
    ++pass->batches;
    pass->samples += batch.samples.size();
    pass->largestBatch = std::max<std::uint64_t>(pass->largestBatch, batch.samples.size());
    pass->latest = now;
    if (pass->comingEnd && pass->batches == pass->comingEnd->batches)
        end(*std::exchange(pass->comingEnd, {}), now, loader.group);
    if (due_.empty() && std::bit_width(epoch->entries) > std::bit_width(before)) due_.push_back(epoch);
}

void SampleLedger::end(const event::EpochEnded& ended, const Moment& now, LoaderId group) {
    const auto [epoch, pass] = locate(group, ended.loader, ended.epoch);
    if (!pass) return;
    if (ended.complete && !pass->hasGaps && pass->batches < ended.batches) {
        pass->comingEnd = ended;
        return;
    }
    pass->end = ended;
    pass->latest = now;
    epoch->fewestBatches = std::min(epoch->fewestBatches, pass->batches);
    if (epoch->hasEnded()) reviewEnding(*epoch);
}

}  // namespace loaderscope::inline findings
