#include "core/findings/owners/memory_account.h"
#include "tests/findings/made_run.h"

#include <csignal>

namespace loaderscope::test {

class BlockOwnersTest : public QObject {
    Q_OBJECT

    static BlockOwner ownerOf(const MadeRun& run, NodeId block, StackId stack, BlockOwners::Turn turn = {}) {
        return BlockOwners(run.rules.censuses(), run.rules.catalog(), run.rules.state().now)
            .of(block, stack, false, turn);
    }

    static event::CensusTaken censusOf(std::uint64_t bytes, CensusOccasion occasion = CensusOccasion::Delivery) {
        return {occasion, {{.role = MemoryRole::Dataset, .name = "rows", .remark = "list of 9", .mainBytes = bytes}}};
    }

private Q_SLOTS:
    void layersThatShareAStackAreToldApartByTheirOrder() {
        MadeRun run;
        const StackId layer = run.at(4, "forward");
        event::CensusTaken census{CensusOccasion::WithinStep};
        for (const char* name : {"first", "second", "third"}) {
            census.owners.push_back({.role = MemoryRole::Activations, .name = name});
            census.blocks.push_back(
                {run.allocate(MiB, layer, run.gpu), static_cast<std::uint32_t>(census.owners.size()), layer});
        }
        run.add(census);
        const BlockOwner seen = ownerOf(run, census.blocks[2].block, layer);
        QVERIFY(seen.owner == 3 && !seen.isInferred);
        const BlockOwner later = ownerOf(run, run.allocate(MiB, layer, run.gpu), layer, {1, 2});
        QVERIFY(later.owner == 2 && later.isInferred);
    }

    void aBlockWithNoLikeHasOnlyTheRoleThatItsStackSuggests() {
        MadeRun run;
        for (const auto& [function, role] :
             {std::pair("Net::forward", MemoryRole::Activations),
              std::pair("torch::autograd::generated::MmBackward0::apply", MemoryRole::Gradients),
              std::pair("work", MemoryRole::Unknown)}) {
            const BlockOwner owner = ownerOf(run, NodeId{999}, run.at(1, function));
            QVERIFY2(owner.role == role && owner.isInferred && !owner.census, function);
        }
    }

    void whatIsCountedWithinAStepStandsOnlyForThatStep() {
        MadeRun run;
        const auto standingBytes = [&] {
            return run.rules.censuses().standingAt(run.rules.state().now).at(0)->hostBytes;
        };
        run.add(censusOf(100));
        run.step();
        run.add(censusOf(500, CensusOccasion::WithinStep));
        QCOMPARE(standingBytes(), 500U);
        run.step();
        QCOMPARE(standingBytes(), 100U);
        QCOMPARE(run.rules.censuses().peak()->hostBytes, 500U);
    }

    void aLongRunKeepsFewCensusesAndItsPeakAmongThem() {
        MadeRun run;
        for (std::uint64_t number = 0; number < 5000; ++number) run.add(censusOf(number == 1001 ? GiB : number + 1));
        QVERIFY(run.rules.censuses().all().size() < 512);
        QCOMPARE(run.rules.censuses().peak()->hostBytes, GiB);
        QCOMPARE(run.rules.censuses().all().back()->hostBytes, 5000U);
    }

    void aCensusWhoseNumbersLeadNowhereIsPassedOver() {
        MadeRun run;
        run.add(event::CensusTaken{.owners = {{.parent = 1}}});
        run.add(event::CensusTaken{.owners = {{}}, .blocks = {{NodeId{5}, 2}}});
        run.add(event::CensusTaken{.owners = {{.role = static_cast<MemoryRole>(99)}}});
        QVERIFY(run.rules.censuses().empty());
    }

    void aKillForWantOfMemoryShowsTheLastAccount() {
        for (const std::uint64_t kills : {0, 1}) {
            MadeRun run;
            run.process = 40;
            run.add(event::ProcessStarted{{"python"}});
            run.add(event::MachineRead{.memoryLimitBytes = 4 * GiB, .memoryKills = 0});
            run.add(censusOf(3 * GiB));
            run.nowNs += 2000 * millisecondNs;
            run.add(event::MachineRead{.memoryLimitBytes = 4 * GiB, .memoryKills = kills});
            run.add(event::ProcessEnded{.signal = SIGKILL});
            QCOMPARE(run.kinds(), kills == 0 ? "" : "error crash");
            if (kills > 0)
                VERIFY_CONTAINS(run.onlyFinding().message, "before, the program had 3 GiB, of which 3 GiB was in rows");
        }
    }
};

LOADERSCOPE_TEST(BlockOwnersTest)

}  // namespace loaderscope::test

#include "block_owners_test.moc"
