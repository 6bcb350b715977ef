#include "core/trace/file/thinning.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"
#include "tests/trace/random_run.h"

#include <random>
#include <set>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

std::set<NodeId> whatLivesAtTheEndOf(TraceReader& trace) {
    State state;
    valueOf(trace.seek(state, trace.eventCount()));
    std::set<NodeId> live;
    for (const auto& [id, block] : state.blocks) {
        if (block.live()) live.insert(id);
    }
    for (const auto& [id, object] : state.objects) {
        if (!object.destroyed) live.insert(id);
    }
    return live;
}

}  // namespace

class ThinningTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void theEndIsTheSameAndEveryDroppedEventIsCounted() {
        const Folder folder;
        for (std::uint32_t seed = 1; seed <= 8; ++seed) {
            const std::vector<Event> events = randomRun(seed, 2000);
            TraceReader whole = valueOf(TraceReader::open(writeTrace(folder / "whole.lstrace", events)));
            std::mt19937 random(seed);
            const Thinning thinning{random() % 500, 1000 + random() % 900, 2000};
            const auto writer = valueOf(TraceWriter::createScratch());
            VERIFY_OK(copyThinned(whole, thinning, *writer));
            TraceReader thin = valueOf(TraceReader::open(valueOf(writer->reopen())));
            QCOMPARE(whatLivesAtTheEndOf(thin), whatLivesAtTheEndOf(whole));

            std::vector<std::string> kept;
            std::uint64_t dropped = 0;
            VERIFY_OK(thin.forEach(0, thin.eventCount(), [&](const Event& event) {
                if (const auto* span = event.as<event::SpanSummarised>())
                    dropped += span->events;
                else
                    kept.push_back(encoded(event));
            }));
            QVERIFY(dropped > 0);
            QCOMPARE(kept.size() + dropped, events.size());
            for (std::size_t at = 0; at < thinning.headEnd; ++at) QCOMPARE(kept[at], encoded(events[at]));
            for (std::size_t at = thinning.tailStart; at < events.size(); ++at)
                QCOMPARE(kept[at - dropped], encoded(events[at]));
        }
    }
};

LOADERSCOPE_TEST(ThinningTest)
#include "thinning_test.moc"
