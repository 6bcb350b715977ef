#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

#include <QWheelEvent>

namespace loaderscope::test {

/// A recorded program's account in the Memory and Ownership workspaces.
class OwnersTest : public QObject {
    Q_OBJECT

    static constexpr auto bars = "Where the memory is";
    static constexpr auto map = "Allocation map";

    Folder folder_;
    std::filesystem::path healthy_;

    static std::filesystem::path script() { return testsFolder() / "python/programs/owners.py"; }

    static void openAtBatch(DrivenWindow& user, const std::filesystem::path& trace, std::uint64_t batch) {
        user.open(trace);
        user.window().workbench().goToBatch(batch);
        user.window().showWorkspace(Workspace::Memory);
        user.settle();
    }

    static const OwnerRow& rowOf(const DrivenWindow& user, const std::string& name) {
        const std::vector<OwnerRow>& rows = user.run().memory.value().account.value().owners;
        return rows.at(static_cast<std::size_t>(std::ranges::find(rows, name, &OwnerRow::name) - rows.begin()));
    }

private Q_SLOTS:
    void initTestCase() {
        SKIP_WITHOUT_PYTORCH();
        healthy_ = recordPython(folder_, script(), {"model"});
    }

    void aRecordedProgramOpensOnItsAccount() {
        DrivenWindow user;
        openAtBatch(user, healthy_, 12);
        QCOMPARE(user.run().memory->page, MemoryPage::Owners);
        for (const char* words :
             {"Main process: parameters, 32.", "2 workers: dataset, ", "The host was counted at batch"})
            VERIFY_CONTAINS(user.describe(bars), words);
        VERIFY_CONTAINS(user.describe("Owners"), "optimizer.state: 64.");
        VERIFY_CONTAINS(user.describe("Owners"), "model, gradients: 32.");
        VERIFY_CONTAINS(user.describe("Over time"), "imported libraries, ");
        user.click(bars, "Main process: optimizer");
        VERIFY_CONTAINS(user.describe("Inspector"), "Role: optimizer");
    }

    void anOwnerLightsItsBlocksAndABlockNamesItsOwner() {
        DrivenWindow user;
        openAtBatch(user, healthy_, 12);
        user.click("Owners", "optimizer.state");
        user.press(Qt::Key_1, Qt::AltModifier);
        std::uint64_t litBytes = 0;
        std::set<std::string> groups;
        for (const SpaceView& space : user.run().memory->shown) {
            for (const MapRow& row : space.map.rows) {
                groups.insert(row.group);
                for (const MapMark& mark : row.marks) {
                    QVERIFY(mark.highlighted == (mark.role == MemoryRole::Optimizer));
                    litBytes += mark.highlighted ? mark.spanBytes : 0;
                }
            }
        }
        QCOMPARE(litBytes / MiB, 64U);
        QVERIFY(groups.contains("Main process") && groups.contains("Worker 1"));
        VERIFY_CONTAINS(user.describe("Live bytes by site"), "all imports");

        user.click(map, "model.blocks.3.wide, 4 MiB, parameters");
        for (const char* words : {"Owner: model.blocks.3.wide", "Alive for", "32.2 MiB: model\n", "Block.__init__"})
            VERIFY_CONTAINS(user.describe("Inspector"), words);
        user.window().showWorkspace(Workspace::Ownership);
        user.settle();
        std::vector<std::string> lit;
        for (const GraphNode& node : user.run().ownership->graph.nodes) {
            if (node.highlighted) lit.push_back(node.title);
        }
        QCOMPARE(lit, (std::vector<std::string>{"model", ".blocks.3.wide", "4 MiB, Host"}));
    }

    void lifetimesFillTheWorkspaceAndZoom() {
        DrivenWindow user;
        openAtBatch(user, healthy_, 12);
        user.click("Lifetimes");
        QWidget& chart = user.widget("Lives of blocks");
        QVERIFY(chart.height() > user.window().height() / 2);
        VERIFY_CONTAINS(user.describe("Lives of blocks"), "4 MiB of gradients, alive for");
        const std::int64_t spanNs = user.run().timeline.range.spanNs;
        const QPointF middle = chart.rect().center();
        QWheelEvent turn(middle, chart.mapToGlobal(middle), {}, {0, 360}, {}, {}, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(&chart, &turn);
        user.settle();
        QVERIFY(user.run().memory->shown.front().lifetimes.range.spanNs < spanNs / 2);
    }

    void twoMomentsShowWhoGrew() {
        const Folder folder;
        DrivenWindow user;
        openAtBatch(user, recordPython(folder, script(), {"leak"}), 14);
        const std::uint64_t bytesThen = rowOf(user, "history").bytes;
        user.click("Compare from here");
        QVERIFY(!rowOf(user, "history").growthBytes);
        user.click("Host peak");
        const OwnerRow& grown = user.run().memory->account->owners.front();
        QCOMPARE(grown.name, "history");
        QVERIFY(grown.bytes > bytesThen + 8 * MiB);
        QCOMPARE(grown.growthBytes, static_cast<std::int64_t>(grown.bytes - bytesThen));
        user.click("Owners", "history");
        VERIFY_CONTAINS(user.describe("Inspector"), "Since batch 14: +");
        VERIFY_CONTAINS(user.describe("Inspector"), "Full, at this rate: in ");
    }
};

LOADERSCOPE_TEST(OwnersTest)

}  // namespace loaderscope::test

#include "owners_test.moc"
