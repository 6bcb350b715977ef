#include "core/trace/events/codec.h"

#include "core/trace/events/event.h"
#include "core/trace/events/field_codec.h"

#include <fmt/format.h>

namespace loaderscope::inline trace {

static_assert(sizeof(ls_record_header) == 32);

void encodeRecord(const Event& event, std::string& out) {
    const std::size_t start = out.size();
    ls_record_header header{.process = event.stamp.process,
                            .thread = event.stamp.thread,
                            .stack = static_cast<std::uint32_t>(event.stamp.stack),
                            .time_ns = event.stamp.timeNs};
    out.resize(start + sizeof header);
    std::visit(
        [&]<class Kind>(const Kind& body) {
            if constexpr (FieldGroup<Kind>) {
                header.kind = Kind::declaration.number;
                FieldWriter(out).writeFields(body);
            }
        },
        event.body);
    header.size = static_cast<std::uint32_t>(out.size() - start);
    std::memcpy(out.data() + start, &header, sizeof header);
}

Result<Event> decodeRecord(std::string_view& in) {
    ls_record_header header{};
    if (in.size() >= sizeof header) std::memcpy(&header, in.data(), sizeof header);
    if (header.size < sizeof header || header.size > in.size()) {
        return fail({.cause = "an event's length does not fit the data around it", .kind = ErrorKind::Damaged});
    }
    FieldReader reader(in.substr(sizeof header, header.size - sizeof header));
    Event event;
    event.stamp = {header.time_ns, header.process, header.thread, static_cast<StackId>(header.stack)};
    switch (header.kind) {
#define LOADERSCOPE_DECODE(Name)                                                                                       \
    case event::Name::declaration.number: reader.readFields(event.body.emplace<event::Name>()); break;
        LOADERSCOPE_EACH_EVENT(LOADERSCOPE_DECODE)
#undef LOADERSCOPE_DECODE
    default: break;
    }
    if (!reader.ok()) {
        return fail(
            {.cause = fmt::format("an event of kind {} is malformed", header.kind), .kind = ErrorKind::Damaged});
    }
    in.remove_prefix(header.size);
    return event;
}

}  // namespace loaderscope::inline trace
