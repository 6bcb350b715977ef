#include "core/trace/events/frame_marks.h"
#include "tests/findings/made_run.h"

#include <cerrno>
#include <csignal>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

/// A program with one loader and one forked worker.
class MadeProgram : public MadeRun {
public:
    static constexpr std::uint32_t loop = 100;
    static constexpr std::uint32_t worker = 101;

    MadeProgram() : MadeRun({.workers = 1}) {
        in(loop, event::ProcessStarted{{"python"}});
        in(loop, event::EpochBegan{loader});
        in(worker, event::ProcessStarted{.parent = loop, .isForked = true});
    }

    template <class Kind> void in(std::uint32_t process, Kind what, StackId stack = {}) {
        rules.apply(Event({nowNs, process, process, stack}, std::move(what)));
    }

    /// The loop waits, and the worker starts on the sample.
    BatchId begin(std::uint64_t sample) {
        const BatchId batch{1000 + sample};
        in(loop, event::WaitBegan{loader});
        in(worker, event::BatchBegan{batch, loader, 0, sample, 0});
        in(worker, event::StageBegan{"Read", batch, sample, 0});
        return batch;
    }

    void finish(BatchId batch) {
        in(worker, event::SampleRead{batch, 0, static_cast<std::uint64_t>(batch) - 1000});
        in(worker, event::BatchReady{batch});
        in(loop, event::BatchDelivered{batch});
        in(loop, event::BatchConsumed{batch});
    }

    /// Time passes, with a round of readings every 100 ms after `change`.
    void pass(double seconds, const std::function<void()>& change = [] {}) {
        for (int round = 0; round < seconds * 10; ++round) {
            nowNs += 100 * millisecondNs;
            change();
            in(worker, reading);
            in(0, machine);
        }
    }

    void train(std::uint64_t batches, const std::function<void()>& change = [] {}) {
        for (std::uint64_t step = 0; step < batches; ++step) {
            finish(begin(nextSample_++));
            pass(0.1, change);
        }
    }

    event::ProcessRead reading{.queuedNs = 0, .ioBytes = 0, .descriptorLimit = 1024};
    event::MachineRead machine{
        .usableMillicores = 2000, .sharedUsedBytes = 0, .sharedCapacityBytes = GiB, .memoryKills = 0};

private:
    std::uint64_t nextSample_ = 0;
};

}  // namespace

class ProcessRulesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aSilentWorkerHangsAfterThirtySecondsUnlessItFinishes() {
        MadeProgram run;
        run.train(10);
        const BatchId batch = run.begin(77);
        run.pass(29);
        QCOMPARE(run.kinds(), "");
        run.pass(2);
        run.in(run.worker, event::ThreadProbed{}, run.at(12));
        QCOMPARE(run.kinds(), "error hang");
        QCOMPARE(run.linesOf(run.onlyFinding()), "Blocked 12");
        QCOMPARE(run.onlyFinding().samples, std::vector<std::uint64_t>{77});
        run.finish(batch);
        QCOMPARE(run.kinds(), "");
    }

    void aWorkerThatMovesBytesOrIsStoppedDoesNotHangButOneThatSpinsDoes() {
        const auto kindsAfter = [](const std::function<void(event::ProcessRead&)>& change, std::string_view word = {}) {
            MadeProgram run;
            run.train(10);
            run.begin(77);
            run.pass(5, [&] { change(run.reading); });
            run.in(0, event::StopRequested{SIGINT});
            return word.empty() || run.onlyFinding().message.find(word) != std::string::npos ? run.kinds()
                                                                                             : "misworded";
        };
        QCOMPARE(kindsAfter([](event::ProcessRead& read) { ++*read.ioBytes; }), "");
        QCOMPARE(kindsAfter([](event::ProcessRead& read) { read.isStopped = true; }), "");
        QCOMPARE(kindsAfter([](event::ProcessRead&) {}, "sleeps"), "error hang");
        QCOMPARE(kindsAfter([](event::ProcessRead& read) { read.cpuNs += 100 * millisecondNs; }, "spins"),
                 "error hang");
    }

    void aLongCheckpointIsNoHangButACollectiveWithNobodyWorkingIs() {
        MadeProgram run;
        run.train(10);
        run.pass(40);
        run.in(run.loop, event::ThreadProbed{}, run.at(5, "save"));
        QCOMPARE(run.kinds(), "");
        run.in(run.loop, event::ThreadProbed{}, run.at(6, "c10d::Work::wait"));
        QCOMPARE(run.kinds(), "error hang");
    }

    void aKillIsForWantOfMemoryOnlyIfTheKernelCountedOne() {
        for (const std::uint64_t kills : {0, 1}) {
            MadeProgram run;
            run.train(3);
            run.begin(9);
            run.machine.memoryKills = kills;
            run.in(0, run.machine);
            run.in(run.worker, event::ProcessEnded{.signal = SIGKILL});
            QCOMPARE(run.onlyFinding().title,
                     kills ? "A worker is killed for want of memory" : "A worker dies of SIGKILL");
            QCOMPARE(run.onlyFinding().samples, std::vector<std::uint64_t>{9});
        }
    }

    void aWorkerThatIsTornDownHasNotDied() {
        const std::function<void(MadeProgram&)> reasons[] = {
            [](MadeProgram& run) { run.in(run.loop, event::EpochEnded{run.loader, 0, false}); },
            [](MadeProgram& run) { run.in(0, event::StopRequested{SIGTERM}); },
            [](MadeProgram& run) { run.in(run.worker, event::SignalReceived{SIGTERM, run.loop}); },
            [](MadeProgram& run) { run.in(run.loop, event::ProcessEnded{1}); }};
        for (const auto& reason : reasons) {
            MadeProgram run;
            run.train(3);
            reason(run);
            run.in(run.worker, event::ProcessEnded{.signal = SIGTERM});
            QCOMPARE(run.kinds(), "");
        }
    }

    void aWorkerThatDiesBeforeItsFirstBatchIsFound() {
        MadeProgram run;
        run.in(run.worker, event::SignalReceived{SIGSEGV}, run.at(3));
        run.in(run.worker, event::ProcessEnded{.signal = SIGSEGV});
        QCOMPARE(run.linesOf(run.onlyFinding()), "Died 3");
    }

    void onlyPagesThatAreCopiedBitByBitAreBlamed() {
        const auto kindsAfter = [](std::uint64_t copiedEach, std::uint64_t newEach, std::uint64_t copiedOnce) {
            MadeProgram run;
            run.reading.privateDirtyBytes = 10 * MiB;
            run.train(2);
            *run.reading.privateDirtyBytes += copiedOnce;
            run.train(20, [&] {
                *run.reading.privateDirtyBytes += copiedEach + newEach;
                run.reading.anonymousBytes += newEach;
            });
            return run.kinds();
        };
        QCOMPARE(kindsAfter(2 * MiB, MiB, 0), "warning copy-on-write-growth");
        QCOMPARE(kindsAfter(0, 4 * MiB, 0), "");
        QCOMPARE(kindsAfter(64 * KiB, 0, 80 * MiB), "");
    }

    void onePassOfTheCollectorIsNotBlamedHoweverManyReadingsItOutlasts() {
        for (const double seconds : {0.0, 0.1, 0.5}) {
            MadeProgram run;
            run.reading.privateDirtyBytes = 10 * MiB;
            const auto copy = [&] { *run.reading.privateDirtyBytes += 20 * MiB; };
            const auto creep = [&] { *run.reading.privateDirtyBytes += 64 * KiB; };
            run.train(10, creep);
            run.train(1, copy);
            run.pass(seconds, copy);
            run.train(1, copy);
            run.train(30, creep);
            QCOMPARE(run.kinds() + run.whyNotMeasured("copy-on-write-growth"), "");
        }
    }

    void pagesThatWorkersShareWithTheirParentAreNoLeak() {
        MadeProgram run;
        run.reading.anonymousBytes = 400 * MiB;
        run.in(run.loop, run.reading);
        for (std::uint32_t worker = 200; worker < 206; ++worker) {
            run.in(worker, event::ProcessStarted{.parent = run.loop, .isForked = true});
            run.in(worker, event::ProcessRead{.anonymousBytes = 400 * MiB});
            run.train(10);
        }
        QCOMPARE(run.kinds() + run.whyNotMeasured("leak"), "");
    }

    void aFailedFileCallIsOfferedOnlyWhereItCouldBeTheCause() {
        enum Place { SameLine, EarlierLine, Import, OtherThread };
        const auto isOffered = [](std::uint32_t signal, const char* call, std::uint64_t agoMs, Place place) {
            MadeProgram run;
            constexpr StackId importing{5};
            run.add(event::StackDefined{importing, {{"", 0, frame_mark::importing}, {"train.cpp", 7, "work", true}}});
            const StackId stack = place == Import ? importing : run.at(place == EarlierLine ? 6 : 7);
            run.rules.apply(Event({run.nowNs, run.loop, place == OtherThread ? 999 : run.loop, stack},
                                  event::FileCallFailed{call, "data/part-0", ENOENT, agoMs * millisecondNs}));
            run.in(run.loop, event::SignalReceived{signal}, run.at(7));
            run.in(run.loop, event::ProcessEnded{.signal = signal});
            return run.onlyFinding().fix.starts_with("if that is the cause, put the file there");
        };
        QVERIFY(isOffered(SIGSEGV, "open", 1, EarlierLine) && isOffered(SIGABRT, "stat", 1, EarlierLine));
        QVERIFY(isOffered(SIGABRT, "open", 3000, SameLine) && isOffered(SIGABRT, "open", 3000, OtherThread));
        QVERIFY(!isOffered(SIGSEGV, "open", 1, Import) && !isOffered(SIGABRT, "open", 1, Import));
        QVERIFY(!isOffered(SIGSEGV, "stat", 1, SameLine) && !isOffered(SIGSEGV, "open", 1, OtherThread));
        QVERIFY(!isOffered(SIGSEGV, "open", 3000, SameLine) && !isOffered(SIGABRT, "open", 3000, EarlierLine));
    }

    void descriptorsThatLevelOffAreFine() {
        for (const std::uint64_t most : {60, 800}) {
            MadeProgram run;
            run.train(80, [&] { run.reading.descriptors = std::min(run.reading.descriptors + 3, most); });
            QCOMPARE(run.kinds(), most == 60 ? "" : "warning descriptor-growth");
        }
    }

    void threadsAreOversubscribedOnlyIfTheyThemselvesFillTheCores() {
        const auto kindsAfter = [](double running, double queued) {
            MadeProgram run;
            run.train(50, [&] {
                run.reading.cpuNs += static_cast<std::uint64_t>(running * 100 * millisecondNs);
                *run.reading.queuedNs += static_cast<std::uint64_t>(queued * 100 * millisecondNs);
            });
            return run.kinds();
        };
        QCOMPARE(kindsAfter(2, 6), "warning thread-oversubscription");
        QCOMPARE(kindsAfter(2, 1), "");
        QCOMPARE(kindsAfter(0.5, 6), "");
    }

    void memoryThatGrowsOverLevelBlocksBlamesNoLine() {
        MadeProgram run;
        run.train(60, [&] { run.reading.anonymousBytes += 8 * MiB; });
        QCOMPARE(run.kinds(), "warning leak");
        VERIFY_CONTAINS(run.onlyFinding().message, "held by the allocator");
    }

    void segmentsThatOutliveTheRunAreReported() {
        MadeProgram run;
        run.train(3);
        run.machine.leftoverSharedBytes = 5 * MiB;
        run.in(0, run.machine);
        QCOMPARE(run.onlyFinding().title, "Shared segments outlive the run");
    }
};

LOADERSCOPE_TEST(ProcessRulesTest)
#include "process_rules_test.moc"
