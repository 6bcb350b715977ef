#include "tests/trace/random_run.h"

#include "core/trace/events/codec.h"
#include "core/trace/file/trace_writer.h"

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

std::vector<Event> heapRun(std::uint32_t seed, std::size_t count) {
    std::mt19937 random(seed);
    std::vector<Event> events;
    std::vector<NodeId> live;
    const auto add = [&](auto what) {
        const auto timeNs = static_cast<std::int64_t>(events.size() + 1) * 1000;
        const auto thread = static_cast<std::uint32_t>(7 + random() % 2);
        events.emplace_back(Stamp{timeNs, 7, thread, static_cast<StackId>(random() % 4)}, std::move(what));
    };
    add(event::SpaceDeclared{SpaceId{1}, SpaceKind::Host, "Host"});
    add(event::LoaderCreated{LoaderId{2}, "rows"});
    for (std::uint64_t id = 10; events.size() < count; ++id) {
        if (id % 1000 == 0) {
            add(event::BatchBegan{BatchId{id}, LoaderId{2}, 0, id / 1000 - 1});
            add(event::StageEnded{"Read", BatchId{id}, {}, {}, 500});
            add(event::BatchReady{BatchId{id}});
            add(event::BatchDelivered{BatchId{id}});
            add(event::BatchConsumed{BatchId{id}});
        } else if (random() % 100 < live.size()) {
            std::swap(live[random() % live.size()], live.back());
            add(event::Freed{live.back()});
            live.pop_back();
        } else {
            const std::uint64_t bytes = 16U << (random() % 8);
            add(event::Allocated{live.emplace_back(NodeId{id}), SpaceId{1}, {}, 4096 * live.size(), bytes, bytes});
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
                                 std::size_t eventsPerChunk, const std::optional<Verdict>& verdict) {
    const auto writer = valueOf(TraceWriter::create(path));
    for (std::size_t written = 0; const Event& event : events) {
        writer->append(event);
        if (++written % eventsPerChunk == 0) valueOf(writer->flush());
    }
    valueOf(writer->finish(verdict));
    return path;
}

}  // namespace loaderscope::test
