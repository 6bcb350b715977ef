#include "core/views/batches/ledger_chart.h"

#include "core/base/units.h"
#include "core/findings/finding_kind.h"
#include "core/views/index/run_index.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace loaderscope::inline views {
namespace {

/// A long epoch that is still growing is drawn again only when that would show, which keeps the total work linear.
bool isWorthRedrawing(std::uint64_t drawnEntries, std::uint64_t entries) {
    constexpr std::uint64_t cheapEntries = 1U << 15;
    return entries != drawnEntries && (entries < cheapEntries || entries > drawnEntries + drawnEntries / 32);
}

bool isFound(ShownIn kind, const RunIndex& run, const Verdict& verdict, LoaderId loader) {
    return std::ranges::any_of(verdict.findings, [&](const Finding& finding) {
        return whereShown(finding) == kind && run.loaders().mayConcern(finding, loader);
    });
}

LedgerRow describeRow(std::shared_ptr<const EpochDrawing> drawing, const LedgerChart& chart, bool orderIsFault) {
    using About = LedgerNote::About;
    LedgerRow row{std::move(drawing)};
    const EpochDrawing& epoch = *row.drawing;
    row.isAhead = !epoch.totals.empty() && epoch.totals.front().at > chart.cursor;
    const Sequence moment = row.isAhead ? neverSequence - 1 : chart.cursor;
    const EpochDrawing::Total total = epoch.totalAt(moment);
    const bool hasEnded = epoch.ended <= moment;
    row.count = hasEnded ? formatCount(total.samples, "sample") : formatCount(total.samples) + " so far";
    if (total.repeats > 0)
        row.notes.push_back({formatCount(total.repeats, "repeat"), About::Repeats, chart.repeatsAreFaults});
    if (hasEnded && epoch.missing > 0) {
        row.notes.push_back({formatCount(epoch.missing) + (chart.gapsAreFaults ? " missing" : " left out"), About::Gaps,
                             chart.gapsAreFaults});
    }
    if (hasEnded && epoch.failed > 0) row.notes.push_back({formatCount(epoch.failed) + " failed", About::Gaps, true});
    if (epoch.isInOrder)
        row.notes.push_back({"not shuffled", About::Order});
    else if (epoch.repeatsEarlierOrder)
        row.notes.push_back({fmt::format("same order as epoch {}", epoch.number - 1), About::Order, orderIsFault});
    if (!epoch.isWhole)
        row.notes.push_back({"only its start is drawn"});
    else if (hasEnded && !epoch.isComplete)
        row.notes.push_back({"not seen in full"});
    return row;
}

std::optional<std::uint64_t> positionOf(const BatchLife& batch, const SampleLedger& ledger, LoaderId group) {
    const LedgerEpoch* epoch = ledger.recall(group, batch.start.epoch);
    if (!epoch || !batch.delivered || !epoch->passes.contains(batch.start.loader)) return std::nullopt;
    const std::vector<LedgerBatch>& batches = epoch->passes.at(batch.start.loader).enteredBatches;
    const auto found = std::ranges::lower_bound(batches, batch.delivered->sequence, {}, &LedgerBatch::delivered);
    return found == batches.end() ? std::nullopt : std::optional(found->firstEntry);
}

/// The newest that has begun, as far as the ledger's numbering is unbroken.
std::uint32_t epochAtCursor(const RunIndex& run, LoaderId group) {
    std::uint32_t number = 0;
    const auto hasBegun = [&](const auto& entry) {
        return !entry.second.enteredBatches.empty() && entry.second.enteredBatches.front().delivered <= run.cursor();
    };
    for (std::uint32_t next = 1; const LedgerEpoch* epoch = run.ledger().recall(group, next); ++next) {
        if (std::ranges::any_of(epoch->passes, hasBegun)) number = next;
    }
    return number;
}

}  // namespace

LedgerChart LedgerCharts::query(const RunIndex& run, const Verdict& verdict, BatchId batch, LoaderId loader) {
    const BatchLife* life = run.history().batch(batch);
    if (loader == LoaderId::None && life) loader = life->start.loader;
    const LoaderId group = run.loaders()[loader].group;
    if (life && run.loaders()[life->start.loader].group != group) life = nullptr;
    const event::LoaderCreated& declared = run.loaders()[group].declared;
    LedgerChart chart{.loader = declared.name,
                      .cursor = run.cursor(),
                      .currentEpoch = life ? life->start.epoch : epochAtCursor(run, group),
                      .currentPosition = life ? positionOf(*life, run.ledger(), group) : std::nullopt,
                      .workers = declared.workers,
                      .repeatsAreFaults = isFound(ShownIn::SampleRepeats, run, verdict, loader),
                      .gapsAreFaults = isFound(ShownIn::SampleGaps, run, verdict, loader)};
    const bool orderIsFault = isFound(ShownIn::SampleOrder, run, verdict, loader);

    std::uint32_t first = chart.currentEpoch;
    std::uint32_t last = first;
    const auto canAdd = [&](std::uint32_t number) {
        return last - first + 1 < maxRows && run.ledger().recall(group, number);
    };
    while (last - first < maxRows / 2 && canAdd(first - 1)) --first;
    while (canAdd(last + 1)) ++last;
    while (canAdd(first - 1)) --first;
    chart.hasOtherEpochs = run.ledger().recall(group, first - 1) || run.ledger().recall(group, last + 1);

    const Reference& reference = referenceOf(run, group);
    std::set<std::uint32_t> ranks;
    for (std::uint32_t offset = 0; offset <= last - first; ++offset) {
        const LedgerEpoch* epoch = run.ledger().recall(group, first + offset);
        if (!epoch) continue;
        const EpochDrawing& drawing =
            *chart.rows.emplace_back(describeRow(drawingOf(run, *epoch, reference), chart, orderIsFault)).drawing;
        chart.axis = std::max(chart.axis, drawing.axis);
        chart.places = std::max(chart.places, drawing.places);
        chart.positions = std::max(chart.positions, drawing.positions);
        for (const auto& [id, pass] : epoch->passes) ranks.insert(pass.rank);
    }
    chart.ranks.assign(ranks.begin(), ranks.end());
    // Those of other loaders stay, since a loop that validates goes back and forth between two.
    std::erase_if(drawn_, [&](const auto& entry) {
        return entry.first.first == group && (entry.first.second < first || entry.first.second > last);
    });
    return chart;
}

/// The longest of the first epochs, since a program often begins with a look at one batch.
const LedgerCharts::Reference& LedgerCharts::referenceOf(const RunIndex& run, LoaderId group) {
    constexpr std::uint32_t candidates = 3;
    const LedgerEpoch* longest = nullptr;
    for (std::uint32_t number = 0; number < candidates; ++number) {
        const LedgerEpoch* epoch = run.ledger().recall(group, number);
        if (epoch && (!longest || epoch->entries > 2 * longest->entries)) longest = epoch;
    }
    Reference& reference = references_[group];
    if (longest && (longest->number != reference.epoch || isWorthRedrawing(reference.entries, longest->entries) ||
                    (longest->hasEnded() && longest->entries != reference.entries))) {
        SamplePlaces places = placesByFirstDelivery(*longest, run.loaders());
        const std::uint64_t revision = reference.revision + (places.empty() ? 0 : 1);
        reference = {std::move(places), longest->number, longest->entries, revision};
    }
    return reference;
}

std::shared_ptr<const EpochDrawing> LedgerCharts::drawingOf(const RunIndex& run, const LedgerEpoch& epoch,
                                                            const Reference& reference) {
    Drawn& drawn = drawn_[{epoch.group, epoch.number}];
    const Version version{epoch.passes.size(), epoch.hasEnded(), run.catalog().lostEvents, reference.revision,
                          run.loaders()[epoch.group].declared.datasetSize};
    const bool isAtRest = std::exchange(drawn.entriesLastAsked, epoch.entries) == epoch.entries;
    if (!drawn.drawing || drawn.version != version || isWorthRedrawing(drawn.entries, epoch.entries) ||
        (isAtRest && drawn.entries != epoch.entries)) {
        drawn = {std::make_shared<const EpochDrawing>(run, epoch, reference.places), version, epoch.entries,
                 epoch.entries};
    }
    return drawn.drawing;
}

}  // namespace loaderscope::inline views
