#include "core/views/memory/owner_list.h"

#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

Baseline baselineOf(const MemoryAccount& account, const Moment& at, std::string when) {
    Baseline baseline{at, std::move(when)};
    for (const AccountOwner& owner : account.owners) baseline.bytes[owner.key] = {owner.hostBytes, owner.gpuBytes};
    return baseline;
}

/// Those that have at least a twentieth of it.
std::string placesOf(const MemoryAccount& account, const AccountOwner& owner) {
    std::vector<std::string_view> names;
    std::uint64_t gpus = 0;
    for (std::size_t place = 0; place < account.places.size(); ++place) {
        const AccountPlace& where = account.places[place];
        const std::uint64_t allBytes = where.gpu == SpaceId::None ? owner.bytes() / 20 : owner.gpuBytes / 200;
        if (owner.byPlace[place] == 0 || owner.byPlace[place] < allBytes ||
            std::ranges::count(names, where.shortName) > 0)
            continue;
        if (where.gpu == SpaceId::None || ++gpus == 1) names.emplace_back(where.shortName);
    }
    const std::string several = formatCount(gpus, "GPU");
    if (gpus > 1) names.back() = several;
    return fmt::format("{}", fmt::join(names, ", "));
}

class OwnerLister {
public:
    OwnerLister(const MemoryAccount& account, const Baseline* baseline) : account_(account), baseline_(baseline) {}

    // NOLINTNEXTLINE(misc-no-recursion): an account's depth is limited
    void add(std::vector<std::size_t> siblings, const AccountOwner* parent, int depth) {
        constexpr std::size_t mostRows = 1500;
        if (baseline_ && baseline_->isChosen) {
            std::ranges::stable_sort(siblings, std::greater(),
                                     [&](std::size_t owner) { return growthOf(account_.owners[owner]).value_or(0); });
        }
        for (const std::size_t index : siblings) {
            if (depth > 0 && rows.size() >= mostRows) return;
            const AccountOwner& whole = account_.owners[index];
            const AccountOwner& named = account_.owners[account_.narrowed(index)];
            rows.push_back({whole.key, parent ? named.nameAfter(*parent) : named.title(), named.title(), named.remark,
                            whole.role, depth, whole.bytes(), growthOf(whole), placesOf(account_, whole),
                            named.isInferred});
            add(named.children, &named, depth + 1);
        }
    }

    std::vector<OwnerRow> rows;

private:
    std::optional<std::int64_t> growthOf(const AccountOwner& owner) const {
        if (!baseline_) return std::nullopt;
        const std::int64_t growth = baseline_->growthOf(owner);
        const auto leastBytes = static_cast<std::int64_t>(std::max(256 * KiB, owner.bytes() / 100));
        return std::abs(growth) >= leastBytes ? std::optional(growth) : std::nullopt;
    }

    const MemoryAccount& account_;
    const Baseline* baseline_;
};

}  // namespace

Baseline Baseline::atCursor(const RunIndex& run) {
    Baseline baseline = baselineOf(run.owners().account, run.state().now, momentName(run, run.state().now));
    baseline.isChosen = true;
    return baseline;
}

std::optional<Baseline> Baseline::atStart(const RunIndex& run) {
    const CensusLog& log = run.history().censuses();
    const Census* first = log.firstSteady();
    if (!first) return std::nullopt;
    // Other ranks take theirs a moment later.
    Censuses censuses = log.standingAt(first->at);
    for (const Census* census : log.all()) {
        const bool isAlike =
            census->taken.occasion == first->taken.occasion && census->at.sequence > first->at.sequence;
        const auto known = std::ranges::find(censuses, census->process, &Census::process);
        if (isAlike && known == censuses.end()) censuses.push_back(census);
    }
    AccountBuilder builder(run.catalog());
    builder.addHost(censuses);
    builder.addNamedGpuBlocks(censuses);
    return baselineOf(std::move(builder).finish(), first->at, momentName(run, first->at));
}

std::int64_t Baseline::growthOf(const AccountOwner& owner) const {
    const auto found = bytes.find(owner.key);
    const auto [hostBytes, gpuBytes] = found == bytes.end() ? std::pair<std::uint64_t, std::uint64_t>() : found->second;
    // A census has only those of a GPU's blocks that a variable holds.
    const bool hasGpus = isChosen || (owner.role < MemoryRole::Libraries && !owner.isInferred);
    return static_cast<std::int64_t>(owner.hostBytes - hostBytes + (hasGpus ? owner.gpuBytes - gpuBytes : 0));
}

std::vector<OwnerRow> listOwners(const MemoryAccount& account, const Baseline* baseline) {
    OwnerLister lister(account, baseline);
    std::uint64_t totalBytes = 0;
    for (const AccountPlace& place : account.places) totalBytes += place.bytes;
    // What the program can change comes before what its libraries and allocators need.
    std::vector<std::size_t> roots = account.roots;
    std::ranges::stable_partition(roots, [&](std::size_t root) {
        const AccountOwner& owner = account.owners[root];
        return owner.role != MemoryRole::Libraries && owner.role != MemoryRole::Allocator &&
               200 * owner.bytes() >= totalBytes;
    });
    lister.add(std::move(roots), nullptr, 0);
    return std::move(lister.rows);
}

std::string momentName(const RunIndex& run, const Moment& moment) {
    const History& history = run.history();
    std::size_t deliveries = history.deliveriesUpTo(moment.sequence);
    // A census comes just before the delivery that it is taken for.
    const Censuses censuses = history.censuses().all();
    const auto census =
        std::ranges::find(censuses, moment.sequence, [](const Census* any) { return any->at.sequence; });
    if (census != censuses.end() && (*census)->taken.occasion == CensusOccasion::Delivery)
        deliveries = std::min(deliveries + 1, history.deliveries().size());
    return deliveries == 0 ? spanName(moment.timeNs, run.catalog().hasClock())
                           : fmt::format("batch {}", history.delivery(deliveries - 1).start.number);
}

std::string noteOnAccount(const RunIndex& run, const MemoryAccount& account) {
    const bool hasGpu =
        std::ranges::any_of(account.places, [](const auto& place) { return place.gpu != SpaceId::None; });
    if (account.censuses.empty())
        return hasGpu ? "No variables were seen, so each block's role is inferred from its stack." : "";
    const Census& oldest =
        **std::ranges::min_element(account.censuses, {}, [](const Census* any) { return any->at.sequence; });
    constexpr std::array<std::string_view, 5> occasions{"at {}", "within the step of {}", "while paused at {}",
                                                        "when memory ran out at {}", "from outside the program, at {}"};
    const std::size_t occasion = std::min(static_cast<std::size_t>(oldest.taken.occasion), occasions.size() - 1);
    std::string note = fmt::format(
        "The host was counted {}{}.", fmt::format(fmt::runtime(occasions.at(occasion)), momentName(run, oldest.at)),
        hasGpu ? fmt::format(", and the GPU is as at {}", momentName(run, run.state().now)) : "");
    std::uint64_t unread = 0;
    for (const Census* census : account.censuses) unread += census->taken.unreadProcesses;
    if (unread > 0) note += fmt::format(" {} could not be read.", formatCount(unread, "process", "processes"));
    if (std::ranges::any_of(account.censuses, [](const Census* any) { return any->taken.isCutShort; }))
        note += " The search of the variables ran out of time.";
    return note;
}

std::string summaryOfAccount(const MemoryAccount& account) {
    std::uint64_t gpuBytes = 0;
    std::uint64_t gpus = 0;
    for (const AccountPlace& place : account.places) {
        gpuBytes += place.gpu == SpaceId::None ? 0 : place.bytes;
        gpus += place.gpu == SpaceId::None ? 0 : 1;
    }
    std::string onGpus = gpus == 0 ? "" : fmt::format("{} on the GPU{}", formatBytes(gpuBytes), gpus == 1 ? "" : "s");
    if (account.censuses.empty()) return onGpus;
    return fmt::format("{} of host memory{}{}{}", formatBytes(account.hostBytes),
                       account.limitBytes ? fmt::format(" (the limit is {})", formatBytes(*account.limitBytes)) : "",
                       gpus == 0 ? "" : ", and ", onGpus);
}

}  // namespace loaderscope::inline views
