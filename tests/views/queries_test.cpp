#include "core/views/index/holders.h"
#include "core/views/index/run_index.h"
#include "core/views/inspector/inspection.h"
#include "core/views/memory/lifetimes.h"
#include "core/views/memory/memory_map.h"
#include "core/views/ownership/neighbour_lives.h"
#include "core/views/ownership/ownership_graph.h"
#include "tests/trace/random_run.h"

#include <random>
#include <set>

namespace loaderscope::test {

class QueriesTest : public QObject {
    Q_OBJECT

    static constexpr SpaceId space{1};
    Folder folder_;
    std::vector<Event> events_;

    template <class Kind> void add(Kind what) {
        events_.emplace_back(Stamp{static_cast<std::int64_t>(events_.size() + 1) * 1000}, std::move(what));
    }

    RunIndex indexed() {
        RunIndex run(valueOf(TraceReader::open(writeTrace(folder_ / "run.lstrace", events_))));
        run.catchUp();
        run.moveTo(events_.size() - 1);
        return run;
    }

    /// A queue, node 1, owns `count` batches, 10 and up, each of which owns a block, 1010 and up.
    void addQueueOfBatches(std::uint64_t count) {
        add(event::ObjectCreated{NodeId{1}, Role::Owner, "Queue"});
        for (std::uint64_t id = 10; id < 10 + count; ++id) {
            add(event::ObjectCreated{NodeId{id}, Role::Owner, "Batch"});
            add(event::Allocated{NodeId{id + 1000}, space, {}, id * 64, 64});
            add(event::Linked{NodeId{1}, NodeId{id}});
            add(event::Linked{NodeId{id}, NodeId{id + 1000}});
        }
    }

private Q_SLOTS:
    void holdersThatCatchUpEqualFreshOnes() {
        const auto listed = [](const Holders& holders) {
            std::vector<std::tuple<NodeId, NodeId, const void*, int>> all;
            for (const Holders::Block& block : holders.blocks()) {
                all.emplace_back(block.id, NodeId::None, block.state, block.isFreed);
                for (const Holders::Entry& link : holders.of(block.id))
                    all.emplace_back(link.holder, link.target, nullptr, 0);
            }
            for (const Holders::Object& object : holders.objects()) {
                all.emplace_back(object.id, NodeId::None, object.state, 0);
                for (const Holders::Entry& link : object.links)
                    all.emplace_back(link.holder, link.target, nullptr, static_cast<int>(link.relation));
            }
            return all;
        };
        const std::vector<Event> events = randomRun(9, 12'000);
        std::mt19937 random(9);
        State state;
        UndoLog undoLog;
        QVERIFY(!undoLog.takeChanges(state));
        Holders holders(state);
        while (state.eventCount < events.size()) {
            if (random() % 8 == 0 && state.eventCount > 0) QVERIFY(undoLog.rewind(state, state.eventCount - 1));
            const std::uint64_t end = std::min<std::uint64_t>(state.eventCount + random() % 900, events.size());
            while (state.eventCount < end) undoLog.apply(state, events[state.eventCount]);
            holders.update(state, undoLog.takeChanges(state).value());
            QVERIFY(listed(holders) == listed(Holders(state)));
        }
        state.apply({{}, event::WaitBegan{}});
        QVERIFY(!undoLog.takeChanges(state));
    }

    void init() { events_.clear(); }

    void thePyramidAgreesWithAPlainScan() {
        std::mt19937 random(1);
        MaxPyramid pyramid;
        std::vector<std::int64_t> values;
        for (int round = 0; round < 1500; ++round) {
            pyramid.append(values.emplace_back(random() % 1000));
            const std::size_t changed = random() % values.size();
            pyramid.set(changed, values[changed] = static_cast<std::int64_t>(random() % 1000));
            const std::size_t first = random() % values.size();
            const std::size_t count = 1 + random() % (values.size() - first);
            const std::span<const std::int64_t> rest = std::span(values).subspan(first);
            QCOMPARE(pyramid.maxIn(first, first + count), std::ranges::max(rest.first(count)));
            QCOMPARE(pyramid.findAtLeast(first, 995),
                     first + (std::ranges::find_if(rest, [](auto value) { return value >= 995; }) - rest.begin()));
        }
    }

    void theMapShowsTrueOffsetsAndFreeMemory() {
        add(event::SegmentMapped{SegmentId{1}, space, 0x1000, 1000});
        add(event::Allocated{NodeId{2}, space, SegmentId{1}, 0x1000 + 100, 200});
        add(event::Allocated{NodeId{3}, space, SegmentId{1}, 0x1000 + 600, 400});
        RunIndex run = indexed();
        const MemoryMap map = queryMemoryMap(run, space, {}, {});
        QCOMPARE(map.rows.at(0).marks.at(1).offsetBytes, 600);
        QCOMPARE(map.largestFreeBytes, 300);
        QCOMPARE(map.freeBytes, 400);
        run.moveTo(1);
        QCOMPARE(queryMemoryMap(run, space, {}, {}).largestFreeBytes, 700);
    }

    void tinyBlocksFoldButNoneIsDropped() {
        addQueueOfBatches(900);
        const MemoryMap map = queryMemoryMap(indexed(), space, {.widthPixels = 90}, {NodeId{1500}});
        const std::vector<MapMark>& marks = map.rows.at(0).marks;
        QVERIFY(marks.size() <= 33);
        QCOMPARE(std::transform_reduce(marks.begin(), marks.end(), 0U, std::plus(), std::mem_fn(&MapMark::count)), 900);
        QCOMPARE(std::ranges::find(marks, true, &MapMark::highlighted)->count, 1);
    }

    void likeNodesFoldExceptThePathToTheSelection() {
        addQueueOfBatches(50);
        const RunIndex run = indexed();
        const OwnershipGraph folded = queryOwnership(run, {}, {}, {});
        QCOMPARE(folded.nodes.size(), 3);
        QCOMPARE(folded.nodes[1].count, 50);
        QCOMPARE(queryOwnership(run, {}, {}, {folded.nodes[1].fold}).nodes.size(), 101);
        const OwnershipGraph selected = queryOwnership(run, NodeId{1020}, {}, {});
        QCOMPARE(selected.nodes.size(), 5);
        QCOMPARE(std::ranges::count(selected.edges, true, &GraphEdge::highlighted), 2);
    }

    void aBorrowerIsNoReasonToBeAlive() {
        add(event::ObjectCreated{NodeId{2}, Role::View, "View"});
        addQueueOfBatches(1);
        add(event::Linked{NodeId{2}, NodeId{1010}, Relation::Borrows});
        const RunIndex run = indexed();
        const std::vector<Holders::Entry> chain = Holders(run.state()).whyAlive(NodeId{1010});
        QCOMPARE(chain.size(), 2);
        QCOMPARE(chain[0].holder, NodeId{10});
        QCOMPARE(chain[1].holder, NodeId{1});
    }

    void aBriefPeakShowsInTheTimelineAtAnyWidth() {
        events_ = randomRun(7, 4000);
        add(event::Allocated{NodeId{1'000'000}, space, {}, 1ULL << 40, GiB});
        add(event::Freed{NodeId{1'000'000}});
        const RunIndex run = indexed();
        for (const int columns : {1, 7, 1000}) {
            const TimelineView view = queryTimeline(run, {}, {0, run.history().head().timeNs}, columns);
            QCOMPARE(std::ranges::max(view.curves.at(0).allocatedBytes), run.state().usage(space).allocatedBytes + GiB);
        }
    }

    void everyViewOfAnUnsoundRunHoldsTogether() {
        events_ = randomRun(8, 1500);
        RunIndex run = indexed();
        for (Sequence cursor = 0; cursor < events_.size(); cursor += 23) {
            run.moveTo(cursor);
            const NodeId selected{cursor / 4};
            const OwnershipGraph graph = queryOwnership(run, selected, {}, {});
            std::set<std::pair<GraphColumn, int>> places;
            std::size_t buffers = 0;
            for (const GraphNode& node : graph.nodes) {
                QVERIFY(places.emplace(node.column, node.row).second);
                buffers += node.column == GraphColumn::Buffers ? node.count : 0;
            }
            QCOMPARE(buffers, run.state().blocks.size());
            for (const LifeBar& life : queryNeighbourLives(run, selected).bars)
                QVERIFY(0 <= life.start && life.start <= life.end && life.end <= 1);
            for (const LifetimeBox& box : queryLifetimes(run, space, {0, 1'000'000}, {}).boxes)
                QVERIFY(0 <= box.bottom && box.bottom <= box.top && box.top <= 1);
            QVERIFY(!inspectNode(run, selected).title.empty() && !inspectEvent(run).title.empty());
        }
    }
};

LOADERSCOPE_TEST(QueriesTest)

}  // namespace loaderscope::test

#include "queries_test.moc"
