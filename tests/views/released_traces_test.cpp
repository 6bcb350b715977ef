#include "core/engine/loader/run_recipe.h"
#include "core/trace/events/codec.h"
#include "core/trace/events/event.h"
#include "core/views/batches/batch_detail.h"
#include "core/views/index/run_index.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

/// The fixtures were written by the release that their names give, and are never written again.
class ReleasedTracesTest : public QObject {
    Q_OBJECT

    static RunIndex fixture(const std::string& name) {
        RunIndex run(valueOf(TraceReader::open(testsFolder() / "fixtures" / name)));
        run.catchUp();
        return run;
    }

private Q_SLOTS:
    void aLoaderRunOfVersion1OpensWhole() {
        RunIndex run = fixture("loader-v1.lstrace");
        QVERIFY(run.trace().version() == 1 && run.trace().complete() && !run.damage());
        run.visit(0, run.eventCount() - 1, [](Sequence, const Event& event) { QVERIFY(!event.as<std::monostate>()); });
        const LoaderSettings settings = recipeFromAttributes(run.catalog().source.attributes).value().settings;
        QVERIFY(settings.batchSize == 32 && settings.workers == 2 && settings.resize == 32U && settings.pinMemory);
        QCOMPARE(run.history().deliveries().size(), 20);

        const BatchDetail batch = queryBatch(run, run.history().deliveries()[6]).value();
        QCOMPARE(batch.slots.size(), 31);
        QCOMPARE(batch.failures.at(0).sample, 203);
        QCOMPARE(batch.fields.at(0).route, (std::vector<std::string>{"Host", "Pinned", "Simulated GPU"}));
        run.moveTo(run.history().delivery(19).delivered->sequence);
        QCOMPARE(run.state().now.batchesDelivered, 20);
    }

    void aLongRunOfVersion1HasEveryPackedEvent() {
        RunIndex run = fixture("heap-v1.lstrace");
        std::uint64_t blocksOf40 = 0;
        run.visit(0, run.eventCount() - 1, [&](Sequence, const Event& event) {
            const auto* block = event.as<event::Allocated>();
            blocksOf40 += block && block->bytes == 40 ? 1 : 0;
        });
        QVERIFY(run.trace().version() == 1 && !run.damage());
        QCOMPARE(blocksOf40, 70'000);
        QCOMPARE(run.verdict().findings.at(0).kind, "double-free");
    }

    void version2HoldsTheSameEvents() {
        const auto recordsIn = [](const char* name, std::uint32_t version) {
            const RunIndex run = fixture(name);
            std::string records;
            run.visit(0, run.eventCount() - 1, [&](Sequence, const Event& event) { encodeRecord(event, records); });
            return run.trace().version() == version && !run.damage() ? records : name;
        };
        QVERIFY(recordsIn("loader-v2.lstrace", 2) == recordsIn("loader-v1.lstrace", 1));
        QVERIFY(recordsIn("heap-v2.lstrace", 2) == recordsIn("heap-v1.lstrace", 1));
    }

    void aProgramsRunOfVersion1KeepsItsFindingAndSource() {
        const RunIndex run = fixture("example-v1.lstrace");
        const Finding finding = run.verdict().findings.at(0);
        QCOMPARE(finding.kind, "double-free");
        VERIFY_CONTAINS(run.catalog().sourceFiles.at(run.catalog().site(finding.sites.at(0).at.stack)->file),
                        "free(values_)");
    }
};

LOADERSCOPE_TEST(ReleasedTracesTest)

}  // namespace loaderscope::test

#include "released_traces_test.moc"
