#include "core/sources/record/logs/loading_records.h"

namespace loaderscope::inline sources {
namespace {

bool unpackStages(const LogRecord& record, const Stamp& stamp, const std::function<void(Event&)>& visit) {
    std::optional<logged::StageChanged> change = decodeAs<logged::StageChanged>(record);
    if (!change) return false;
    if (!change->ended.empty()) {
        Event event(stamp, event::StageEnded{std::move(change->ended), change->batch, change->endedSample,
                                             change->worker, change->durationNs});
        visit(event);
    }
    if (!change->begun.empty()) {
        Event event(stamp,
                    event::StageBegan{std::move(change->begun), change->batch, change->begunSample, change->worker});
        visit(event);
    }
    return true;
}

/// All of a SampleRead's fields but the first three.
struct RestOfSample {
    auto fields() const {
        return std::apply([](auto&, auto&, auto&, auto&... rest) { return std::tie(rest...); }, read.fields());
    }

    event::SampleRead& read;
};

bool unpackSamples(const LogRecord& record, const Stamp& stamp, const std::function<void(Event&)>& visit) {
    FieldReader reader(record.fields());
    logged::SamplesPacked packed;
    reader.readFields(packed);
    std::uint32_t slot = packed.firstSlot;
    for (std::uint64_t sample = 0; reader.ok() && !reader.rest().empty();) {
        std::int64_t step = 0;
        reader.read(step);
        sample += static_cast<std::uint64_t>(step);
        event::SampleRead read{packed.batch, slot++, sample};
        RestOfSample rest{read};
        reader.read(rest);
        Event event(stamp, std::move(read));
        if (reader.ok()) visit(event);
    }
    return reader.ok();
}

}  // namespace

bool unpackLoading(const LogRecord& record, const std::function<void(Event&)>& visit) {
    const Stamp stamp{record.header.time_ns, record.header.process, record.header.thread};
    return (isOfKind<logged::StageChanged>(record) ? unpackStages : unpackSamples)(record, stamp, visit);
}

}  // namespace loaderscope::inline sources
