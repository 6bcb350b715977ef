#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace loaderscope::inline datasets {

/// Keeps the most recently used values whose weights fit the capacity. Any thread may use it.
template <class Key, class Value> class LruCache {
public:
    explicit LruCache(std::uint64_t capacity) : capacity_(capacity) {}

    std::shared_ptr<const Value> find(const Key& key) {
        const std::scoped_lock lock(mutex_);
        const auto found = places_.find(key);
        if (found == places_.end()) return nullptr;
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->value;
    }

    std::shared_ptr<const Value> insert(const Key& key, Value value, std::uint64_t weight) {
        auto shared = std::make_shared<const Value>(std::move(value));
        const std::scoped_lock lock(mutex_);
        if (places_.contains(key)) return shared;
        entries_.push_front({key, shared, weight});
        places_.emplace(key, entries_.begin());
        for (weight_ += weight; weight_ > capacity_; entries_.pop_back()) {
            weight_ -= entries_.back().weight;
            places_.erase(entries_.back().key);
        }
        return shared;
    }

private:
    struct Entry {
        Key key;
        std::shared_ptr<const Value> value;
        std::uint64_t weight;
    };

    const std::uint64_t capacity_;
    std::mutex mutex_;
    std::uint64_t weight_ = 0;
    std::list<Entry> entries_;  ///< Most recently used first.
    std::map<Key, typename std::list<Entry>::iterator> places_;
};

}  // namespace loaderscope::inline datasets
