#include "core/trace/events/event.h"
#include "core/views/index/run_index.h"
#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <fstream>
#include <ranges>
#include <set>

namespace loaderscope::test {

/// Python's references in the Ownership workspace, and the way from a stack to its source.
class HoldersTest : public QObject {
    Q_OBJECT

    static constexpr auto graph = "Who holds what";

    Folder folder_;
    /// A name that a shell, an option parser or a second substitution would each misread.
    std::filesystem::path script_ = folder_ / "--wait $(true) {line}; it's.py";
    std::filesystem::path trace_;

    static std::filesystem::path original() { return testsFolder() / "python/programs/holders.py"; }

    static std::string lineMarked(const std::string& label) {
        std::ifstream file(original());
        int number = 1;
        for (std::string line; std::getline(file, line) && !line.ends_with("[" + label + "]");) ++number;
        return std::to_string(number);
    }

    /// An editor that writes down its arguments, a line each.
    QString editorIn(const Folder& folder) const {
        const auto program = folder.write("my editor", "#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.part\"\n"
                                                       "mv \"$0.part\" \"$0.got\"\n");
        std::filesystem::permissions(program, std::filesystem::perms::owner_all);
        return ui::qs('"' + program.string() + "\" +{line} {file}");
    }

    static std::string editorsArguments(DrivenWindow& user, const Folder& folder) {
        const std::filesystem::path got = folder / "my editor.got";
        user.waitUntil([&] { return std::filesystem::exists(got); });
        std::string text;
        std::getline(std::ifstream(got), text, '\0');
        std::filesystem::remove(got);
        return text;
    }

    static void answerEditorDialog(const QString& command) {
        auto* choice = QApplication::activeModalWidget()->findChild<QComboBox*>();
        QTest::keyClick(choice, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(choice, command);
        QTest::keyClick(choice, Qt::Key_Return);
    }

private Q_SLOTS:
    void initTestCase() {
        SKIP_WITHOUT_PYTORCH();
        std::filesystem::copy_file(original(), script_);
        trace_ = recordPython(folder_, script_, {"attribute"});
    }

    void aRetainedBatchShowsItsChainOfReferences() {
        DrivenWindow user;
        user.open(trace_);
        user.click("Findings", "kept by trainer.history");
        QCOMPARE(user.run().workspace, Workspace::Ownership);
        std::vector<std::string> chain;
        for (const GraphNode& node : user.run().ownership->graph.nodes) {
            if (node.highlighted && node.isExpression) chain.push_back(node.title);
        }
        QCOMPARE(chain, (std::vector<std::string>{"trainer", "trainer.history", "trainer.history[0]",
                                                  "trainer.history[0]['x']"}));
        VERIFY_CONTAINS(user.describe(graph), "trainer: Trainer, a variable of attribute()");
        VERIFY_CONTAINS(user.describe(graph), "float32 [4, 256], of batch 0");
        VERIFY_CONTAINS(user.describe("Source"), "self.history = []");

        user.click(graph, "1 holder");
        VERIFY_CONTAINS(user.describe("Inspector"), "list: trainer.history");
        user.press(Qt::Key_End);
        user.window().workbench().seekEvent(neverSequence);
        user.settle();
        QVERIFY(std::ranges::none_of(user.run().ownership->graph.nodes, &GraphNode::isExpression));
    }

    void eachWayOfKeepingIsNamed() {
        const std::map<std::string, std::string> ways{{"running_total", "total.grad_fn → AddmmBackward0._saved_mat1"},
                                                      {"own_function", "outputs[0].grad_fn.saved_tensors[0]"},
                                                      {"cache", "CACHE[('train', 0)]"},
                                                      {"closure", "log → kept[0]"},
                                                      {"queue", "recent[0]"},
                                                      {"view", "firsts[0]"},
                                                      {"numpy_view", "rows[0]"},
                                                      {"numpy_batches", "arrays[0]"},
                                                      {"cycle", "itertools.cycle(…) → list[0]"},
                                                      {"generator", "sink → seen[0]"},
                                                      {"slots", "box.items['a'][0]"},
                                                      {"in_a_library", "weakref.stash[0]"},
                                                      {"paused", "first['batch']"}};
        std::vector<std::string> arguments;
        std::ranges::copy(ways | std::views::keys, std::back_inserter(arguments));
        const Folder folder;
        RunIndex run(valueOf(TraceReader::open(recordPython(folder, original(), arguments))));
        run.catchUp();
        QVERIFY(run.catalog().notices.empty());
        std::set<std::string> ofFirstBatches;
        run.visit(0, run.eventCount() - 1, [&](Sequence, const Event& event) {
            const auto* object = event.as<event::ObjectCreated>();
            const BatchLife* batch = object && object->isFound ? run.history().batch(object->batch) : nullptr;
            if (batch && batch->start.number == 0) ofFirstBatches.insert(object->name);
        });
        for (const auto& [way, name] : ways) QVERIFY2(ofFirstBatches.erase(name) == 1, way.c_str());
        QVERIFY2(ofFirstBatches.empty(), ofFirstBatches.empty() ? "" : ofFirstBatches.begin()->c_str());
    }

    void copyOnWriteGrowthNamesTheLargestContainer() {
        const Folder folder;
        DrivenWindow user;
        user.open(recordPython(folder, original(), {"paths"}));
        user.click("Findings", ".index['paths'] (list of 600,000 str)");
        QCOMPARE(user.run().workspace, Workspace::Memory);
        VERIFY_CONTAINS(user.describe("Owners"), ".index['paths'], copied by workers: ");
        user.click("Owners", "list of 600,000 str");
        user.window().showWorkspace(Workspace::Ownership);
        user.settle();
        VERIFY_CONTAINS(user.describe(graph), "list of 600,000 str");
        QCOMPARE(std::to_string(user.run().program.currentLine), lineMarked("paths"));
    }

    void theSourceFollowsTheChosenFrame() {
        DrivenWindow user(std::nullopt, {1600, 1400});
        user.open(trace_);
        user.click("Findings", "kept by trainer.history");
        user.click("Inspector", "Trainer.fit: ");
        QCOMPARE(user.run().selection.kind, Selection::Kind::Finding);
        QCOMPARE(std::to_string(user.run().program.currentLine), lineMarked("received"));
        VERIFY_CONTAINS(user.describe("Source"), "for x in loader:");
    }

    void theEditorIsAskedForOnceAndGetsThePathAsOneArgument() {
        const Folder folder;
        const std::string atAttribute = "+" + lineMarked("attribute") + "\n" + script_.string() + "\n";
        {
            DrivenWindow user(ui::Preferences{});
            user.open(trace_);
            user.click("Findings", "Open in editor");
            answerEditorDialog("no-such-editor {file}");
            VERIFY_CONTAINS(QApplication::activeModalWidget()->findChildren<QLabel*>().back()->text().toStdString(),
                            "no program called no-such-editor");
            answerEditorDialog("{file}");
            QVERIFY(QApplication::activeModalWidget());
            answerEditorDialog(editorIn(folder));
            QCOMPARE(editorsArguments(user, folder), atAttribute);
        }
        DrivenWindow user(ui::Preferences::load());
        user.open(trace_);
        user.click("Findings", "kept by trainer.history");
        user.click("Open in editor");
        QCOMPARE(editorsArguments(user, folder), atAttribute);
        user.click("Inspector", ui::qs(".py:" + lineMarked("received")));
        QVERIFY(editorsArguments(user, folder).starts_with("+" + lineMarked("received") + "\n"));
        user.press(Qt::Key_E, Qt::ControlModifier);
        QCOMPARE(editorsArguments(user, folder), atAttribute);
        QTest::mouseDClick(&user.widget("Source"), Qt::LeftButton, {},
                           user.spot("Source", "self.history = []").area.center().toPoint());
        QCOMPARE(editorsArguments(user, folder), atAttribute);
    }

    void aFileThatIsGoneIsStillShownButNotOpened() {
        std::filesystem::remove(script_);
        DrivenWindow user;
        user.open(trace_);
        user.click("Findings", "kept by trainer.history");
        VERIFY_CONTAINS(user.describe("Source"), "self.history = []");
        user.click("Open in editor");
        VERIFY_CONTAINS(user.window().findChild<QMessageBox*>()->text().toStdString(), "is not on this machine");
    }
};

LOADERSCOPE_TEST(HoldersTest)

}  // namespace loaderscope::test

#include "holders_test.moc"
