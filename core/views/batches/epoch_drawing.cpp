#include "core/views/batches/epoch_drawing.h"

#include "core/findings/evidence/shortfall.h"
#include "core/views/index/run_index.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace loaderscope::inline views {
namespace {

constexpr std::uint64_t maxPlace = std::uint64_t{1} << 48;

/// A set of numbers that is quick for indices.
class SeenSamples {
public:
    /// Whether it is new.
    bool insert(std::uint64_t sample) {
        if (sample >= maxDense) return sparse_.insert(sample).second;
        if (sample >= dense_.size()) dense_.resize(std::bit_ceil(sample + 1));
        const bool isNew = !dense_[sample];
        dense_[sample] = true;
        return isNew;
    }
    bool contains(std::uint64_t sample) const {
        return sample < dense_.size() ? dense_[sample] : sparse_.contains(sample);
    }

private:
    static constexpr std::uint64_t maxDense = std::uint64_t{1} << 25;

    std::vector<bool> dense_;
    std::unordered_set<std::uint64_t> sparse_;
};

struct BatchOfPass {
    const LedgerPass* pass = nullptr;
    const LedgerBatch* batch = nullptr;
    std::size_t endEntry = 0;
};

std::vector<BatchOfPass> batchesInOrder(const LedgerEpoch& epoch) {
    std::vector<BatchOfPass> batches;
    for (const auto& [loader, pass] : epoch.passes) {
        for (const LedgerBatch& batch : pass.enteredBatches) {
            if (!batches.empty() && batches.back().pass == &pass) batches.back().endEntry = batch.firstEntry;
            batches.push_back({&pass, &batch, pass.entries.size()});
        }
    }
    std::ranges::sort(batches, {}, [](const BatchOfPass& entry) { return entry.batch->delivered; });
    return batches;
}

LedgerAxis axisOf(const LedgerEpoch& epoch, const LoaderGroups& loaders) {
    if (loaders[epoch.group].declared.isStream) return LedgerAxis::FirstDelivery;
    LedgerAxis axis = LedgerAxis::Index;
    for (const auto& [loader, pass] : epoch.passes) {
        if (!pass.keys.empty()) return LedgerAxis::FirstDelivery;
        if (std::ranges::any_of(pass.entries, [](const LedgerEntry& entry) { return entry.asked != entry.sample; }))
            axis = LedgerAxis::IndexInSubset;
    }
    return axis;
}

std::uint64_t hashOfUnindexed(const LedgerEntry& entry, bool isStream) {
    return isStream && entry.contentHash != 0 ? entry.contentHash : entry.asked;
}

/// Tells a repeat as the rule duplicate-samples does.
class RepeatSpotter {
public:
    RepeatSpotter(const LedgerEpoch& epoch, const LoaderGroups& loaders)
        : rivals_(epoch.rivals(loaders)), isStream_(loaders[epoch.group].declared.isStream),
          isByContent_(isStream_ || !epoch.isOfOneDataset(loaders)) {}

    void beginBatchOf(const LedgerPass& pass) {
        own_ = &seenByPass_[&pass];
        hasRivals_ = (isStream_ || rivals_.size() > 1) && std::ranges::find(rivals_, &pass) != rivals_.end();
    }

    bool isRepeat(const LedgerEntry& entry) {
        if (entry.isSamplerPadding) return false;
        const bool isOwn = !isStream_ && !own_->insert(entry.asked);
        if (!hasRivals_ || (isByContent_ && entry.contentHash == 0)) return isOwn;
        return !seenByAll_.insert(isByContent_ ? entry.contentHash : entry.identity()) || isOwn;
    }

private:
    std::vector<const LedgerPass*> rivals_;
    bool isStream_;
    bool isByContent_;
    bool hasRivals_ = false;
    std::map<const LedgerPass*, SeenSamples> seenByPass_;
    SeenSamples* own_ = nullptr;
    SeenSamples seenByAll_;
};

/// A regular stride would keep meeting the same worker's batches.
bool isMarked(std::uint64_t position, unsigned thinningBits) {
    std::uint64_t mixed = position * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 29U)) * 0xbf58476d1ce4e5b9U;
    return std::cmp_greater_equal(std::countl_zero(mixed), thinningBits);
}

bool hasSameOrder(const LedgerEpoch& earlier, const LedgerEpoch& later, bool isStream) {
    constexpr std::size_t minPrefix = 20;
    const auto identity = isStream ? &LedgerEntry::contentHash : &LedgerEntry::asked;
    bool anyCompared = false;
    for (const auto& [loader, pass] : later.passes) {
        const auto before = earlier.passes.find(loader);
        const std::size_t prefix =
            before == earlier.passes.end() ? 0 : std::min(pass.entries.size(), before->second.entries.size());
        if (prefix < minPrefix) continue;
        if (isStream && pass.entries.front().contentHash == 0) return false;
        if (!std::ranges::equal(std::span(pass.entries).first(prefix), std::span(before->second.entries).first(prefix),
                                {}, identity, identity))
            return false;
        anyCompared = true;
    }
    return anyCompared;
}

class EpochDrawer {
public:
    EpochDrawer(const RunIndex& run, const LedgerEpoch& epoch, const SamplePlaces& reference, EpochDrawing& drawing)
        : run_(run), epoch_(epoch), declared_(run.loaders()[epoch.group].declared), reference_(reference),
          batches_(batchesInOrder(epoch)), drawing_(drawing) {}

    void draw() {
        drawing_.number = epoch_.number;
        drawing_.axis = axisOf(epoch_, run_.loaders());
        measurePasses();
        const std::vector<std::uint64_t> places = placeEntries();
        // Where events are lost, a sample that is not in the ledger may have been delivered all the same.
        drawing_.isComplete = epoch_.isComplete() && !run_.catalog().lostEvents;
        const Gaps gaps = drawing_.isComplete ? measureGaps() : Gaps{};
        drawing_.places = std::max(drawing_.places, gaps.amongIndices);
        // Among indices, a stretch that stands for no index would mislead.
        const std::uint64_t unnamed = drawing_.axis == LedgerAxis::FirstDelivery ? gaps.unnamed : 0;
        drawing_.missing = gaps.unnamed;
        const std::uint64_t firstUnnamed = drawing_.places;
        drawing_.places = std::max<std::uint64_t>(drawing_.places + unnamed, 1);
        drawing_.placesPerBin = (drawing_.places + EpochDrawing::maxBins - 1) / EpochDrawing::maxBins;
        drawing_.bins.resize((drawing_.places - 1) / drawing_.placesPerBin + 1);
        drawDeliveries(places);
        drawGaps(places, gaps.amongIndices);
        drawUnnamedGaps(firstUnnamed, unnamed);

        const LedgerEpoch* before = run_.ledger().recall(epoch_.group, epoch_.number - 1);
        drawing_.repeatsEarlierOrder = before && hasSameOrder(*before, epoch_, declared_.isStream);
    }

private:
    struct Gaps {
        std::uint64_t amongIndices = 0;  ///< Each index below this that was not delivered is one.
        std::uint64_t unnamed = 0;
    };

    Gaps measureGaps() const {
        constexpr std::uint64_t maxGuessedSize = std::uint64_t{1} << 24;
        const Shortfall shortfall(epoch_, run_.loaders());
        const bool hasIndices = drawing_.axis != LedgerAxis::FirstDelivery;
        if (hasIndices && shortfall.unseen) return {.amongIndices = declared_.datasetSize.value_or(0)};
        // Where the dataset's size is not known, the sampler's length stands in for it if every index fits.
        if (hasIndices && shortfall.undelivered > 0 && !declared_.datasetSize && declared_.worldSize <= 1 &&
            drawing_.isWhole && drawing_.places <= shortfall.expected && shortfall.expected <= maxGuessedSize)
            return {.amongIndices = shortfall.expected};
        return {.unnamed = std::min(shortfall.unseen.value_or(shortfall.undelivered), maxPlace)};
    }

    CoverageBin& binOf(std::uint64_t place) { return drawing_.bins[place / drawing_.placesPerBin]; }

    void measurePasses() {
        constexpr std::uint64_t minSamplesInOrder = 8;
        Sequence latest = 0;
        drawing_.isInOrder = drawing_.axis != LedgerAxis::FirstDelivery && epoch_.entries >= minSamplesInOrder;
        for (const auto& [loader, pass] : epoch_.passes) {
            const std::uint64_t promised =
                pass.start.samples.value_or(pass.start.batches.value_or(0) * declared_.batchSize);
            drawing_.positions = std::max<std::uint64_t>(
                {drawing_.positions, pass.entries.size(), pass.end || !pass.isWhole() ? 0 : promised});
            drawing_.isWhole &= pass.isWhole();
            // The last sample of a rank may only even the ranks out.
            drawing_.isInOrder &=
                std::ranges::is_sorted(std::span(pass.entries).first(std::max<std::size_t>(pass.entries.size(), 1) - 1),
                                       {}, &LedgerEntry::asked);
            latest = std::max(latest, pass.latest.sequence);
        }
        if (epoch_.hasEnded()) drawing_.ended = latest;
    }

    /// In the order of delivery.
    std::vector<std::uint64_t> placeEntries() {
        std::vector<std::uint64_t> places;
        places.reserve(epoch_.entries);
        const bool hasIndices = drawing_.axis != LedgerAxis::FirstDelivery;
        drawing_.places = hasIndices ? std::min(declared_.datasetSize.value_or(0), maxPlace) : reference_.size();
        SamplePlaces others;
        const auto placeOf = [&](const LedgerEntry& entry) {
            if (hasIndices) return std::min(entry.asked, maxPlace);
            const std::uint64_t hash = hashOfUnindexed(entry, declared_.isStream);
            const auto known = reference_.find(hash);
            return known != reference_.end()
                       ? known->second
                       : others.try_emplace(hash, reference_.size() + others.size()).first->second;
        };
        for (const auto& [pass, batch, endEntry] : batches_) {
            for (std::size_t entry = batch->firstEntry; entry < endEntry; ++entry)
                drawing_.places = std::max(drawing_.places, places.emplace_back(placeOf(pass->entries[entry])) + 1);
        }
        return places;
    }

    LedgerMark markOf(const BatchOfPass& source, std::size_t position, std::uint64_t place) const {
        const LedgerEntry& entry = source.pass->entries[position];
        const BatchLife* life = run_.history().batch(source.batch->id);
        return {place,
                position,
                source.pass->nameOf(entry),
                entry.sample,
                source.batch->delivered,
                source.batch->id,
                life ? life->start.number : entry.batch,
                static_cast<std::uint32_t>(position - source.batch->firstEntry),
                source.pass->rank,
                entry.worker == LedgerEntry::noWorker ? std::nullopt : std::optional<std::uint32_t>(entry.worker)};
    }

    void drawDeliveries(const std::vector<std::uint64_t>& places) {
        const auto thinningBits = static_cast<unsigned>(
            std::bit_width((std::max<std::size_t>(places.size(), 1) - 1) / EpochDrawing::maxMarks));
        drawing_.isThinned = thinningBits > 0;
        RepeatSpotter spotter(epoch_, run_.loaders());
        EpochDrawing::Total total;
        auto place = places.begin();
        for (const BatchOfPass& source : batches_) {
            spotter.beginBatchOf(*source.pass);
            total.at = source.batch->delivered;
            for (std::size_t position = source.batch->firstEntry; position < source.endEntry; ++position, ++place) {
                CoverageBin& bin = binOf(*place);
                bin.firstDelivered = std::min(bin.firstDelivered, total.at);
                ++total.samples;
                if (spotter.isRepeat(source.pass->entries[position])) {
                    ++total.repeats;
                    if (bin.repeats++ == 0) bin.firstRepeat = markOf(source, position, *place);
                }
                if (isMarked(position, thinningBits)) drawing_.marks.push_back(markOf(source, position, *place));
            }
            drawing_.totals.push_back(total);
        }
    }

    void drawGaps(const std::vector<std::uint64_t>& places, std::uint64_t indices) {
        if (indices == 0) return;
        SeenSamples delivered;
        SeenSamples failed;
        for (const std::uint64_t place : places) delivered.insert(place);
        for (const auto& [loader, pass] : epoch_.passes) {
            if (drawing_.axis != LedgerAxis::Index) break;
            for (const std::uint64_t sample : pass.failed) failed.insert(sample);
        }
        for (std::uint64_t place = 0; place < indices; ++place) {
            if (delivered.contains(place)) continue;
            CoverageBin& bin = binOf(place);
            if (bin.missing++ == 0) bin.firstMissing = place;
            const bool hasFailed = failed.contains(place);
            bin.failed += hasFailed ? 1 : 0;
            ++(hasFailed ? drawing_.failed : drawing_.missing);
        }
    }

    void drawUnnamedGaps(std::uint64_t first, std::uint64_t count) {
        for (std::uint64_t place = first; place < first + count;) {
            const std::uint64_t end =
                std::min(first + count, (place / drawing_.placesPerBin + 1) * drawing_.placesPerBin);
            binOf(place).missing += end - place;
            place = end;
        }
    }

    const RunIndex& run_;
    const LedgerEpoch& epoch_;
    const event::LoaderCreated& declared_;
    const SamplePlaces& reference_;
    std::vector<BatchOfPass> batches_;
    EpochDrawing& drawing_;
};

}  // namespace

EpochDrawing::EpochDrawing(const RunIndex& run, const LedgerEpoch& epoch, const SamplePlaces& reference) {
    EpochDrawer(run, epoch, reference, *this).draw();
}

EpochDrawing::Total EpochDrawing::totalAt(Sequence cursor) const {
    const auto later = std::ranges::upper_bound(totals, cursor, {}, &Total::at);
    return later == totals.begin() ? Total{} : *std::prev(later);
}

SamplePlaces placesByFirstDelivery(const LedgerEpoch& epoch, const LoaderGroups& loaders) {
    SamplePlaces places;
    if (axisOf(epoch, loaders) != LedgerAxis::FirstDelivery) return places;
    places.reserve(epoch.entries);
    const bool isStream = loaders[epoch.group].declared.isStream;
    for (const auto& [pass, batch, endEntry] : batchesInOrder(epoch)) {
        for (std::size_t entry = batch->firstEntry; entry < endEntry; ++entry)
            places.try_emplace(hashOfUnindexed(pass->entries[entry], isStream), places.size());
    }
    return places;
}

}  // namespace loaderscope::inline views
