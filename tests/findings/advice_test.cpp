#include "tests/findings/made_run.h"

namespace loaderscope::test {

/// A fix, or the reason why something is not measured, must be something that this run's user can do.
class AdviceTest : public QObject {
    Q_OBJECT

    static constexpr std::int64_t loadNs = 30 * millisecondNs;

    /// The loop waits 20 ms for each batch of its one worker. The rest of the program keeps `otherCores` busy.
    static std::string fixForStall(MadeRun run, std::uint64_t cores, double otherCores, event::BatchReady times) {
        run.process = 7;
        run.add(event::ProcessStarted{});
        for (std::uint64_t step = 0; step < 200; ++step) {
            run.step({.samples = {{.index = step,
                                   .durationNs = loadNs + static_cast<std::int64_t>(times.queuedNs.value_or(0))}},
                      .waitNs = 20 * millisecondNs,
                      .times = times});
            if (cores == 0) continue;
            const double busyCores = otherCores + static_cast<double>(times.cpuNs.value_or(0)) / loadNs;
            run.add(
                event::ProcessRead{.cpuNs = static_cast<std::uint64_t>(busyCores * static_cast<double>(run.nowNs))});
            run.add(event::MachineRead{1000 * cores});
        }
        return run.onlyFinding().fix;
    }

    static MadeRun builtIn(std::uint32_t workers) {
        MadeRun run({.workers = workers}, Evidence::Batches | Evidence::Samples | Evidence::Timing);
        run.add(event::SourceDeclared{.kind = "built-in loader", .attributes = {{"cores", "2"}}});
        return run;
    }

private Q_SLOTS:
    void workersAreAdvisedOnlyWhereTheyWouldFindACore() {
        const auto fixWith = [](std::uint64_t cores, double otherCores, std::uint64_t cpuNs, std::uint64_t queuedNs) {
            return fixForStall(MadeRun({.workers = 1}), cores, otherCores, {{}, cpuNs, queuedNs});
        };
        VERIFY_CONTAINS(fixWith(8, 1, loadNs, 0), "add workers");
        VERIFY_CONTAINS(fixWith(2, 1, loadNs, 0), "no core is free");
        VERIFY_CONTAINS(fixWith(8, 0, loadNs, loadNs), "no core is free");
        VERIFY_CONTAINS(fixWith(2, 2, loadNs / 10, 0), "add workers");
        VERIFY_CONTAINS(fixForStall(MadeRun(), 1, 0, {{}, loadNs, 0}), "no core is free");
        VERIFY_CONTAINS(fixForStall(MadeRun({.library = "tf.data"}), 2, 2, {}), "no core is free");
    }

    void theBuiltInLoaderIsAdvisedItsOwnOptions() {
        VERIFY_CONTAINS(fixForStall(builtIn(1), 0, 0, {}), "raise --workers");
        VERIFY_CONTAINS(builtIn(1).whyNotMeasured("gpu-growth"), "--device simulated");
        MadeRun full = builtIn(2);
        for (std::uint32_t step = 0; step < 40; ++step)
            full.step({.samples = {{step}}, .worker = step % 2, .waitNs = 20 * millisecondNs});
        VERIFY_CONTAINS(full.onlyFinding().fix, "no core is free");
    }

    void otherSourcesAreNotAdvisedTheBuiltInLoader() {
        for (const auto& [kind, evidence] : {std::pair(std::string("recorded program"), Evidence::Processes),
                                             std::pair(std::string("example"), Evidence::Allocations),
                                             std::pair(std::string(snapshotSourceKind), Evidence::GpuMemory)}) {
            MadeRun run({}, evidence);
            run.add(event::SourceDeclared{kind});
            const Verdict verdict = run.rules.verdict();
            QVERIFY(verdict.notMeasured.size() > 15);
            for (const auto& [name, reason] : verdict.notMeasured) {
                const auto mentions = [&text = reason](std::string_view word) { return text.find(word) != text.npos; };
                QVERIFY2(!mentions("--") && !mentions("built-in"), reason.c_str());
                QVERIFY2(evidence != Evidence::Processes || !mentions("loaderscope record"), reason.c_str());
            }
        }
    }

    void allAllocationsAreNotAdvisedWhereTheyWereRecorded() {
        for (const std::uint64_t bytes : {std::uint64_t{64}, 8 * KiB}) {
            MadeRun run;
            run.process = 7;
            run.add(event::ProcessStarted{});
            for (std::uint64_t step = 0; step < 60; ++step) {
                run.add(event::ProcessRead{.anonymousBytes = step * 8 * MiB});
                for (int block = 0; block < 3; ++block) run.add(event::Freed{run.allocate(bytes)});
                run.step();
            }
            QCOMPARE(run.onlyFinding().fix.find("--all-allocations") != std::string::npos, bytes > 64);
        }
    }
};

LOADERSCOPE_TEST(AdviceTest)

}  // namespace loaderscope::test

#include "advice_test.moc"
