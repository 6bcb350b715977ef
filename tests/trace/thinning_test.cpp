#include "core/trace/file/bounded_trace.h"
#include "core/trace/file/thinning.h"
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

struct KeptOfRun {
    std::uint64_t batches = 0;
    std::uint64_t summedUpBatches = 0;
    std::uint64_t samples = 0;
    std::uint64_t stages = 0;
    std::size_t openBatches = 0;
};

/// Records batches of four samples, whose stages take most of the room, within the smallest limit.
KeptOfRun recordBounded(std::uint64_t batches, std::size_t stageLetters) {
    const Folder folder;
    BoundedTrace trace = valueOf(BoundedTrace::create(folder / "run.lstrace", BoundedTrace::smallestLimitBytes));
    std::mt19937_64 random(1);
    std::int64_t nowNs = 0;
    const auto add = [&](auto what) { trace.append(Event({nowNs += 1000, 1, 1}, std::move(what))); };
    for (std::uint64_t number = 0; number < batches; ++number) {
        const BatchId batch{number + 1};
        add(event::BatchBegan{batch, LoaderId{1}, 0, number});
        for (std::uint32_t slot = 0; slot < 4; ++slot) add(event::SampleRead{batch, slot, random()});
        std::string stage(stageLetters, ' ');
        for (char& letter : stage) letter = static_cast<char>(random());
        add(event::StageBegan{stage, batch});
        add(event::BatchDelivered{batch, random()});
        add(event::BatchConsumed{batch});
        if (number % 40 != 0) continue;
        valueOf(trace.flush());
        if (std::filesystem::file_size(trace.path()) > BoundedTrace::smallestLimitBytes) qFatal("it is over its limit");
        if (trace.isThinningDue()) valueOf(trace.startThinning());
    }
    valueOf(trace.finish({}));

    KeptOfRun kept;
    State state;
    TraceReader reader = valueOf(TraceReader::open(trace.path()));
    valueOf(reader.forEach(0, reader.eventCount(), [&](const Event& event) {
        state.apply(event);
        kept.batches += event.as<event::BatchDelivered>() ? 1 : 0;
        kept.samples += event.as<event::SampleRead>() ? 1 : 0;
        kept.stages += event.as<event::StageBegan>() ? 1 : 0;
        if (const auto* span = event.as<event::SpanSummarised>()) kept.summedUpBatches += span->batches;
    }));
    kept.openBatches = state.batches.size();
    return kept;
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

    void everyBatchAndSampleOutlivesItsStages() {
        const KeptOfRun kept = recordBounded(3000, 800);
        QCOMPARE(std::tuple(kept.batches, kept.summedUpBatches, kept.samples), std::tuple(3000U, 0U, 12'000U));
        QCOMPARE_LT(kept.stages, 1500U);
    }

    void batchesThatDoNotFitAreSummedUpAndNoneIsLeftOpen() {
        const KeptOfRun kept = recordBounded(20'000, 20);
        QVERIFY(kept.summedUpBatches > 0 && kept.samples < 4 * kept.batches);
        QCOMPARE(kept.batches + kept.summedUpBatches, 20'000U);
        QCOMPARE_LE(kept.openBatches, 1U);
    }
};

LOADERSCOPE_TEST(ThinningTest)
#include "thinning_test.moc"
