#include "core/sources/record/files/recovery.h"

#include "core/base/locations.h"
#include "core/sources/record/control/pause_control.h"
#include "core/sources/record/files/trace_lease.h"
#include "core/sources/record/launch/command_names.h"
#include "core/sources/record/logs/loading_records.h"
#include "core/sources/record/logs/log_folder.h"
#include "core/sources/record/processes/system_files.h"
#include "core/trace/events/codec.h"
#include "core/trace/file/event_packing.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/state/catalog.h"

#include <fcntl.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

constexpr const char* traceLinkName = "trace";

/// Stacks, blocks and objects are logged by reference to what only the dead recorder remembered.
bool standsAlone(const Event& logged) {
    using namespace event;
    const auto isAnyOf = [&]<class... Kinds>() { return (logged.as<Kinds>() || ...); };
    return isAnyOf.
    operator()<ProcessStarted, NoticeGiven, EvidenceMissed, RunFailed, SignalReceived, LoaderCreated, EpochBegan,
               EpochEnded, BatchBegan, SampleRead, SampleFailed, NonFiniteSeen, DataMissing, StageBegan, StageEnded,
               BatchReady, WaitBegan, WaitEnded, BatchDelivered, BatchConsumed, GeneratorSeen, BatchHashed, BatchUsed,
               LossSeen, StepTaken, CheckpointSaved, TrainingResumed, PauseBegan, PauseEnded>();
}

/// Adds chunks of events after a trace's last whole chunk.
class TraceTail {
public:
    TraceTail(File file, const TraceReader& trace)
        : file_(std::move(file)), bytes_(trace.readableBytes()), events_(trace.eventCount()) {}

    void append(const Event& event) {
        pending_.add(event);
        if (pending_.sizeBytes() >= 128 * KiB) flush();
    }
    void flush() {
        const std::uint32_t count = pending_.count();
        if (count == 0) return;
        const Result<Bytes> chunk = pending_.takeChunk(events_);
        isSound_ = isSound_ && chunk && ::ftruncate(file_.descriptor(), static_cast<off_t>(bytes_)) == 0 &&
                   file_.write(bytes_, *chunk);
        if (!isSound_) return;
        bytes_ += chunk->size();
        events_ += count;
    }

private:
    File file_;
    std::uint64_t bytes_;
    Sequence events_;
    EventPacker pending_;
    bool isSound_ = true;
};

/// The logs still hold some of what the trace has. Only readings from /proc are stamped ahead of the logs.
std::int64_t lastLoggedNs(TraceReader& trace) {
    constexpr std::uint64_t step = 4096;
    std::int64_t lastNs = 0;
    for (std::uint64_t end = trace.eventCount(); end > 0 && lastNs == 0; end -= std::min(end, step)) {
        std::ignore = trace.forEach(end - std::min(end, step), end, [&](const Event& event) {
            if (event.stamp.thread != 0) lastNs = std::max(lastNs, event.stamp.timeNs);
        });
    }
    return lastNs;
}

void appendLogs(LogFolder& logs, std::int64_t afterNs, TraceTail& tail) {
    bool hasLoader = false;
    const auto take = [&](Event& event) {
        if (!standsAlone(event)) return;
        event.stamp.stack = StackId::None;
        if (auto* started = std::get_if<event::ProcessStarted>(&event.body))
            started->command = namesInCommand(started->command);
        if (event.as<event::BatchBegan>() && !std::exchange(hasLoader, true))
            tail.append(Event({}, event::SourceDeclared{.evidence = Evidence::Batches | Evidence::Samples}));
        tail.append(event);
    };
    const auto read = [&](std::uint64_t, const LogRecord& record) {
        if (record.header.time_ns <= afterNs) return true;
        if (isPackedLoading(record)) return unpackLoading(record, take);
        if (record.header.kind >= LS_FIRST_LOG_ONLY_KIND) return true;
        std::string_view bytes = record.whole;
        Result<Event> event = decodeRecord(bytes);
        if (event) take(*event);
        return event.has_value();
    };
    while (!logs.drain(read, INT64_MAX).value_or(true)) {
    }
    tail.append(
        Event({}, event::NoticeGiven{"the recorder was killed; the run's last batches and samples were recovered "
                                     "from its logs, but not their stacks or memory"}));
    tail.flush();
}

/// Spares a finished trace from being read twice. The chunk that ends one is empty, and so always of the same size.
bool mayBeUnfinished(const std::filesystem::path& path) {
    const Result<File> file = File::openForReading(path);
    const Result<Bytes> end = packChunk(ChunkKind::End, 0, 0, "");
    if (!file || !end || file->size().value_or(0) < end->size()) return false;
    const Result<std::optional<StoredChunk>> last = readChunk(*file, *file->size() - end->size());
    return !last || !*last || (*last)->header.kind != ChunkKind::End;
}

/// Its first event names the logs.
Catalog openingOf(TraceReader& trace) {
    Catalog catalog;
    std::ignore = trace.forEach(0, 1, [&](const Event& event) { catalog.apply(event); });
    return catalog;
}

bool isOfThisBoot(const ControlFile& control) {
    return readSystemFile(LS_BOOT_ID_PATH) ==
           std::string_view(control->boot_id, ::strnlen(control->boot_id, sizeof control->boot_id));
}

/// A folder of another boot may be that of a live recorder on another machine, whose lock does not show here.
void sweepFolder(const std::filesystem::path& folder) {
    constexpr std::chrono::days longestSilence{7};
    std::error_code failure;
    const bool isOld = std::filesystem::last_write_time(folder, failure) <
                       std::filesystem::file_time_type::clock::now() - longestSilence;
    const auto lockOrphan = [&]() -> std::optional<ControlFile> {
        Result<ControlFile> control = ControlFile::open(folder);
        if (!control || !(isOld || isOfThisBoot(*control)) || !control->takeRecordersLock()) return std::nullopt;
        return std::move(*control);
    };
    if (!lockOrphan()) return;
    recoverEndOfTrace(std::filesystem::read_symlink(folder / traceLinkName, failure));
    if (std::optional<ControlFile> control = lockOrphan()) LogFolder::adopt(folder, std::move(*control));
}

}  // namespace

void linkLogsToTrace(const std::filesystem::path& logFolder, const std::filesystem::path& trace) {
    std::error_code ignored;
    std::filesystem::remove(logFolder / traceLinkName, ignored);
    std::filesystem::create_symlink(trace, logFolder / traceLinkName, ignored);
}

void recoverEndOfTrace(const std::filesystem::path& path) {
    if (!mayBeUnfinished(path)) return;
    Result<TraceReader> trace = TraceReader::open(path);
    if (!trace || trace->complete() || trace->damage()) return;
    const Catalog opening = openingOf(*trace);
    const std::filesystem::path folder = opening.attribute(controlFolderAttribute);
    Result<ControlFile> control = ControlFile::open(folder);
    if (!control || std::to_string((*control)->pausing.token) != opening.attribute(controlTokenAttribute)) return;
    // A copy that was taken during the run lacks more than the logs still hold.
    if (std::error_code other; !std::filesystem::equivalent(folder / traceLinkName, path, other)) return;
    Descriptor writable(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!writable || !control->takeRecordersLock()) return;
    const Result<std::optional<TraceLease>> lease = TraceLease::take(path);
    if (!lease || !*lease) return;
    trace->refresh();
    if (trace->complete()) return;
    LogFolder logs = LogFolder::adopt(folder, std::move(*control));
    // After a failed write the logs do not join on to the trace's end.
    if (trace->writeError() != 0) return;
    TraceTail tail(File(std::move(writable), path), *trace);
    appendLogs(logs, lastLoggedNs(*trace), tail);
}

void sweepOrphanedLogs() {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(scratchFolder(), failure), end; !failure && entry != end;
         entry.increment(failure)) {
        if (entry->path().filename().native().starts_with(TemporaryFolder::namePrefix)) sweepFolder(entry->path());
    }
}

}  // namespace loaderscope::inline sources
