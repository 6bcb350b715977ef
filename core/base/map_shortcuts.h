#pragma once

#include <optional>
#include <utility>

namespace loaderscope::inline base {

/// Speeds up a std::map whose newest entry is mostly the next to be asked for and erased, as a block of memory is. It
/// saves a search for that entry, and an allocation for the next.
///
/// It is no part of its owner's value, so a copy starts empty. Whoever erases from the map directly must assign to this
/// before it is used again.
template <class Map> class MapShortcuts {
public:
    using Key = Map::key_type;
    using Entry = Map::iterator;

    MapShortcuts() = default;
    MapShortcuts(const MapShortcuts& /*other*/) noexcept {}
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): nothing is taken from the other
    MapShortcuts& operator=(const MapShortcuts& /*other*/) noexcept {
        newest_.reset();
        return *this;
    }

    /// The entry that was last found or inserted, if it has that key.
    std::optional<Entry> newestWith(const Key& key) const {
        return newest_ && (*newest_)->first == key ? newest_ : std::nullopt;
    }

    Entry find(Map& map, const Key& key) {
        if (const auto newest = newestWith(key)) return *newest;
        const Entry found = map.find(key);
        if (found != map.end()) newest_ = found;
        return found;
    }

    /// `fill` sets all of the value, which may be that of an erased entry. An entry that has the key already stays.
    Entry insert(Map& map, Map::const_iterator hint, const Key& key, const auto& fill) {
        if (!spare_) {
            typename Map::mapped_type value{};
            fill(value);
            return newest_.emplace(map.emplace_hint(hint, key, std::move(value)));
        }
        spare_.key() = key;
        fill(spare_.mapped());
        return newest_.emplace(map.insert(hint, std::move(spare_)));
    }

    void erase(Map& map, Map::const_iterator entry) {
        newest_.reset();
        spare_ = map.extract(entry);
    }

private:
    std::optional<Entry> newest_;
    Map::node_type spare_;
};

}  // namespace loaderscope::inline base
