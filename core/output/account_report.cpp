#include "core/output/account_report.h"

#include "core/views/memory/owner_list.h"

#include <nlohmann/json.hpp>

namespace loaderscope::inline output {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// With None, those of the host.
OrderedJson ownersAsJson(const MemoryAccount& account, SpaceId gpu) {
    std::vector<std::pair<std::uint64_t, const AccountOwner*>> owners;
    for (const AccountOwner& owner : account.owners) {
        std::uint64_t bytes = 0;
        for (std::size_t place = 0; place < account.places.size(); ++place)
            bytes += account.places[place].gpu == gpu ? owner.ownBytes[place] : 0;
        if (bytes > 0) owners.emplace_back(bytes, &owner);
    }
    std::ranges::stable_sort(owners, std::greater(), [](const auto& entry) { return entry.first; });
    OrderedJson list = OrderedJson::array();
    for (const auto& [bytes, owner] : owners) {
        OrderedJson& entry =
            list.emplace_back(OrderedJson{{"role", jsonNameOf(owner->role)}, {"name", owner->name}, {"bytes", bytes}});
        if (owner->isInferred) entry["inferred"] = true;
        if (owner->isCopy) entry["copied_by_workers"] = true;
    }
    return list;
}

}  // namespace

OrderedJson accountAsJson(const RunIndex& run) {
    if (!CursorAccount::isKnown(run.history(), run.catalog())) return nullptr;
    const MemoryAccount& account = run.owners().account;
    OrderedJson json{{"total_bytes", account.hostBytes},
                     {"limit_bytes", nullptr},
                     {"note", noteOnAccount(run, account)},
                     {"processes", OrderedJson::array()},
                     {"owners", ownersAsJson(account, SpaceId::None)},
                     {"gpus", OrderedJson::array()}};
    if (account.limitBytes) json["limit_bytes"] = *account.limitBytes;
    if (account.censuses.empty()) json["total_bytes"] = nullptr;
    for (const Census* census : account.censuses)
        json["counted_at_seconds"].push_back(static_cast<double>(census->at.timeNs) / 1e9);
    for (const Census* census : run.history().censuses().all()) {
        if (census->taken.owners.empty()) continue;
        json["censuses"].push_back({{"at_seconds", static_cast<double>(census->at.timeNs) / 1e9},
                                    {"total_bytes", census->hostBytes},
                                    {"held_up_seconds", static_cast<double>(census->taken.durationNs) / 1e9}});
    }
    for (const AccountPlace& place : account.places) {
        if (place.bytes == 0) continue;
        OrderedJson& entry = json[place.gpu == SpaceId::None ? "processes" : "gpus"].emplace_back(
            OrderedJson{{"name", place.name}, {"total_bytes", place.bytes}});
        if (place.gpu != SpaceId::None) entry["owners"] = ownersAsJson(account, place.gpu);
    }
    return json;
}

std::vector<std::vector<std::string>> ownerTable(const MemoryAccount& account) {
    constexpr int mostPartsOfOwner = 3;
    if (account.roots.empty()) return {};
    const std::uint64_t leastBytes = account.owners[account.roots.front()].bytes() / 100;
    std::vector<std::vector<std::string>> table{{"owner", "role", "holds", "where"}};
    int parts = 0;
    for (const OwnerRow& row : listOwners(account, nullptr)) {
        if (row.depth == 0) parts = 0;
        // The modules that have saved activations lie deep under the tensor that holds the graph.
        const int deepest = row.role == MemoryRole::Activations ? 4 : 1;
        if (row.depth > deepest || row.bytes < leastBytes || (row.depth > 0 && ++parts > mostPartsOfOwner + deepest))
            continue;
        table.push_back({std::string(2 * static_cast<std::size_t>(row.depth), ' ') + row.label +
                             (row.isInferred ? " (inferred)" : ""),
                         row.depth == 0 ? std::string(nameOf(row.role)) : "", formatBytes(row.bytes), row.where});
    }
    return table;
}

}  // namespace loaderscope::inline output
