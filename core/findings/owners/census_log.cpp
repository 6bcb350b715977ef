#include "core/findings/owners/census_log.h"

#include "core/trace/events/event.h"

#include <map>

namespace loaderscope::inline findings {
namespace {

constexpr std::size_t mostCensuses = 512;
constexpr std::size_t censusesKeptAtEachEnd = 64;

bool isSound(const event::CensusTaken& census) {
    // No name of a program's is nearly this deep, and views follow the owners by recursion.
    constexpr std::uint32_t deepest = 200;
    std::vector<std::uint32_t> depths{0};
    for (const MemoryOwner& owner : census.owners) {
        if (owner.parent >= depths.size() || owner.role > MemoryRole::Unknown || depths[owner.parent] == deepest)
            return false;
        depths.push_back(depths[owner.parent] + 1);
    }
    return std::ranges::all_of(census.blocks,
                               [&](const HeldBlock& held) { return held.owner > 0 && held.owner < depths.size(); });
}

}  // namespace

StackId Census::stackOf(std::uint32_t number) const {
    while (number != 0 && owner(number).stack == StackId::None) number = owner(number).parent;
    return number == 0 ? StackId::None : owner(number).stack;
}

void CensusLog::apply(const Event& event, const Moment& now) {
    const auto* taken = event.as<event::CensusTaken>();
    if (!taken || !isSound(*taken)) return;
    Census census{*taken, now, event.stamp.process};
    for (const MemoryOwner& owner : taken->owners) census.hostBytes += owner.bytes();
    all_.push_back(std::make_shared<const Census>(std::move(census)));
    ++added_;
    if (all_.size() < mostCensuses) return;
    const Census* highest = peak();
    std::map<std::uint32_t, bool> dropsNext;  // By process, so that none loses all of its own.
    std::size_t position = 0;
    std::erase_if(all_, [&, count = all_.size()](const std::shared_ptr<const Census>& old) {
        ++position;
        const bool isInMiddle = position > censusesKeptAtEachEnd && position + censusesKeptAtEachEnd < count;
        bool& drops = dropsNext[old->process];
        drops = !drops;
        return isInMiddle && !drops && old.get() != highest && !old->taken.owners.empty();
    });
}

Censuses CensusLog::all() const {
    Censuses all;
    all.reserve(all_.size());
    for (const auto& census : all_) all.push_back(census.get());
    return all;
}

Censuses CensusLog::standingAt(const Moment& moment) const {
    std::map<std::uint32_t, const Census*> byProcess;
    for (const auto& census : all_) {
        const bool isOfSameBatch = census->at.batchesDelivered == moment.batchesDelivered;
        // The cursor stays on a batch's arrival while the program is paused there.
        const bool stands = census->at.sequence <= moment.sequence
                                ? census->isBetweenSteps() || isOfSameBatch
                                : census->taken.occasion == CensusOccasion::Pause && isOfSameBatch;
        if (stands) byProcess[census->process] = census.get();
    }
    Censuses standing;
    for (const auto& [process, census] : byProcess) {
        if (!census->taken.owners.empty()) standing.push_back(census);
    }
    if (byProcess.empty() && !all_.empty()) standing.push_back(all_.front().get());
    std::ranges::stable_sort(standing, {}, [](const Census* census) { return census->taken.rank; });
    return standing;
}

Censuses CensusLog::around(const Moment& moment) const {
    constexpr int mostOfEachKind = 3;
    Censuses nearest = all();
    std::ranges::stable_sort(nearest, {},
                             [&](const Census* census) { return std::abs(census->at.timeNs - moment.timeNs); });
    std::map<std::pair<std::uint32_t, CensusOccasion>, int> counts;
    std::erase_if(nearest, [&](const Census* census) {
        return ++counts[{census->process, census->taken.occasion}] > mostOfEachKind;
    });
    // What the recorder has counted by itself names no variable that a census of the program's own does not.
    std::ranges::stable_partition(
        nearest, [](const Census* census) { return census->taken.occasion != CensusOccasion::FromOutside; });
    return nearest;
}

const Census* CensusLog::firstSteady() const {
    const Census* first = nullptr;
    for (const auto& census : all_) {
        if (census->taken.occasion != CensusOccasion::Delivery || (first && first->process != census->process))
            continue;
        // The first is taken as the first batch arrives, and the second, if memory has moved, after the first step.
        if (first) return census.get();
        first = census.get();
    }
    return first ? first : all_.empty() ? nullptr : all_.front().get();
}

const Census* CensusLog::peak() const {
    const Census* highest = nullptr;
    std::uint64_t mostBytes = 0;
    std::map<std::uint32_t, std::uint64_t> standingBytes;
    for (const auto& census : all_) {
        std::uint64_t bytes = census->hostBytes;
        for (const auto& [process, others] : standingBytes) bytes += process == census->process ? 0 : others;
        if (census->isBetweenSteps()) standingBytes[census->process] = census->hostBytes;
        if (bytes <= mostBytes) continue;
        mostBytes = bytes;
        highest = census.get();
    }
    return highest;
}

}  // namespace loaderscope::inline findings
