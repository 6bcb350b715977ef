#include "core/record/gpu_recording.h"

#include "core/events/sink.h"
#include "core/record/log_fields.h"
#include "core/snapshot/device_importer.h"
#include "core/wire/log.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

namespace loaderscope {
namespace {

/// A process that is stuck must not keep the others' events from the trace.
constexpr std::int64_t longestHoldNs = 10'000'000'000;
/// PyTorch derives its times from the processor's counter, so they are a little off ours.
constexpr std::int64_t clockSlackNs = 2'000'000;

}  // namespace

class GpuRecording::Process final : private ImportTarget {
public:
    Process(GpuRecording& recording, std::uint32_t id) : recording_(recording), context_(recording.context_), id_(id) {
        context_.emit({}, event::SourceDeclared{.evidence = Evidence::GpuMemory | Evidence::Transfers});
    }

    bool readDevice(const LogRecord& record) {
        std::uint32_t index = 0;
        std::string uuid;
        std::uint64_t totalBytes = 0;
        if (!readLogFields(record, index, uuid, totalBytes) || devices_.contains(index)) return false;
        ImportTarget& target = *this;
        devices_.try_emplace(index, recording_.spaces_.claim(index, uuid, totalBytes, id_), target);
        return true;
    }

    bool readCopy(const LogRecord& record, const Occasion& occasion) {
        std::uint32_t index = 0;
        std::uint64_t address = 0;
        std::uint64_t blockBytes = 0;
        std::uint64_t spanNs = 0;
        event::Transferred copy;
        if (!readLogFields(record, index, address, blockBytes, spanNs, copy.bytes, copy.durationNs, copy.pinned,
                           copy.batch, copy.field, copy.whyPageable) ||
            !devices_.contains(index))
            return false;
        const std::int64_t endNs = occasion.stamp.timeNs;
        copies_.emplace(address, Copy{blockBytes,
                                      endNs - static_cast<std::int64_t>(std::min<std::uint64_t>(spanNs, longestHoldNs)),
                                      endNs, copy.batch});
        copy.space = devices_.at(index).space;
        context_.emit(occasion, std::move(copy));
        return true;
    }

    bool readPiece(const LogRecord& record, const Occasion& occasion) {
        std::optional<std::uint64_t> covered;
        std::string file;
        std::vector<std::uint32_t> gaps;
        std::optional<std::uint64_t> pinnedAllocatedBytes;
        std::optional<std::uint64_t> pinnedReservedBytes;
        if (!readLogFields(record, covered, file, gaps, pinnedAllocatedBytes, pinnedReservedBytes) ||
            file.find('/') != std::string::npos)
            return false;
        coveredNs = covered ? std::optional(std::min(static_cast<std::int64_t>(*covered), occasion.stamp.timeNs))
                            : std::nullopt;
        if (pinnedReservedBytes.value_or(0) > 0 || pinned_ != SpaceId::None)
            notePinned({occasion.stamp}, pinnedAllocatedBytes.value_or(0), pinnedReservedBytes.value_or(0));
        if (file.empty()) return true;
        const std::filesystem::path path = recording_.logFolder_ / file;
        const Result<Snapshot> piece =
            File::openForReading(path).and_then([](const File& opened) { return readSnapshot(opened); });
        std::error_code ignored;
        std::filesystem::remove(path, ignored);
        if (piece)
            import(*piece, gaps, occasion.stamp.timeNs);
        else
            context_.emit(
                {occasion.stamp},
                event::NoticeGiven{"GPU memory's history cannot be read: " + piece.error().cause, Evidence::GpuMemory});
        return true;
    }

    /// The time up to which all of its allocator's events have come. Absent once no more will.
    std::optional<std::int64_t> coveredNs;

private:
    struct Device {
        Device(SpaceId id, ImportTarget& target) : space(id), importer(id, target) {}
        SpaceId space;
        DeviceImporter importer;
        std::int64_t lastNs = 0;
    };

    struct Copy {
        std::uint64_t blockBytes = 0;
        std::int64_t startNs = 0;
        std::int64_t endNs = 0;
        BatchId batch{};
    };

    void notePinned(const Occasion& occasion, std::uint64_t allocatedBytes, std::uint64_t reservedBytes) {
        if (pinned_ == SpaceId::None) {
            pinned_ = static_cast<SpaceId>(newId());
            context_.emit({}, event::SpaceDeclared{pinned_, SpaceKind::Pinned, "Pinned"});
        }
        context_.emit(occasion, event::CounterRead{event::CounterRead::reservedBytes, pinned_, reservedBytes});
        context_.emit(occasion, event::CounterRead{event::CounterRead::allocatedBytes, pinned_, allocatedBytes});
    }

    void import(const Snapshot& piece, const std::vector<std::uint32_t>& gaps, std::int64_t loggedNs) {
        piece_ = &piece;
        stacks_.assign(piece.stacks.size(), std::nullopt);
        const std::int64_t unixAheadNs =
            std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count() - monotonicNs();
        for (const auto& [index, part] : piece.devices) {
            const auto found = devices_.find(index);
            if (found == devices_.end()) continue;
            Device& device = found->second;
            const bool isFirst = device.lastNs == 0;
            const auto stampOf = [&](const SnapshotEvent* event) {
                const std::int64_t timeNs = event && event->unixNs != 0 ? event->unixNs - unixAheadNs : loggedNs;
                return Stamp{device.lastNs = std::max({std::min(timeNs, loggedNs), device.lastNs, std::int64_t{1}}),
                             id_};
            };
            const bool hasGap = std::ranges::count(gaps, index) > 0;
            if (hasGap && !std::exchange(toldOfGap_, true)) {
                context_.emit({}, event::NoticeGiven{"not every GPU allocation was recorded, so as not to slow the "
                                                     "program; after each gap the live blocks were read afresh"});
            }
            recording_.spaces_.noteSettings(device.space, piece.settings.text());
            const Stamp start = stampOf(part.events.empty() ? nullptr : part.events.front());
            if (isFirst || hasGap)
                device.importer.begin(part, piece.settings, start);
            else
                device.importer.goOn(part, piece.settings);
            while (const SnapshotEvent* event = device.importer.next()) device.importer.playNext(stampOf(event));
        }
        std::erase_if(copies_, [&](const auto& entry) {
            return entry.second.endNs + clockSlackNs < coveredNs.value_or(INT64_MAX);
        });
        piece_ = nullptr;
    }

    void append(const Event& event) override { recording_.delay_.insert(event); }
    std::uint64_t newId() override { return static_cast<std::uint64_t>(context_.newNode()); }

    StackId stackOf(std::uint32_t stack) override {
        if (stacks_[stack]) return *stacks_[stack];
        std::vector<const KnownFrame*> frames;
        for (const std::uint32_t index : piece_->stacks[stack]) {
            const StackFrame& frame = piece_->frames[index];
            frames.push_back(context_.frames.pythonFrame(frame.file, frame.line, frame.function));
        }
        return stacks_[stack].emplace(context_.stacks.idOf(context_.stacks.intern(frames)));
    }

    BatchId batchOf(const SnapshotBlock& block, std::int64_t timeNs) override {
        for (auto [entry, end] = copies_.equal_range(block.address); entry != end; ++entry) {
            const Copy copy = entry->second;
            if (copy.blockBytes != block.requestedBytes || timeNs < copy.startNs - clockSlackNs ||
                timeNs > copy.endNs + clockSlackNs)
                continue;
            copies_.erase(entry);
            return copy.batch;
        }
        return BatchId::None;
    }

    GpuRecording& recording_;
    RecordingContext& context_;
    const std::uint32_t id_;
    std::map<std::uint32_t, Device> devices_;
    std::multimap<std::uint64_t, Copy> copies_;  ///< By address, until their blocks' events have come.
    SpaceId pinned_{};
    bool toldOfGap_ = false;
    const Snapshot* piece_ = nullptr;
    std::vector<std::optional<StackId>> stacks_;
};

GpuRecording::GpuRecording(RecordingContext& context, EventDelay& delay, std::filesystem::path logFolder)
    : context_(context), delay_(delay), logFolder_(std::move(logFolder)), spaces_(context) {}

GpuRecording::~GpuRecording() = default;

bool GpuRecording::reads(const LogRecord& record) {
    return record.header.kind >= LS_LOG_GPU_SEEN && record.header.kind <= LS_LOG_GPU_COPIED;
}

bool GpuRecording::translate(const LogRecord& record, const Occasion& occasion) {
    std::unique_ptr<Process>& process = processes_[occasion.stamp.process];
    if (!process) process = std::make_unique<Process>(*this, occasion.stamp.process);
    if (record.header.kind == LS_LOG_GPU_SEEN) return process->readDevice(record);
    if (record.header.kind == LS_LOG_GPU_COPIED) return process->readCopy(record, occasion);
    const bool sound = process->readPiece(record, occasion);
    updateHold(occasion.stamp.timeNs);
    return sound;
}

void GpuRecording::close(std::uint32_t process) {
    processes_.erase(process);
}

void GpuRecording::poll(const std::set<std::uint32_t>& processes) {
    spaces_.poll(processes);
    updateHold(monotonicNs());
}

void GpuRecording::finish() {
    processes_.clear();
    delay_.holdAfter(std::nullopt);
}

void GpuRecording::updateHold(std::int64_t nowNs) {
    std::optional<std::int64_t> holdNs;
    for (const auto& [id, process] : processes_) {
        if (process->coveredNs)
            holdNs = std::min(holdNs.value_or(INT64_MAX), std::max(*process->coveredNs, nowNs - longestHoldNs));
    }
    delay_.holdAfter(holdNs);
}

}  // namespace loaderscope
