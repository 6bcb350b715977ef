#include "tests/trace/random_run.h"

#include "core/events/codec.h"
#include "core/trace/trace_writer.h"

#include <random>

namespace loaderscope::test {

std::vector<Event> randomRun(std::uint32_t seed, std::size_t count) {
    std::mt19937 random(seed);
    std::vector<Event> events;
    std::vector<NodeId> blocks{NodeId{1}};
    std::vector<NodeId> objects{NodeId{2}};
    std::uint64_t lastId = 2;
    const auto add = [&](auto what) {
        events.emplace_back(Stamp{static_cast<std::int64_t>(events.size() + 1) * 1000}, std::move(what));
    };
    const auto anyOf = [&](const std::vector<NodeId>& ids) { return ids[random() % ids.size()]; };
    const auto takeFrom = [&](std::vector<NodeId>& ids) {
        const NodeId taken = anyOf(ids);
        if (ids.size() > 1) std::erase(ids, taken);
        return taken;
    };
    add(event::SpaceDeclared{SpaceId{1}, SpaceKind::Host, "Host"});
    while (events.size() < count) {
        switch (random() % 7) {
        case 0:
            ++lastId;
            add(event::Allocated{
                blocks.emplace_back(NodeId{lastId}), SpaceId{1}, {}, lastId * 8192, 1 + random() % 8192});
            break;
        case 1: add(event::Freed{takeFrom(blocks), anyOf(objects)}); break;
        case 2:
            add(event::ObjectCreated{objects.emplace_back(NodeId{++lastId}), static_cast<Role>(random() % 3),
                                     random() % 2 == 0 ? "Batch" : "Queue"});
            break;
        case 3: add(event::ObjectDestroyed{takeFrom(objects)}); break;
        case 4: add(event::Unlinked{anyOf(objects), anyOf(blocks)}); break;
        default:
            add(event::Linked{anyOf(objects), anyOf(random() % 2 == 0 ? blocks : objects),
                              static_cast<Relation>(random() % 4)});
        }
    }
    return events;
}

std::string encoded(const Event& event) {
    std::string record;
    encodeRecord(event, record);
    return record;
}

std::filesystem::path writeTrace(const std::filesystem::path& path, const std::vector<Event>& events,
                                 std::size_t eventsPerChunk) {
    const auto writer = valueOf(TraceWriter::create(path));
    for (std::size_t written = 0; const Event& event : events) {
        writer->append(event);
        if (++written % eventsPerChunk == 0) valueOf(writer->flush());
    }
    valueOf(writer->finish());
    return path;
}

}  // namespace loaderscope::test
