#pragma once

#include "core/workbench/dataset/contents.h"
#include "core/workbench/job_pool.h"
#include "ui/widgets/canvas.h"

namespace loaderscope::ui {

/// Lets a view paint sample contents without waiting for them. A paint asks for what it needs; what is missing is
/// computed on the pool, and the view is repainted as it arrives.
template <class Value> class ContentCache {
public:
    using Key = std::array<std::uint64_t, 3>;

    /// Besides what the last paint asked for, it keeps up to `spare` values.
    ContentCache(QWidget& view, PaintsSamples& progress, JobPool& pool, std::size_t spare)
        : view_(view), progress_(progress), pool_(pool), spare_(spare) {}
    ContentCache(Canvas& view, JobPool& pool, std::size_t spare) : ContentCache(view, view, pool, spare) {}
    ContentCache(const ContentCache&) = delete;
    ContentCache& operator=(const ContentCache&) = delete;
    ~ContentCache() { pool_.cancelAndWait(this); }

    /// Brackets one paint. Requests of earlier paints that have not started are dropped at its end.
    class Pass {
    public:
        Pass(ContentCache& cache, const std::shared_ptr<const Contents>& contents) : cache_(cache) {
            cache_.begin(contents);
        }
        Pass(const Pass&) = delete;
        Pass& operator=(const Pass&) = delete;
        ~Pass() { cache_.end(); }

    private:
        ContentCache& cache_;
    };

    /// Null until it has been computed, and always where contents are not kept.
    std::shared_ptr<const Value> find(const Key& key, std::function<Value(const Contents&)> compute) {
        std::shared_ptr<const Value> value = fetch(key, std::move(compute), true);
        if (contents_ && !value) progress_.setComplete(false);
        return value;
    }

    /// For what a later paint is likely to want. Call it after the paint's own requests, which then go first.
    void fetchAhead(const Key& key, std::function<Value(const Contents&)> compute) {
        fetch(key, std::move(compute), false);
    }

private:
    std::shared_ptr<const Value> fetch(const Key& key, std::function<Value(const Contents&)> compute, bool wantedNow) {
        if (!contents_) return nullptr;
        const std::lock_guard lock(store_->mutex);
        Entry& entry = store_->entries[key];
        entry.lastPass = pass_;
        entry.awaited = entry.awaited || wantedNow;
        if (!entry.started) {
            wanted_.emplace_back(
                [store = store_, contents = contents_, key, compute = std::move(compute), view = &view_] {
                    if (!store->claim(key)) return;
                    if (!store->fill(key, std::make_shared<const Value>(compute(*contents)))) return;
                    QMetaObject::invokeMethod(view, qOverload<>(&QWidget::update), Qt::QueuedConnection);
                });
        }
        return entry.value;
    }

    struct Entry {
        std::uint64_t lastPass = 0;
        bool started = false;
        bool awaited = false;
        std::shared_ptr<const Value> value;
    };

    struct Store {
        bool claim(const Key& key) {
            const std::lock_guard lock(mutex);
            return !std::exchange(entries[key].started, true);
        }
        /// Returns whether a paint has missed it.
        bool fill(const Key& key, std::shared_ptr<const Value> value) {
            const std::lock_guard lock(mutex);
            entries[key].value = std::move(value);
            return entries[key].awaited;
        }

        std::mutex mutex;
        std::map<Key, Entry> entries;
    };

    void begin(const std::shared_ptr<const Contents>& contents) {
        ++pass_;
        if (std::exchange(contents_, contents) != contents) store_ = std::make_shared<Store>();
    }

    void end() {
        pool_.replace(this, std::exchange(wanted_, {}));
        const std::lock_guard lock(store_->mutex);
        std::vector<std::uint64_t> passes;
        for (const auto& [key, entry] : store_->entries) {
            if (entry.lastPass != pass_) passes.push_back(entry.lastPass);
        }
        if (passes.size() <= spare_) return;
        std::ranges::sort(passes, std::greater());
        std::erase_if(store_->entries, [&](const auto& item) { return item.second.lastPass <= passes[spare_]; });
    }

    QWidget& view_;
    PaintsSamples& progress_;
    JobPool& pool_;
    std::size_t spare_;
    std::uint64_t pass_ = 0;
    std::shared_ptr<const Contents> contents_;
    std::shared_ptr<Store> store_ = std::make_shared<Store>();
    std::vector<JobPool::Job> wanted_;
};

/// The side at which to ask for a picture that is drawn `pixels` wide: in coarse steps, so that resizing reuses it.
inline int pictureSideFor(const QWidget& view, double pixels) {
    return (static_cast<int>(pixels * view.devicePixelRatio()) / 64 + 1) * 64;
}

}  // namespace loaderscope::ui
