#include "core/record/loading_records.h"

#include "core/record/log_fields.h"

namespace loaderscope {
namespace {

bool unpackStages(const LogRecord& record, const Stamp& stamp, const std::function<void(Event&)>& visit) {
    event::StageEnded ended;
    event::StageBegan began;
    if (!readLogFields(record, ended.batch, ended.worker, ended.stage, ended.sample, ended.durationNs, began.stage,
                       began.sample))
        return false;
    began.batch = ended.batch;
    began.worker = ended.worker;
    if (!ended.stage.empty()) {
        Event event(stamp, std::move(ended));
        visit(event);
    }
    if (!began.stage.empty()) {
        Event event(stamp, std::move(began));
        visit(event);
    }
    return true;
}

bool unpackSamples(const LogRecord& record, const Stamp& stamp, const std::function<void(Event&)>& visit) {
    FieldReader reader(record.fields());
    BatchId batch{};
    std::uint32_t slot = 0;
    reader.read(batch);
    reader.read(slot);
    for (std::uint64_t sample = 0; reader.ok() && !reader.rest().empty();) {
        std::int64_t step = 0;
        reader.read(step);
        sample += static_cast<std::uint64_t>(step);
        event::SampleRead read{batch, slot++, sample};
        auto rest = groupOf(read.file, read.offsetBytes, read.bytes, read.isSamplerPadding, read.asked,
                            read.contentHash, read.key);
        reader.read(rest);
        Event event(stamp, std::move(read));
        if (reader.ok()) visit(event);
    }
    return reader.ok();
}

}  // namespace

bool unpackLoading(const LogRecord& record, const std::function<void(Event&)>& visit) {
    const Stamp stamp{record.header.time_ns, record.header.process, record.header.thread};
    return (record.header.kind == LS_LOG_STAGE_PASSED ? unpackStages : unpackSamples)(record, stamp, visit);
}

}  // namespace loaderscope
