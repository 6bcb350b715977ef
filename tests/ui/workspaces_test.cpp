#include "core/base/locations.h"
#include "core/sources/record/examples.h"
#include "core/sources/record/recorder.h"
#include "core/trace/file/trace_writer.h"
#include "tests/ui/driven_window.h"

namespace loaderscope::test {

class WorkspacesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void oneSelectionLeadsFromASampleToItsBlockAndItsOwner() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 200, 500, 7));
        user.press(Qt::Key_Right);
        user.click("Samples in the batch", "Slot 3:");
        VERIFY_CONTAINS(user.describe("Inspector"), "tokens.tfrecord");
        const NodeId block = user.run().batch->fields.back().blocks.front().id;

        user.click("Memory");
        QCOMPARE(user.run().selection.sample, 19);
        user.click("Allocation map", "batch 1, tokens");
        QCOMPARE(user.run().selection.node, block);

        user.click("Ownership");
        VERIFY_CONTAINS(user.describe("Inspector"), "Training loop");
        user.click("Who holds what", "Batch 1:");
        VERIFY_CONTAINS(user.run().inspection.title, "Batch 1");
    }

    void memoryAndOwnershipFollowAPlayingLoader() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 2000, 500, 7));
        user.press(Qt::Key_3, Qt::ControlModifier);
        user.press(Qt::Key_End);
        const std::uint64_t newest = user.batch();
        QTest::mouseClick(&user.widget("Play"), Qt::LeftButton);
        user.waitUntil([&] { return user.batch() > newest + 2; });
        user.click("Pause");
        VERIFY_CONTAINS(user.describe("Allocation map"), "batch " + std::to_string(user.batch()) + ", tokens");
        user.press(Qt::Key_4, Qt::ControlModifier);
        VERIFY_CONTAINS(user.describe("Who holds what"), "Batch " + std::to_string(user.batch()) + ":");
    }

    void eachKindOfMemoryCanBeShown() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 200));
        user.press(Qt::Key_M);
        VERIFY_CONTAINS(user.describe("Memory use"), "on the simulated GPU");
        user.click("Pinned memory");
        QCOMPARE(user.run().memory->shown.at(0).map.space.kind, SpaceKind::Pinned);
        user.press(Qt::Key_M);
        QCOMPARE(user.run().memory->shown.at(0).map.space.kind, SpaceKind::Host);
    }

    void aFindingLeadsToItsBatch() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 2000, 1, 16));
        user.press(Qt::Key_3, Qt::ControlModifier);
        user.press(Qt::Key_End);
        user.click("Findings", "padding");
        QCOMPARE(user.run().workspace, Workspace::Batches);
        const auto finding = std::ranges::find(user.run().verdict.findings, "padding-waste", &Finding::kind);
        QCOMPARE(user.run().batch->record.start.batch, finding->batch);
        QCOMPARE(user.run().inspection.title, finding->title);
    }

    void runningOutOfGpuMemoryLeadsToTheMap() {
        const Folder folder;
        LoaderSettings settings = DrivenWindow::quickSettings();
        settings.simulatedGpuBytes = 4 * MiB;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 32, 10'000), settings);
        QVERIFY(user.run().failure);
        user.click("Findings", "GPU");
        QCOMPARE(user.run().workspace, Workspace::Memory);
    }

    void aDoubleFreeShowsBothFreesAndTheSource() {
        DrivenWindow user;
        user.click("Start screen", ui::qs(valueOf(findExample("copied-dataset")).title));
        QCOMPARE(user.run().workspace, Workspace::Ownership);
        QCOMPARE(user.run().verdict.findings.front().kind, "double-free");
        const std::vector<GraphEdge>& edges = user.run().ownership->graph.edges;
        QVERIFY(std::ranges::count(edges, EdgeKind::Freed, &GraphEdge::kind) == 1);
        QVERIFY(std::ranges::count(edges, EdgeKind::FreedAgain, &GraphEdge::kind) >= 1);
        VERIFY_CONTAINS(user.describe("Who holds what"), "copy of");
        VERIFY_CONTAINS(user.describe("Source"), "free(values_)");
    }

    void everyExampleDrawsInEveryWorkspaceAndItsFixClearsTheFinding() {
        DrivenWindow user;
        for (int number = 0; const ExampleInfo& example : examples()) {
            user.press(static_cast<Qt::Key>(Qt::Key_1 + number++), Qt::ControlModifier | Qt::AltModifier);
            QCOMPARE(user.run().program.example, std::string(example.name));
            QCOMPARE(user.run().selection.kind, Selection::Kind::Finding);
            for (const Qt::Key key : {Qt::Key_1, Qt::Key_2, Qt::Key_3, Qt::Key_4}) user.press(key, Qt::ControlModifier);
            user.click("Run the fixed version");
            QVERIFY(user.run().program.fixed);
            QVERIFY(user.run().verdict.findings.empty());
        }
    }

    void aRecordedDoubleFreeShowsItsBufferAndInferredOwners() {
        const Folder folder;
        VERIFY_OK(recordProgram(
            {.command = {installationFolder() / "bin/capture_scenarios", "plain-copy"}, .injection = Injection{}},
            *valueOf(TraceWriter::create(folder / "run.lstrace"))));
        DrivenWindow user;
        user.open(folder / "run.lstrace");
        user.click("Findings", "freed twice");
        for (const Qt::Key key : {Qt::Key_1, Qt::Key_2, Qt::Key_3, Qt::Key_4}) user.press(key, Qt::ControlModifier);
        const std::string graph = user.describe("Who holds what");
        VERIFY_CONTAINS(graph, "freed 2 times");
        VERIFY_CONTAINS(graph, "inferred from a stack; destroyed");
        QCOMPARE(std::ranges::count(user.run().ownership->graph.edges, true, &GraphEdge::inferred), 2);
    }

    void realGpusShowWhatTheDriverTells() {
        qputenv("LOADERSCOPE_NVML_LIBRARY", (installationFolder() / "lib/libfake_nvml.so").c_str());
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 20));
        user.waitUntil([&] { return user.viewState().gpus != nullptr; });
        qunsetenv("LOADERSCOPE_NVML_LIBRARY");
        user.click("Memory");
        VERIFY_CONTAINS(user.describe("Real GPUs, now"),
                        "GPU 0: " + user.viewState().gpus->value().front().name.value());
    }

    void panelsCollapseAndTheThemeSwitches() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 20));
        const QSize before = user.widget("Samples in the batch").size();
        user.press(Qt::Key_I, Qt::ControlModifier);
        user.press(Qt::Key_T, Qt::ControlModifier);
        const QSize after = user.widget("Samples in the batch").size();
        QVERIFY(after.width() > before.width() && after.height() > before.height());

        const auto lightness = [&] { return user.window().grab().toImage().pixelColor(40, 600).lightness(); };
        QVERIFY(lightness() < 64);
        user.press(Qt::Key_T, Qt::ControlModifier | Qt::ShiftModifier);
        QVERIFY(lightness() > 192);
    }
};

LOADERSCOPE_TEST(WorkspacesTest)

}  // namespace loaderscope::test

#include "workspaces_test.moc"
