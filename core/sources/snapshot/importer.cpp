#include "core/sources/snapshot/importer.h"

#include "core/sources/snapshot/device_importer.h"
#include "core/sources/snapshot/stacks.h"
#include "core/trace/events/field_codec.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <queue>
#include <unordered_map>

namespace loaderscope::inline sources {
namespace {

constexpr std::int64_t microsecondNs = 1000;

/// PyTorch notes each `next` of a DataLoader and each step of an optimiser. The first, or else the second, count as
/// batches. Other ranges become stages.
class AnnotationImporter {
public:
    AnnotationImporter(std::vector<SnapshotAnnotation> annotations, ImportTarget& target)
        : annotations_(std::move(annotations)), target_(target) {
        std::ranges::stable_sort(annotations_, {}, &SnapshotAnnotation::unixNs);
        for (const std::string_view prefix : {stepPrefix, loaderPrefix}) {
            const auto ends = [&](const SnapshotAnnotation& note) {
                return !note.starts && note.name.starts_with(prefix);
            };
            if (std::ranges::any_of(annotations_, ends)) batchPrefix_ = prefix;
        }
    }

    bool hasBatches() const { return !batchPrefix_.empty(); }
    BatchId batch() const { return batch_; }

    void playUpTo(std::int64_t unixNs, std::int64_t notBeforeNs) {
        for (; next_ < annotations_.size() && annotations_[next_].unixNs <= unixNs; ++next_) {
            if (annotations_[next_].unixNs >= notBeforeNs) play(annotations_[next_]);
        }
    }

private:
    static constexpr std::string_view loaderPrefix = "enumerate(DataLoader)";
    static constexpr std::string_view stepPrefix = "Optimizer.step";
    static constexpr std::size_t mostStageNames = 16;

    void play(const SnapshotAnnotation& note) {
        const std::string name = note.name.substr(0, note.name.find('#'));
        const bool marksBatch = hasBatches() && name.starts_with(batchPrefix_);
        if (!marksBatch && !startsNs_.contains(name) && startsNs_.size() >= mostStageNames) return;
        const std::int64_t startNs = std::exchange(startsNs_[name], note.starts ? note.unixNs : 0);
        if (note.starts || startNs == 0) return;
        const Stamp stamp{note.unixNs};
        const auto durationNs = static_cast<std::uint64_t>(note.unixNs - startNs);
        const bool waits = marksBatch && batchPrefix_ == loaderPrefix;
        if (!waits)
            target_.append(Event(stamp, event::StageEnded{.stage = name, .batch = batch_, .durationNs = durationNs}));
        if (!marksBatch) return;
        if (batch_ != BatchId::None) target_.append(Event(stamp, event::BatchConsumed{batch_}));
        batch_ = static_cast<BatchId>(target_.newId());
        target_.append(Event(stamp, event::BatchBegan{.batch = batch_, .number = batches_++}));
        target_.append(Event(stamp, event::BatchDelivered{batch_, waits ? durationNs : 0}));
    }

    std::vector<SnapshotAnnotation> annotations_;
    ImportTarget& target_;
    std::string_view batchPrefix_;
    std::size_t next_ = 0;
    std::map<std::string, std::int64_t> startsNs_;
    BatchId batch_{};
    std::uint64_t batches_ = 0;
};

class WholeImport final : public ImportTarget {
public:
    WholeImport(const Snapshot& snapshot, const std::function<void(const Event&)>& append)
        : snapshot_(snapshot), append_(append), stacks_(snapshot.stacks.size()) {
        for (const auto& [index, device] : snapshot.devices) {
            eventCount_ += device.events.size();
            if (device.events.empty()) continue;
            hasClock_ = hasClock_ && device.events.front()->unixNs > microsecondNs;
            startNs_ = std::min(startNs_, device.events.front()->unixNs - microsecondNs);
        }
        hasClock_ = hasClock_ && eventCount_ > 0;
        if (!hasClock_) startNs_ = microsecondNs;
        annotations_.emplace(hasClock_ ? snapshot.annotations : std::vector<SnapshotAnnotation>(), *this);
    }

    Result<void> run(const std::string& title, const ImportProgress& progress) {
        begin(title);
        using Turn = std::pair<std::int64_t, std::size_t>;
        std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
        const auto queue = [&](std::size_t device) {
            if (const SnapshotEvent* next = devices_[device].next())
                turns.emplace(hasClock_ ? next->unixNs : 0, device);
        };
        for (std::size_t device = 0; device < devices_.size(); ++device) queue(device);
        std::int64_t nowNs = startNs_;
        for (std::uint64_t played = 0; !turns.empty(); ++played) {
            if (played % 65536 == 0 && progress &&
                !progress(static_cast<double>(played) / static_cast<double>(eventCount_)))
                return fail({.cause = "reading was cancelled", .kind = ErrorKind::Cancelled});
            const auto [unixNs, device] = turns.top();
            turns.pop();
            nowNs = hasClock_ ? std::max(nowNs, unixNs) : nowNs + clocklessEntryNs;
            annotations_->playUpTo(nowNs, startNs_);
            devices_[device].playNext({nowNs});
            queue(device);
        }
        end({nowNs});
        return {};
    }

    void append(const Event& event) override { append_(event); }
    std::uint64_t newId() override { return ++lastId_; }
    BatchId currentBatch() override { return annotations_->batch(); }

    StackId stackOf(std::uint32_t stack) override {
        if (stacks_[stack]) return *stacks_[stack];
        std::vector<StackFrame> frames = tellingFrames(snapshot_, stack);
        if (frames.empty()) return stacks_[stack].emplace();
        std::string key;
        FieldWriter(key).write(frames);
        const auto [entry, isNew] =
            stackByFrames_.try_emplace(std::move(key), static_cast<StackId>(stackByFrames_.size() + 1));
        if (isNew) append(Event({}, event::StackDefined{entry->second, std::move(frames)}));
        return stacks_[stack].emplace(entry->second);
    }

private:
    void begin(const std::string& title) {
        const Stamp stamp{startNs_};
        append(Event(stamp, event::SourceDeclared{
                                std::string(snapshotSourceKind),
                                title,
                                Evidence::GpuMemory | (annotations_->hasBatches() ? Evidence::Batches : Evidence::None),
                                {{std::string(snapshotClockAttribute), hasClock_ ? "true" : "false"}}}));
        if (hasClock_) append(Event(stamp, event::ClockAnchored{static_cast<std::uint64_t>(startNs_)}));
        for (const auto& [index, device] : snapshot_.devices) {
            const auto space = static_cast<SpaceId>(newId());
            append(Event(stamp, event::SpaceDeclared{.space = space,
                                                     .kind = SpaceKind::Gpu,
                                                     .name = fmt::format("GPU {}", index),
                                                     .allocatorSettings = snapshot_.settings.text()}));
            devices_.emplace_back(space, *this).begin(device, snapshot_.settings, stamp);
        }
    }

    void end(Stamp stamp) {
        std::uint64_t mismatches = 0;
        for (DeviceImporter& device : devices_) {
            device.end(stamp);
            mismatches += device.mismatches();
        }
        if (mismatches == 0) return;
        append(Event(stamp, event::EventsLost{mismatches, "the snapshot's events do not lead to its segments"}));
    }

    const Snapshot& snapshot_;
    const std::function<void(const Event&)>& append_;
    std::vector<std::optional<StackId>> stacks_;
    std::unordered_map<std::string, StackId> stackByFrames_;
    std::deque<DeviceImporter> devices_;
    std::optional<AnnotationImporter> annotations_;
    std::uint64_t eventCount_ = 0;
    std::uint64_t lastId_ = 0;
    std::int64_t startNs_ = INT64_MAX;
    bool hasClock_ = true;
};

}  // namespace

Result<void> importSnapshot(const Snapshot& snapshot, const std::string& title,
                            const std::function<void(const Event&)>& append, const ImportProgress& progress) {
    return WholeImport(snapshot, append).run(title, progress);
}

}  // namespace loaderscope::inline sources
