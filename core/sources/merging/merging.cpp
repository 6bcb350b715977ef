#include "core/sources/merging/merging.h"

#include "core/base/locations.h"
#include "core/sources/merging/part_kinship.h"
#include "core/sources/merging/part_verdicts.h"
#include "core/sources/record/control/pause_control.h"
#include "core/sources/record/files/recovery.h"
#include "core/sources/snapshot/opening.h"
#include "core/trace/events/event.h"
#include "core/trace/events/field_codec.h"
#include "core/trace/file/trace_writer.h"

#include <algorithm>
#include <fmt/format.h>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope::inline sources {
namespace {

/// Turns one part's ids into the merged run's.
struct PartIds {
    template <class Field> void operator()(Field& field) const {
        if constexpr (std::is_same_v<Field, StackId>) {
            const auto found = stacks.find(field);
            field = found == stacks.end() ? StackId::None : found->second;
        } else if constexpr (std::is_same_v<Field, NodeId> || std::is_same_v<Field, SegmentId> ||
                             std::is_same_v<Field, BatchId> || std::is_same_v<Field, LoaderId> ||
                             std::is_same_v<Field, SpaceId>) {
            if (field != Field::None) field = Field{fmt::underlying(field) * parts + number};
        } else if constexpr (FieldGroup<Field>) {
            std::apply([&](auto&... member) { ((*this)(member), ...); }, field.fields());
        } else if constexpr (requires { field.front().fields(); }) {
            for (auto& item : field) (*this)(item);
        }
    }

    std::uint64_t number = 0;
    std::uint64_t parts = 1;
    std::unordered_map<StackId, StackId> stacks;
    std::unordered_map<std::uint32_t, std::uint32_t> tasks;  ///< Processes and threads.
};

struct PartCursor {
    const RunPart& part;
    TraceStream stream;
    PartIds ids;
    Event next;
};

Result<void> checkClocks(const std::vector<RunPart>& parts) {
    const auto lacksClock = [](const RunPart& part) { return !part.clockOffsetNs && !part.cutShort; };
    const auto part = std::ranges::find_if(parts, lacksClock);
    if (part == parts.end()) return {};
    return fail({.cause = "it does not say when it was made, so it cannot be merged with others",
                 .fix = "open it by itself",
                 .file = part->path});
}

/// The merged trace is about as large as its parts. A run may need that disk, so it is not filled to find out.
Result<void> checkRoomToMerge(const std::vector<RunPart>& parts) {
    std::uint64_t bytes = 0;
    for (const RunPart& part : parts) bytes += part.trace.readableBytes();
    std::error_code unknown;
    const std::uint64_t freeBytes = std::filesystem::space(scratchFolder(), unknown).available;
    if (unknown || bytes <= freeBytes) return {};
    return fail({.cause = fmt::format("merging the traces takes about {}, and only {} is free here", formatBytes(bytes),
                                      formatBytes(freeBytes)),
                 .fix = "set TMPDIR to a folder with more room, or name fewer traces",
                 .file = scratchFolder()});
}

/// Those are told once for all parts, since what is the whole of one is only a part of the merged run.
bool isGapInWholePart(const Event& event, const RunPart& part) {
    if (const auto* notice = event.as<event::NoticeGiven>()) return notice->unmeasured != Evidence::None;
    const auto* gap = event.as<event::EvidenceMissed>();
    return gap &&
           (gap->extent == Extent::Run || (gap->extent == Extent::Process && event.stamp.process == part.firstProcess));
}

class TraceMerger {
public:
    explicit TraceMerger(TraceWriter& out) : out_(out) {}

    Result<void> merge(const std::vector<RunPart>& parts, const ImportProgress& progress) {
        constexpr std::uint64_t eventsPerProgress = 1 << 16;
        double total = 0;
        cursors_.reserve(parts.size());
        for (const RunPart& part : parts) {
            cursors_.push_back({part, TraceStream(part.trace), {cursors_.size(), parts.size()}});
            advance(cursors_.size() - 1, 0);
            total += static_cast<double>(part.trace.eventCount());
        }
        declareMerge(parts);
        for (std::uint64_t done = 1; !due_.empty(); ++done) {
            const auto [timeNs, number] = due_.top();
            due_.pop();
            PartCursor& cursor = cursors_[number];
            if (translate(cursor, cursor.next)) out_.append(cursor.next);
            advance(number, timeNs);
            if (done % eventsPerProgress == 0 && progress && !progress(static_cast<double>(done) / total))
                return fail({.cause = "the merging was stopped", .kind = ErrorKind::Cancelled});
        }
        std::vector<event::VerdictKept> verdicts;
        verdicts.reserve(cursors_.size());
        for (const PartCursor& cursor : cursors_)
            cursor.ids(verdicts.emplace_back(event::VerdictKept{false, cursor.part.verdict}));
        out_.append(Event({}, verdictOfParts(parts, std::move(verdicts))));
        return out_.finish();
    }

private:
    /// A part that cannot be read further has been noted as cut short.
    void advance(std::size_t number, std::int64_t notBeforeNs) {
        PartCursor& cursor = cursors_[number];
        if (!cursor.stream.next(cursor.next).value_or(false)) return;
        std::int64_t& timeNs = cursor.next.stamp.timeNs;
        if (timeNs != 0 && __builtin_add_overflow(timeNs, cursor.part.clockOffsetNs.value_or(0), &timeNs)) timeNs = 0;
        due_.emplace(std::max(timeNs, notBeforeNs), number);
    }

    void declareMerge(const std::vector<RunPart>& parts) {
        event::SourceDeclared source{.attributes = {{mergedTracesAttribute, std::to_string(parts.size())}}};
        for (const RunPart& part : parts) {
            if (!part.cutShort) continue;
            const std::string message = fmt::format("{}: {}", part.name, part.cutShort->message());
            source.attributes.push_back(
                {part.cutShort->kind == ErrorKind::Damaged ? damagedPartAttribute : cutPartAttribute, message});
            out_.append(Event({}, event::EventsLost{0, message}));
        }
        out_.append(Event({}, std::move(source)));
        if (const auto doubt = doubtOfOneRun(parts)) out_.append(Event({}, event::NoticeGiven{*doubt}));
        if (const auto gap = gapOfAbsentParts(parts)) out_.append(Event({}, *gap));
        for (const event::EvidenceMissed& gap : gapsOfBlindParts(parts)) out_.append(Event({}, gap));
    }

    /// It keeps its number, unless one of another machine has that.
    void renumberTask(PartIds& ids, std::uint32_t& task) {
        constexpr std::uint32_t pastAnyProcess = 1 << 22;
        if (task == 0) return;
        const auto [entry, isNew] = ids.tasks.try_emplace(task, task);
        while (isNew && !takenTasks_.insert(entry->second).second) entry->second = pastAnyProcess + ++renumberedTasks_;
        task = entry->second;
    }

    /// Equal stacks become one, which is also how the ranks' loaders are matched.
    bool defineStack(PartIds& ids, event::StackDefined& defined) {
        std::string frames;
        FieldWriter(frames).write(defined.frames);
        const auto [entry, isNew] = stacks_.try_emplace(std::move(frames), static_cast<StackId>(stacks_.size() + 1));
        ids.stacks[defined.stack] = entry->second;
        return isNew;
    }

    /// False if the merged run has no use for it.
    bool translate(PartCursor& cursor, Event& event) {
        PartIds& ids = cursor.ids;
        if (auto* defined = std::get_if<event::StackDefined>(&event.body)) {
            if (!defineStack(ids, *defined)) return false;
        } else if (const auto* file = event.as<event::SourceFileKept>()) {
            if (!sourceFiles_.insert(file->path).second) return false;
        } else if (auto* source = std::get_if<event::SourceDeclared>(&event.body)) {
            if (ids.number > 0) *source = {.evidence = source->evidence};
            std::erase_if(source->attributes,
                          [](const Attribute& entry) { return entry.name == controlFolderAttribute; });
        } else if (auto* space = std::get_if<event::SpaceDeclared>(&event.body)) {
            space->name += ", " + cursor.part.name;
        } else if (auto* started = std::get_if<event::ProcessStarted>(&event.body)) {
            renumberTask(ids, started->parent);
        } else if (auto* signal = std::get_if<event::SignalReceived>(&event.body)) {
            renumberTask(ids, signal->sender);
        } else if (event.as<event::VerdictKept>() || isGapInWholePart(event, cursor.part)) {
            return false;
        }
        renumberTask(ids, event.stamp.process);
        renumberTask(ids, event.stamp.thread);
        ids(event.stamp.stack);
        std::visit(std::cref(ids), event.body);
        return true;
    }

    using Due = std::pair<std::int64_t, std::size_t>;

    TraceWriter& out_;
    std::vector<PartCursor> cursors_;
    std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
    std::unordered_map<std::string, StackId> stacks_;
    std::unordered_set<std::string> sourceFiles_;
    std::unordered_set<std::uint32_t> takenTasks_;
    std::uint32_t renumberedTasks_ = 0;
};

std::vector<std::filesystem::path> tracesIn(const std::filesystem::path& folder, const std::string& prefix) {
    namespace fs = std::filesystem;
    std::error_code failure;
    std::vector<fs::path> traces;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const fs::path name = entry->path().filename();
        if (name.extension() == ".lstrace" && name.native().starts_with(prefix)) traces.push_back(folder / name);
    }
    std::ranges::sort(traces);
    return traces;
}

/// Whether the recorder may have added that to a trace's name: rank3, node1 or HOST-PID.
bool isPartSuffix(std::string_view suffix) {
    const std::string_view word = suffix.substr(0, suffix.find_last_not_of("0123456789") + 1);
    return word != suffix && (word == "rank" || word == "node" || word.ends_with('-'));
}

}  // namespace

Result<TraceReader> mergeTraces(const std::vector<std::filesystem::path>& paths, const ImportProgress& progress) {
    constexpr double shareOfSurvey = 0.3;
    const auto within = [&](double from, double to) -> ImportProgress {
        return [=, &progress](double fraction) { return !progress || progress(from + fraction * (to - from)); };
    };
    LS_ASSIGN(const std::vector<RunPart> parts, surveyParts(paths, within(0, shareOfSurvey)));
    LS_TRY(checkClocks(parts));
    LS_TRY(checkOfOneRun(parts));
    LS_TRY(checkRoomToMerge(parts));
    LS_ASSIGN(const auto writer, TraceWriter::createScratch());
    LS_TRY(TraceMerger(*writer).merge(parts, within(shareOfSurvey, 1)));
    LS_ASSIGN(File merged, writer->reopen());
    return TraceReader::open(std::move(merged));
}

std::vector<std::filesystem::path> partsNamedBy(const std::filesystem::path& path) {
    std::error_code failure;
    if (std::filesystem::is_directory(path, failure)) return tracesIn(path, "");
    if (path.extension() != ".lstrace" || std::filesystem::exists(path, failure)) return {};
    return tracesIn(path.parent_path(), path.stem().string() + '.');
}

std::optional<Error> warningOfHiddenParts(const std::filesystem::path& path) {
    std::error_code failure;
    const auto written = std::filesystem::last_write_time(path, failure);
    if (failure || path.extension() != ".lstrace") return std::nullopt;
    const std::string prefix = path.stem().string() + '.';
    std::vector<std::string> newer;
    for (const std::filesystem::path& part : tracesIn(path.parent_path(), prefix)) {
        const std::string stem = part.stem();
        if (stem.starts_with(prefix) && isPartSuffix(std::string_view(stem).substr(prefix.size())) &&
            std::filesystem::last_write_time(part, failure) >= written)
            newer.push_back(part.filename());
    }
    if (newer.empty()) return std::nullopt;
    return Error{.cause = "only this file is read, though there are newer parts of a run beside it: " +
                          listOfSome(newer, ", "),
                 .fix = "to read those, name them, or move this one away if it is left from an earlier run",
                 .file = path};
}

Result<TraceReader> openRun(const std::vector<std::filesystem::path>& paths, const ImportProgress& progress) {
    std::vector<std::filesystem::path> files;
    std::set<std::filesystem::path> seen;
    for (const std::filesystem::path& path : paths) {
        const std::vector<std::filesystem::path> parts = partsNamedBy(path);
        for (const std::filesystem::path& file : parts.empty() ? std::vector{path} : parts) {
            std::error_code ignored;
            if (seen.insert(std::filesystem::weakly_canonical(file, ignored)).second) files.push_back(file);
        }
    }
    std::ranges::for_each(files, recoverEndOfTrace);
    return files.size() == 1 ? openTraceOrSnapshot(files.front(), progress) : mergeTraces(files, progress);
}

}  // namespace loaderscope::inline sources
