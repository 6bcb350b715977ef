#include "core/findings/evidence/gpu_pressure.h"

#include "core/findings/evidence/statistics.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"
#include "core/trace/state/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace loaderscope::inline findings {
namespace {

/// Looking into a shortage takes time in proportion to the run, so after this many they must be ever further apart.
constexpr std::uint64_t shortagesAlwaysLookedInto = 32;
constexpr std::uint64_t shortagesAlwaysReplayed = 4;
constexpr std::size_t requestsQuickToReplay = 50'000;

class LineTotals {
public:
    void add(const BlockState& block, std::uint64_t bytes) {
        merge(byStack_[block.allocated.stack],
              {block.allocated, block.allocation.block, block.allocation.bytes, bytes});
    }

    std::vector<LineHolding> largest(const Catalog& catalog) const {
        std::map<std::string, LineHolding> byLine;
        for (const auto& [stack, holding] : byStack_) merge(byLine[lineOf(catalog, stack)], holding);
        std::vector<LineHolding> lines;
        lines.reserve(byLine.size());
        for (const auto& [line, holding] : byLine) lines.push_back(holding);
        std::ranges::stable_sort(lines, std::greater(), &LineHolding::bytes);
        lines.resize(std::min<std::size_t>(lines.size(), 3));
        return lines;
    }

private:
    static void merge(LineHolding& total, const LineHolding& part) {
        const std::uint64_t bytes = total.bytes + part.bytes;
        if (part.largestBytes > total.largestBytes) total = part;
        total.bytes = bytes;
    }

    std::map<StackId, LineHolding> byStack_;
};

void measureShortage(GpuShortage& shortage, const State& state, const Catalog& catalog) {
    LineTotals holders;
    LineTotals pinners;
    std::multimap<std::uint64_t, const BlockState*> blocks;
    for (const auto& [id, block] : state.blocks) {
        if (!block.live() || block.allocation.space != shortage.space) continue;
        blocks.emplace(block.allocation.address, &block);
        holders.add(block, block.allocation.bytes);
    }
    for (const auto& [id, segment] : state.segments) {
        // A retry is about to unmap an expandable segment's free pages.
        if (segment.space != shortage.space || segment.privatePool != 0 || (segment.expandable && !shortage.failed))
            continue;
        const BlockState* largest = nullptr;
        std::uint64_t freeBytes = 0;
        std::uint64_t next = segment.address;
        const auto freeUpTo = [&](std::uint64_t address) {
            freeBytes += address - std::min(address, next);
            shortage.largestFreeBytes = std::max(shortage.largestFreeBytes, address - std::min(address, next));
        };
        for (auto entry = blocks.lower_bound(segment.address);
             entry != blocks.end() && entry->first - segment.address < segment.bytes; entry = blocks.erase(entry)) {
            freeUpTo(entry->first);
            next = entry->first + entry->second->allocation.bytes;
            if (!largest || entry->second->allocation.bytes > largest->allocation.bytes) largest = entry->second;
        }
        if (!largest) continue;
        freeUpTo(segment.address + segment.bytes);
        shortage.trappedBytes += freeBytes;
        if (freeBytes > 0) pinners.add(*largest, freeBytes);
    }
    shortage.holders = holders.largest(catalog);
    shortage.pinners = pinners.largest(catalog);
}

}  // namespace

bool GpuShortage::isFragmented() const {
    return trappedBytes >= requestedBytes && shareOf(trappedBytes, reservedBytes) >= minFragmentedShare;
}

std::string GpuShortage::adviceSentence() const {
    if (!advice) return {};
    if (!advice->reproduced)
        return " A replay of the recorded requests does not reproduce this, so it suggests no setting.";
    if (!advice->helps) return " In a replay, none of the allocator's usual settings helps.";
    const Prediction& helped = *advice->helps;
    return fmt::format(" A replay with {} {}, with at most {} reserved.", describeSettings(helped.scenario.settings),
                       failed ? "gets past this request" : "needs " + formatCount(helped.retries, "retry", "retries"),
                       formatBytes(helped.peakReservedBytes));
}

std::string GpuShortage::adviceFix() const {
    if (!advice || !advice->helps) return {};
    const std::string text = advice->helps->scenario.settings.text();
    if (text.empty()) return "unset PYTORCH_ALLOC_CONF and PYTORCH_CUDA_ALLOC_CONF";
    return fmt::format("set PYTORCH_ALLOC_CONF={} (or PYTORCH_CUDA_ALLOC_CONF, if that is set or PyTorch is 2.9 or "
                       "older)",
                       text);
}

void GpuPressure::apply(const Event& event, const State& state, const Catalog& catalog) {
    shortage_.reset();
    requests_.apply(event, state, catalog);
    if (const auto* space = event.as<event::SpaceDeclared>(); space && space->kind == SpaceKind::Gpu)
        gpus_[space->space];
    if (const auto* failure = event.as<event::OutOfMemory>())
        lookInto({.space = failure->space, .failed = true, .requestedBytes = failure->requestedBytes}, state, catalog);
    if (const auto* released = event.as<event::CacheReleased>(); released && released->forRequestBytes > 0)
        lookInto({.space = released->space, .requestedBytes = released->forRequestBytes}, state, catalog);
}

void GpuPressure::lookInto(GpuShortage shortage, const State& state, const Catalog& catalog) {
    const RequestHistory* history = requests_.of(shortage.space);
    if (!history || (!shortage.failed && history->recorded.retries < minRetries)) return;
    Gpu& gpu = gpus_[shortage.space];
    const bool firstFailure = shortage.failed && history->recorded.failures == 1;
    if (++gpu.shortages > shortagesAlwaysLookedInto && !firstFailure &&
        state.now.sequence - gpu.lastLookedInto < state.blocks.size() + state.segments.size()) {
        ++passedOver_;
        return;
    }
    ++lookedInto_;
    gpu.lastLookedInto = state.now.sequence;
    shortage.at = state.now;
    shortage.retries = history->recorded.retries;
    shortage.reservedBytes = state.usage(shortage.space).reservedBytes;
    measureShortage(shortage, state, catalog);

    const std::size_t size = history->requests.size();
    const bool affordable =
        firstFailure || size >= 2 * gpu.lastReplayed ||
        gpu.replays < (size < requestsQuickToReplay ? shortagesAlwaysLookedInto : shortagesAlwaysReplayed);
    // No setting makes room for more than the device has.
    const bool couldFit =
        state.usage(shortage.space).allocatedBytes + std::min(shortage.requestedBytes, UINT64_MAX / 2) <=
        history->capacityBytes.value_or(0);
    if (affordable && !history->isUncached && (shortage.failed ? couldFit : shortage.isFragmented())) {
        ++gpu.replays;
        gpu.lastReplayed = size;
        shortage.advice = findHelpfulSetting(*history);
    }
    shortage_ = std::move(shortage);
}

}  // namespace loaderscope::inline findings
