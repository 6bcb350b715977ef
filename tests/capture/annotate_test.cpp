#include "tests/capture/recorded.h"
#include <loaderscope/annotate.hpp>

#include <fmt/format.h>

using namespace loaderscope;
using namespace loaderscope::test;

class AnnotateTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void unrecordedMemoryIsPlainMemory() {
        QVERIFY(!ls_is_recording());
        annotate::Object owner("Owner");
        const annotate::BatchScope batch(0, 0, 0);
        int* value = owner.allocate<int>(1);
        const int written = 7;
        int read = 0;
        QVERIFY(owner.write(value, &written) && owner.read(&read, value));
        QCOMPARE(read, written);
        QVERIFY(owner.id() == 0 && batch.id() == 0 && ls_block_of(value) == 0);
        owner.free(value);
    }

    void staleUsesAreRecordedAndNotPerformed() {
        const Recorded run = recordScenario("stale-uses");
        const event::Allocated block = run.all<event::Allocated>().at(0);
        QCOMPARE(block.requestedBytes, 16U);
        std::string refused;
        for (const event::AccessRefused& use : run.all<event::AccessRefused>()) {
            QCOMPARE(use.block, block.block);
            refused +=
                fmt::format("{} {} at {};", use.isWrite ? "write" : "read", use.bytes, use.address - block.address);
        }
        QCOMPARE(refused, "write 8 at 12;write 4 at 16;read 8 at 0;");
        QCOMPARE(run.all<event::Freed>().size(), 2U);
    }

    void aCopyHoldsWhatItsOriginalHoldsAndAMoveTakesItOver() {
        const Recorded run = recordScenario("copies");
        const auto objects = run.all<event::ObjectCreated>();
        QCOMPARE(objects.size(), 3U);
        QVERIFY(objects[1].origin == Origin::Copy && objects[1].source == objects[0].object);
        QVERIFY(objects[2].origin == Origin::Move && objects[2].source == objects[1].object);
        QVERIFY(objects[2].name == "weights" && objects[2].role == Role::Tensor);
        const auto links = run.all<event::Linked>();
        QCOMPARE(links.size(), 4U);
        for (const event::Linked& link : links) QCOMPARE(link.target, run.all<event::Allocated>().at(0).block);
        QVERIFY(links[2].relation == Relation::Owns && links[3].relation == Relation::Borrows);
        QCOMPARE(run.all<event::Unlinked>().at(0).holder, objects[1].object);
        QCOMPARE(run.all<event::ObjectDestroyed>().size(), 3U);
    }

    void aBatchsSamplesStagesAndBlocksBelongToIt() {
        const Recorded run = recordScenario("batch");
        const event::LoaderCreated loader = run.all<event::LoaderCreated>().at(0);
        QVERIFY(loader.name == "train" && !loader.datasetSize && loader.shuffle && loader.worldSize == 1);
        const event::BatchBegan batch = run.all<event::BatchBegan>().at(0);
        QVERIFY(batch.loader == loader.loader && batch.epoch == 1 && batch.number == 5 && batch.worker == 2U);
        const auto reads = run.all<event::SampleRead>();
        QCOMPARE(reads.size(), 2U);
        QVERIFY(reads[0].file == "part-0" && reads[0].offsetBytes == 0U && reads[0].bytes == 40);
        QVERIFY(reads[1].sample == 12 && reads[1].slot == 1 && !reads[1].offsetBytes);
        QCOMPARE(run.all<event::SampleFailed>().at(0).sample, 11U);
        QVERIFY(run.all<event::StageEnded>().at(2).sample == 12U);
        QCOMPARE(run.all<event::Allocated>().at(0).batch, batch.batch);

        const event::TensorDescribed tensor = run.all<event::TensorDescribed>().at(0);
        QVERIFY(tensor.batch == batch.batch && tensor.field == "tokens" && tensor.dtype == DType::Int16);
        QCOMPARE(tensor.strides, (Shape{4, 1}));
        const SamplePlacement& second = tensor.samples.at(1);
        QVERIFY(second.block == tensor.block && second.offsetBytes == 8 && second.dataBytes == 2 &&
                second.slotBytes == 8);
    }

    void threadsLoseNothingAndKeepOneOrder() {
        const Recorded run = recordScenario("threads");
        QCOMPARE(run.all<event::Allocated>().size(), 3200U);
        QCOMPARE(run.all<event::ObjectDestroyed>().size(), 3200U);
        QVERIFY(run.rules.state().blocks.empty() && run.rules.verdict().findings.empty());
        std::int64_t lastNs = 0;
        for (const Event& event : run.events) {
            if (event.stamp.thread != 0) QVERIFY(std::exchange(lastNs, event.stamp.timeNs) <= event.stamp.timeNs);
        }
    }

    void parentAndChildMayEachFreeAnInheritedBlock() {
        const Recorded run = recordScenario("forks");
        QCOMPARE(run.all<event::ProcessStarted>().size(), 2U);
        QCOMPARE(run.all<event::Allocated>().size(), 3U);
        QCOMPARE(run.all<event::Freed>().size(), 3U);
        QVERIFY(run.rules.verdict().findings.empty());
    }

    void anOversizedRecordIsCountedAsLost() {
        const Recorded run = recordScenario("oversized");
        QCOMPARE(run.all<event::ObjectCreated>().at(0).type, "Next");
        QCOMPARE(run.all<event::EventsLost>().at(0).count, 1U);
    }
};

LOADERSCOPE_TEST(AnnotateTest)
#include "annotate_test.moc"
