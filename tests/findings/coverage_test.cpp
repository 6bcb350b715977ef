#include "core/findings/rule.h"
#include "tests/findings/made_run.h"

#include <fmt/format.h>

namespace loaderscope::test {

/// What a verdict says of the evidence that a run lacks, and of the loaders that a rule cannot judge.
class CoverageTest : public QObject {
    Q_OBJECT

    static constexpr std::uint32_t mainProcess = 100;
    static constexpr std::uint32_t helper = 101;

    /// Every sample comes once, in an order that is the epoch's own.
    static void addEpoch(MadeRun& run, std::uint64_t batches, std::int64_t waitMs = 0, std::int64_t paddedTo = 0) {
        run.add(event::EpochBegan{run.inUse, run.epoch, batches, batches});
        for (std::uint64_t step = 0; step < batches; ++step) {
            run.step({.samples = {{(batches - step + run.epoch) % batches}},
                      .paddedTo = paddedTo,
                      .waitNs = waitMs * millisecondNs});
        }
        run.add(event::EpochEnded{run.inUse, run.epoch++});
    }

    static MadeRun healthyRun() {
        MadeRun run({.name = "Train", .batchSize = 1, .workers = 1, .shuffle = true},
                    MadeRun::everything | Evidence::Generators);
        run.process = mainProcess;
        run.add(event::ProcessStarted{});
        addEpoch(run, 50);
        addEpoch(run, 50);
        run.epoch = 0;
        return run;
    }

    static std::string partlyMeasuredKinds(const MadeRun& run) {
        std::vector<std::string> kinds;
        for (const PartlyMeasured& entry : run.rules.verdict().partlyMeasured) kinds.push_back(entry.kind);
        return fmt::format("{}", fmt::join(kinds, " "));
    }

private Q_SLOTS:
    void aGapInAPartAddsUpAndReachesOnlyTheKindsThatUseIt() {
        MadeRun run = healthyRun();
        QCOMPARE(run.kinds() + partlyMeasuredKinds(run), "");
        run.add(event::EvidenceMissed{"tensors are large", Evidence::Values, Extent::Part, {}, 10, 0});
        run.add(event::EvidenceMissed{"tensors are large", Evidence::Values, Extent::Part, {}, 15, 75});
        QCOMPARE(partlyMeasuredKinds(run), "bad-sample");
        QCOMPARE(run.rules.verdict().partlyMeasured.at(0).share(), 0.25);
        QCOMPARE(run.whyNotMeasured("bad-sample"), "");
    }

    void aShareIsAbsentWhereNobodyCountedAndNeverReadsAsAll() {
        MadeRun run = healthyRun();
        run.add(event::EvidenceMissed{"uncounted", Evidence::Aliases});
        run.add(event::EvidenceMissed{"nearly all", Evidence::Aliases, Extent::Part, {}, 99'999, 1});
        QVERIFY(!run.rules.verdict().partlyMeasured.at(0).share());
        QCOMPARE(run.whyPartlyMeasured("dangling-alias"), "uncounted\nnearly all (99% was seen)");
    }

    void aWholeProcessIsTheWholeRunOnlyIfItIsTheFirst() {
        for (const auto& [process, extent, isWhole] :
             {std::tuple(helper, Extent::Process, false), std::tuple(mainProcess, Extent::Process, true),
              std::tuple(helper, Extent::Run, true)}) {
            MadeRun run = healthyRun();
            run.process = process;
            run.add(event::EvidenceMissed{"another allocator", Evidence::CheckedMemory, extent});
            QCOMPARE(run.whyNotMeasured("double-free"), isWhole ? "another allocator" : "");
            QCOMPARE(run.whyPartlyMeasured("double-free"), isWhole ? "" : "another allocator");
        }
    }

    void theLossOfWhatARuleOnlyAlsoUsesLeavesItPartlyMeasured() {
        MadeRun run = healthyRun();
        run.add(event::EvidenceMissed{"nothing is hashed", Evidence::Contents, Extent::Run});
        QCOMPARE(partlyMeasuredKinds(run), "same-order-every-epoch duplicate-samples");
    }

    void aFindingDoesNotHideThatTheRestWasNotMeasured() {
        MadeRun run;
        const NodeId block = run.allocate(MiB);
        run.add(event::Freed{block});
        run.add(event::Freed{block});
        run.add(event::EventsLost{3, "the log was full"});
        QCOMPARE(run.kinds(), "error double-free");
        VERIFY_CONTAINS(run.whyPartlyMeasured("double-free"), "events are missing");
    }

    void loadersWithOneGapAreNamedInOneLine() {
        MadeRun run = healthyRun();
        const auto addGap = [&](const std::string& name) {
            run.add(event::EvidenceMissed{"fields are deep", Evidence::Values, Extent::Part,
                                          run.addLoader({.name = name}), 1, 1});
            return run.whyPartlyMeasured("bad-sample");
        };
        QCOMPARE(addGap("A"), "in the loader of A, fields are deep (50% was seen)");
        QCOMPARE(addGap("B"), "in the loaders of A and B, fields are deep (50% was seen)");
        addGap("C");
        QCOMPARE(addGap("D"), "in the loaders of 4 datasets, fields are deep (50% was seen)");
    }

    void pastAHundredCausesOnlyTheWordingIsDropped() {
        MadeRun run = healthyRun();
        for (int cause = 0; cause < 500; ++cause)
            run.add(event::EvidenceMissed{std::to_string(cause), Evidence::Values});
        run.add(event::EvidenceMissed{"late", Evidence::Aliases});
        run.add(event::EvidenceMissed{"later", Evidence::FreeFamilies, Extent::Run});
        QCOMPARE(run.rules.catalog().coverage.gaps().size(), 102U);
        VERIFY_CONTAINS(run.whyPartlyMeasured("dangling-alias"), "too many reasons");
        VERIFY_CONTAINS(run.whyNotMeasured("mismatched-free"), "too many reasons");
    }

    void aNoticeOfAnOldTraceStillTakesEvidenceBack() {
        MadeRun run = healthyRun();
        run.add(event::NoticeGiven{"the guard was off", Evidence::Aliases});
        QCOMPARE(run.whyNotMeasured("dangling-alias"), "the guard was off");
    }

    void aKeptVerdictKeepsItsGaps() {
        MadeRun whole = healthyRun();
        whole.add(event::EvidenceMissed{"tensors are large", Evidence::Values, Extent::Part, {}, 1, 3});
        const Verdict verdict = whole.rules.verdict();

        MadeRun thinned;
        thinned.add(event::VerdictKept{true, verdict});
        MadeRun merged = healthyRun();
        merged.add(event::VerdictKept{false, verdict, {"bad-sample"}});
        for (const MadeRun* run : {&thinned, &merged})
            QCOMPARE(run->whyPartlyMeasured("bad-sample"), "tensors are large (25% was seen)");
    }

    void aSanityCheckBesideALongLoaderAddsNoLine() {
        MadeRun run = healthyRun();
        run.addLoader({.name = "Sanity", .batchSize = 1, .workers = 1, .shuffle = true});
        addEpoch(run, 2, 50, 32);
        QCOMPARE(run.kinds() + partlyMeasuredKinds(run), "");
    }

    void aShortLoaderThatIsSlowOrPaddedIsNotClearedByALongOne() {
        MadeRun run = healthyRun();
        run.addLoader({.name = "Sanity", .batchSize = 1});
        addEpoch(run, 2, 5);
        run.addLoader({.name = "Videos", .batchSize = 1});
        addEpoch(run, 12, 200, 512);
        QCOMPARE(partlyMeasuredKinds(run), "padding-waste straggler input-stall");
        QCOMPARE(
            run.whyPartlyMeasured("input-stall"),
            "in the loader of Videos, there are fewer than the 20 batches after warm-up that it takes; run for longer");
    }

    void oneEpochIsNotClearedByAnotherLoadersTwo() {
        MadeRun run = healthyRun();
        run.addLoader({.name = "Once", .batchSize = 1, .workers = 1, .shuffle = true});
        run.add(event::GeneratorSeen{"random", run.inUse});
        addEpoch(run, 30);
        QCOMPARE(partlyMeasuredKinds(run), "same-order-every-epoch repeated-randomness worker-restart-cost");
    }

    void aLoaderThatIsSeenOnlyFromOutsideIsNotClearedByOneThatIsSeenWhole() {
        MadeRun run = healthyRun();
        run.addLoader({.name = "Feed", .library = "watch"});
        for (int step = 0; step < 30; ++step) run.step({});
        for (const char* kind : {"bad-sample", "duplicate-samples", "missing-samples", "repeated-randomness"})
            VERIFY_CONTAINS(run.whyPartlyMeasured(kind), "in the loader of Feed");
        QCOMPARE(run.whyPartlyMeasured("input-stall"), "");
    }

    void batchesWhoseLoadingWasNotSeenAreCounted() {
        MadeRun run = healthyRun();
        for (std::uint64_t batch = 0; batch < 100; ++batch) run.add(event::BatchDelivered{BatchId{9000 + batch}});
        VERIFY_CONTAINS(run.whyPartlyMeasured("input-stall"), "loading was not seen (50% was seen)");
    }

    void ranksThatAreNotThereAreCounted() {
        MadeRun run({.worldSize = 4});
        addEpoch(run, 5);
        VERIFY_CONTAINS(run.whyPartlyMeasured("duplicate-samples"), "no loader of ranks 1–3 is here");
        VERIFY_CONTAINS(run.whyPartlyMeasured("duplicate-samples"), "25% was seen");
    }

    void aGpuThatCameLateIsNotClearedByAnother() {
        MadeRun run = healthyRun();
        constexpr SpaceId late{9};
        run.add(event::SpaceDeclared{late, SpaceKind::Gpu, "GPU 1", GiB});
        run.allocate(100 * MiB, {}, late);
        VERIFY_CONTAINS(run.whyPartlyMeasured("gpu-growth"), "on GPU 1, there are fewer");
    }

    void theLedgerCountsWhatItCannotHold() {
        MadeRun made;
        addEpoch(made, 40);
        RunSoFar run;
        SampleLedger ledger({.entriesPerEpoch = 10});
        for (const Event& event : made.events) {
            run.apply(event);
            ledger.apply(event, run.state, run.deliveries, run.loaders);
        }
        const Coverage::Gap gap = ledger.gaps().at(0);
        QCOMPARE(std::tuple(gap.loader, gap.seen, gap.missed), std::tuple(MadeRun::loader, 10UL, 30UL));
        for (int step = 0; step < 10; ++step) made.step();
        VERIFY_CONTAINS(made.whyPartlyMeasured("duplicate-samples"), "outside any epoch that is known (80% was seen)");
    }

    void anEpochThatEndsWithItsProcessIsReviewedToItsLastSample() {
        MadeRun run({.batchSize = 1});
        run.process = mainProcess;
        run.add(event::EpochBegan{MadeRun::loader});
        for (std::uint64_t step = 0; step < 40; ++step) run.step({{{step % 39}}});
        run.add(event::ProcessEnded{0});
        QCOMPARE(run.kinds(), "warning duplicate-samples");
    }

    void aFullTableOfFindingsSaysSo() {
        MadeRun run;
        for (std::uint32_t line = 1; line <= 12; ++line) {
            const NodeId block = run.allocate(MiB, run.at(line));
            run.add(event::Freed{block});
            run.add(event::Freed{block});
        }
        VERIFY_CONTAINS(run.whyPartlyMeasured("double-free"), "it stops at 10 findings");
    }

    void slowSamplesBeyondThoseThatAreRememberedStillCount() {
        const auto runWith = [](std::optional<std::uint64_t> queuedNs) {
            MadeRun run;
            for (std::uint64_t step = 0; step < 3000; ++step) {
                MadeBatch batch = batchFrom(3 * step, 3);
                batch.times.queuedNs = queuedNs;
                batch.samples[1].durationNs = batch.waitNs = 60 * millisecondNs;
                run.nowNs += 700 * millisecondNs;
                run.step(batch);
            }
            return run;
        };
        QCOMPARE(runWith(0).kinds(), "warning straggler");
        VERIFY_CONTAINS(runWith({}).whyPartlyMeasured("straggler"), "too many samples were slow once");
    }
};

LOADERSCOPE_TEST(CoverageTest)

}  // namespace loaderscope::test

#include "coverage_test.moc"
