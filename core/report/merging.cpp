#include "core/report/merging.h"

#include "core/analysis/findings/kept_verdict.h"
#include "core/events/event.h"
#include "core/events/field_codec.h"
#include "core/record/gate.h"
#include "core/record/recovery.h"
#include "core/report/part_survey.h"
#include "core/snapshot/opening.h"
#include "core/trace/trace_writer.h"

#include <algorithm>
#include <fmt/format.h>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope {
namespace {

/// Their rules take all processes for those of one machine.
constexpr std::string_view kindsOfOneMachine[] = {
    "copy-on-write-growth",   "crash",       "descriptor-growth",      "hang",
    "shared-memory-pressure", "worker-died", "thread-oversubscription"};

bool isOfOneMachine(std::string_view kind) {
    return std::ranges::count(kindsOfOneMachine, kind) > 0;
}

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
    std::int64_t clockOffsetNs = 0;
    Event next;
};

/// From the part's monotonic clock to the calendar.
Result<std::int64_t> clockOffsetOf(const RunPart& part) {
    constexpr int mostLookedAt = 64;
    TraceStream stream(part.trace);
    Event event;
    for (int looked = 0; looked < mostLookedAt && stream.next(event).value_or(false); ++looked) {
        if (const auto* anchor = event.as<event::ClockAnchored>())
            return static_cast<std::int64_t>(anchor->unixNs - static_cast<std::uint64_t>(event.stamp.timeNs));
    }
    if (part.cutShort) return 0;
    return fail({.cause = "it does not say when it was made, so it cannot be merged with others",
                 .fix = "open it by itself",
                 .file = part.path});
}

class TraceMerger {
public:
    explicit TraceMerger(TraceWriter& out) : out_(out) {}

    Result<void> merge(const std::vector<RunPart>& parts, const ImportProgress& progress) {
        constexpr std::uint64_t eventsPerProgress = 1 << 16;
        double total = 0;
        cursors_.reserve(parts.size());
        for (const RunPart& part : parts) {
            LS_ASSIGN(const std::int64_t offsetNs, clockOffsetOf(part));
            cursors_.push_back({part, TraceStream(part.trace), {cursors_.size(), parts.size()}, offsetNs});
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
        out_.append(Event({}, verdictOfParts()));
        return out_.finish();
    }

private:
    /// A part that cannot be read further has been noted as cut short.
    void advance(std::size_t number, std::int64_t notBeforeNs) {
        PartCursor& cursor = cursors_[number];
        if (!cursor.stream.next(cursor.next).value_or(false)) return;
        std::int64_t& timeNs = cursor.next.stamp.timeNs;
        if (timeNs != 0 && __builtin_add_overflow(timeNs, cursor.clockOffsetNs, &timeNs)) timeNs = 0;
        due_.emplace(std::max(timeNs, notBeforeNs), number);
    }

    void declareMerge(const std::vector<RunPart>& parts) {
        constexpr std::uint32_t mostTasks = 1 << 20;
        out_.append(
            Event({}, event::SourceDeclared{.attributes = {{mergedTracesAttribute, std::to_string(parts.size())}}}));
        std::set<std::uint32_t> tasks;
        std::uint32_t count = 0;
        for (const RunPart& part : parts) {
            if (part.cutShort)
                out_.append(
                    Event({}, event::EventsLost{0, fmt::format("{}: {}", part.name, part.cutShort->message())}));
            if (!part.taskOfCount) continue;
            tasks.insert(part.taskOfCount->first);
            count = std::clamp(part.taskOfCount->second, count, mostTasks);
        }
        std::vector<std::uint32_t> missing;
        for (std::uint32_t task = 0; task < count; ++task) {
            if (!tasks.contains(task)) missing.push_back(task);
        }
        // Where tasks are ranks, those are named anyway.
        if (!missing.empty() && parts.front().ranks.size() != 1)
            out_.append(Event(
                {}, event::NoticeGiven{"there is no trace of the launcher's " + formatNumbered("task", missing)}));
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
            std::erase_if(source->attributes, [](const Attribute& entry) { return entry.name == gateFolderAttribute; });
        } else if (auto* space = std::get_if<event::SpaceDeclared>(&event.body)) {
            space->name += ", " + cursor.part.name;
        } else if (auto* started = std::get_if<event::ProcessStarted>(&event.body)) {
            renumberTask(ids, started->parent);
        } else if (auto* signal = std::get_if<event::SignalReceived>(&event.body)) {
            renumberTask(ids, signal->sender);
        } else if (event.as<event::VerdictKept>()) {
            return false;
        }
        renumberTask(ids, event.stamp.process);
        renumberTask(ids, event.stamp.thread);
        ids(event.stamp.stack);
        std::visit(std::cref(ids), event.body);
        return true;
    }

    /// The same fault on many machines is one finding, which names them.
    event::VerdictKept verdictOfParts() const {
        event::VerdictKept all{.settledKinds = {std::begin(kindsOfOneMachine), std::end(kindsOfOneMachine)}};
        std::map<std::tuple<std::string, std::string, StackId>, std::size_t> placeOf;
        std::vector<std::vector<std::string>> names;
        std::map<std::string, std::string> notMeasured;
        for (const PartCursor& cursor : cursors_) {
            event::VerdictKept own = keepVerdict(cursor.part.verdict, false);
            cursor.ids(own);
            for (KeptFinding& finding : own.findings) {
                if (!isOfOneMachine(finding.kind) && !cursor.part.wasThinned) continue;
                const StackId blamed = finding.sites.empty() ? StackId::None : finding.sites.front().stack;
                const auto [place, isNew] = placeOf.try_emplace({finding.kind, finding.title, blamed}, names.size());
                if (isNew) {
                    names.emplace_back();
                    finding.subject += " " + cursor.part.name;
                    all.findings.push_back(std::move(finding));
                }
                names[place->second].push_back(cursor.part.name);
            }
            for (const Attribute& entry : own.notMeasured) notMeasured.emplace(entry.name, entry.value);
        }
        for (std::size_t place = 0; place < names.size(); ++place) {
            constexpr std::size_t mostNamed = 4;
            const std::span named = std::span(names[place]).first(std::min(names[place].size(), mostNamed));
            const std::size_t others = names[place].size() - named.size();
            all.findings[place].figures.push_back(
                {"Seen on",
                 fmt::format("{}{}", fmt::join(named, "; "), others > 0 ? fmt::format("; {} more", others) : "")});
            notMeasured.erase(all.findings[place].kind);
        }
        for (const auto& [kind, reason] : notMeasured) all.notMeasured.push_back({kind, reason});
        return all;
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

}  // namespace

Result<TraceReader> mergeTraces(const std::vector<std::filesystem::path>& paths, const ImportProgress& progress) {
    constexpr double shareOfSurvey = 0.3;
    const auto within = [&](double from, double to) -> ImportProgress {
        return [=, &progress](double fraction) { return !progress || progress(from + fraction * (to - from)); };
    };
    LS_ASSIGN(const std::vector<RunPart> parts, surveyParts(paths, within(0, shareOfSurvey)));
    LS_ASSIGN(const auto writer, TraceWriter::createScratch());
    LS_TRY(TraceMerger(*writer).merge(parts, within(shareOfSurvey, 1)));
    LS_ASSIGN(File merged, writer->reopen());
    return TraceReader::open(std::move(merged));
}

std::vector<std::filesystem::path> partsNamedBy(const std::filesystem::path& path) {
    namespace fs = std::filesystem;
    std::error_code failure;
    const bool isFolder = fs::is_directory(path, failure);
    if (!isFolder && (path.extension() != ".lstrace" || fs::exists(path, failure))) return {};
    const fs::path folder = isFolder ? path : path.parent_path();
    const std::string prefix = isFolder ? "" : path.stem().string() + '.';
    std::vector<fs::path> parts;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const fs::path name = entry->path().filename();
        if (name.extension() == ".lstrace" && name.native().starts_with(prefix)) parts.push_back(folder / name);
    }
    std::ranges::sort(parts);
    return parts;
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

}  // namespace loaderscope
