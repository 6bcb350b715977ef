#include "core/base/atomic_file.h"
#include "core/output/exports/exports.h"
#include "core/trace/events/event.h"
#include "core/views/naming.h"

#include <fmt/format.h>
#include <protozero/pbf_writer.hpp>

namespace loaderscope::inline output {
namespace {

/// Field numbers of Perfetto's trace.proto.
namespace proto {
constexpr protozero::pbf_tag_type packet = 1;
constexpr protozero::pbf_tag_type timestamp = 8, sequenceId = 10, trackEvent = 11, trackDescriptor = 60;
constexpr protozero::pbf_tag_type uuid = 1, trackName = 2, parentUuid = 5, counter = 8, counterUnit = 3;
constexpr protozero::pbf_tag_type annotation = 4, type = 9, trackUuid = 11, eventName = 23, counterValue = 30;
constexpr protozero::pbf_tag_type annotationText = 6, annotationName = 10;
constexpr int sliceBegin = 1, sliceEnd = 2, instant = 3, counterReading = 4;
constexpr int unitBytes = 3;
}  // namespace proto

class PerfettoWriter {
public:
    explicit PerfettoWriter(AtomicFile file) : file_(std::move(file)) {}

    void observe(const Event& event, const RuleSet& rules) {
        const State& state = rules.state();
        const std::int64_t nowNs = state.now.timeNs;
        const auto before = [&](std::uint64_t ns) {
            return nowNs - static_cast<std::int64_t>(std::min(ns, static_cast<std::uint64_t>(nowNs)));
        };
        if (const auto* stage = event.as<event::StageEnded>()) {
            const std::string lane = stage->worker ? fmt::format("Worker {}", *stage->worker) : "Loop's own stages";
            const std::string what = stage->sample ? fmt::format("sample {}", *stage->sample) : "";
            slice(trackOfBatch(stage->batch, lane, rules), before(stage->durationNs), nowNs, stage->stage, what);
        } else if (const auto* delivered = event.as<event::BatchDelivered>()) {
            slice(trackOfBatch(delivered->batch, "Waits", rules), before(delivered->waitNs), nowNs, "Wait", "");
            deliveredNs_[delivered->batch] = nowNs;
        } else if (const auto* consumed = event.as<event::BatchConsumed>(); consumed && state.batch(consumed->batch)) {
            const event::BatchBegan& start = state.batch(consumed->batch)->start;
            if (const auto began = deliveredNs_.extract(consumed->batch)) {
                slice(trackOfBatch(consumed->batch, "Steps", rules), began.mapped(), nowNs,
                      fmt::format("Batch {}", start.number), fmt::format("epoch {}", start.epoch));
            }
        }
        visitChangedSpaces(event, state, [&](SpaceId space) { noteUsage(usageMarkOf(state, space), rules.catalog()); });
    }

    Result<void> finish(const Report& report) {
        for (const auto& [space, level] : levels_) writeLevel(level, report.catalog);
        for (const Finding& finding : report.verdict.findings)
            mark(track("Findings"), finding.at.timeNs, proto::instant, finding.title, finding.message);
        writeOut();
        LS_TRY(status_);
        LS_TRY(file_.commit());
        return {};
    }

private:
    struct Level {
        UsageMark peak;
        UsageMark last;
    };

    template <class Fill> void packet(protozero::pbf_tag_type kind, std::int64_t timeNs, const Fill& fill) {
        {
            protozero::pbf_writer trace(pending_);
            protozero::pbf_writer packet(trace, proto::packet);
            packet.add_uint64(proto::timestamp, static_cast<std::uint64_t>(timeNs));
            packet.add_uint32(proto::sequenceId, 1);
            protozero::pbf_writer body(packet, kind);
            fill(body);
        }
        if (pending_.size() >= MiB) writeOut();
    }

    void writeOut() {
        if (status_) status_ = file_.append(asBytes(pending_));
        pending_.clear();
    }

    std::uint64_t track(const std::string& name, std::uint64_t parent = 0, bool countsBytes = false) {
        const auto [entry, isNew] = tracks_.try_emplace({parent, name}, tracks_.size() + 1);
        const std::uint64_t uuid = entry->second;
        if (!isNew) return uuid;
        packet(proto::trackDescriptor, 0, [&](protozero::pbf_writer& descriptor) {
            descriptor.add_uint64(proto::uuid, uuid);
            descriptor.add_string(proto::trackName, name);
            if (parent != 0) descriptor.add_uint64(proto::parentUuid, parent);
            if (countsBytes)
                protozero::pbf_writer(descriptor, proto::counter).add_enum(proto::counterUnit, proto::unitBytes);
        });
        return uuid;
    }

    std::uint64_t trackOfBatch(BatchId id, const std::string& lane, const RuleSet& rules) {
        const BatchState* batch = rules.state().batch(id);
        const auto loader = rules.catalog().loaders.find(batch ? batch->start.loader : LoaderId::None);
        if (loader == rules.catalog().loaders.end()) return track(lane);
        std::uint64_t& group = loaderTracks_[loader->first];
        if (group == 0) {
            const event::LoaderCreated& made = loader->second;
            const std::string rank = made.worldSize > 1 ? fmt::format(", rank {}", made.rank) : "";
            group = track(fmt::format("Loader {}: {}{}", loaderTracks_.size(), made.name, rank));
        }
        return track(lane, group);
    }

    void mark(std::uint64_t track, std::int64_t timeNs, int type, const std::string& name, const std::string& about) {
        packet(proto::trackEvent, timeNs, [&](protozero::pbf_writer& event) {
            event.add_enum(proto::type, type);
            event.add_uint64(proto::trackUuid, track);
            if (!name.empty()) event.add_string(proto::eventName, name);
            if (about.empty()) return;
            protozero::pbf_writer annotation(event, proto::annotation);
            annotation.add_string(proto::annotationName, "about");
            annotation.add_string(proto::annotationText, about);
        });
    }

    void slice(std::uint64_t track, std::int64_t startNs, std::int64_t endNs, const std::string& name,
               const std::string& about) {
        mark(track, startNs, proto::sliceBegin, name, about);
        mark(track, endNs, proto::sliceEnd, "", "");
    }

    /// A program may allocate millions of times a second, so only each millisecond's peak and last level are written.
    void noteUsage(const UsageMark& usage, const Catalog& catalog) {
        constexpr std::int64_t bucketNs = 1'000'000;
        Level& level = levels_.try_emplace(usage.space, Level{usage, usage}).first->second;
        if (level.last.timeNs / bucketNs != usage.timeNs / bucketNs) writeLevel(std::exchange(level, {usage}), catalog);
        if (usage.allocatedBytes > level.peak.allocatedBytes) level.peak = usage;
        level.last = usage;
    }

    void writeLevel(const Level& level, const Catalog& catalog) {
        const auto write = [&](const UsageMark& usage, const char* which, std::uint64_t bytes) {
            const std::uint64_t uuid = track(spaceName(catalog, usage.space) + which, track("Memory"), true);
            packet(proto::trackEvent, usage.timeNs, [&](protozero::pbf_writer& event) {
                event.add_enum(proto::type, proto::counterReading);
                event.add_uint64(proto::trackUuid, uuid);
                event.add_int64(proto::counterValue, static_cast<std::int64_t>(bytes));
            });
        };
        if (level.peak.sequence != level.last.sequence) write(level.peak, " allocated", level.peak.allocatedBytes);
        write(level.last, " allocated", level.last.allocatedBytes);
        write(level.last, " reserved", level.last.reservedBytes);
    }

    AtomicFile file_;
    Result<void> status_;
    std::string pending_;
    std::map<std::pair<std::uint64_t, std::string>, std::uint64_t> tracks_;
    std::map<LoaderId, std::uint64_t> loaderTracks_;
    std::map<BatchId, std::int64_t> deliveredNs_;
    std::map<SpaceId, Level> levels_;
};

}  // namespace

Result<Report> exportToPerfetto(const TraceReader& trace, const std::filesystem::path& path,
                                const std::filesystem::path& output) {
    LS_ASSIGN(AtomicFile file, AtomicFile::create(output));
    PerfettoWriter writer(std::move(file));
    Report report = reportOnTrace(trace, path, std::bind_front(&PerfettoWriter::observe, &writer));
    LS_TRY(writer.finish(report));
    return report;
}

}  // namespace loaderscope::inline output
