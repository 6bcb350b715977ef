#include "core/base/locations.h"
#include "core/workbench/program/program_output.h"
#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>
#include <QProcess>
#include <csignal>
#include <fmt/format.h>

namespace loaderscope::test {
namespace {

using Phase = ProgramStatus::Phase;

std::string wholeText(const std::filesystem::path& path) {
    return std::string(asText(readWholeFile(path, GiB).value_or(Bytes())));
}

void awaitFact(const std::function<bool()>& condition) {
    if (!QTest::qWaitFor(condition, 120'000)) throw std::runtime_error("it never happened");
}

/// tests/python/programs/stepped.py, in a folder of its own.
class Training {
public:
    Training() = default;
    Training(const Training&) = delete;
    Training& operator=(const Training&) = delete;
    ~Training() {
        for (const int rank : {0, 1}) {
            if (pid(rank) > 0 && !isDone()) ::kill(pid(rank), SIGKILL);
        }
    }

    static std::string script() { return testsFolder() / "python/programs/stepped.py"; }
    static QString loaderscope() { return (installationFolder() / "bin/loaderscope").c_str(); }

    LaunchRequest request(std::vector<std::string> environment = {}) const {
        return {.command = {testPython(), script()}, .folder = folder.path(), .environment = std::move(environment)};
    }
    /// `loaderscope ARGUMENTS -o run.lstrace -- python stepped.py`
    void start(QProcess& process, QStringList arguments) const {
        process.setWorkingDirectory(folder.path().c_str());
        process.start(loaderscope(),
                      arguments << "-o" << "run.lstrace" << "--" << testPython().c_str() << script().c_str());
    }

    int pid(int rank = 0) const { return QString(wholeText(folder / fmt::format("pid-{}", rank)).c_str()).toInt(); }
    /// How many batches its loop has had.
    std::size_t steps(int rank = 0) const { return wholeText(folder / fmt::format("steps-{}", rank)).size(); }
    bool isDone() const { return std::filesystem::exists(folder / "done"); }
    void expectToRunOn() const {
        awaitFact([this, before = steps()] { return steps() > before + 20; });
        folder.write("stop", "");
        awaitFact([this] { return isDone(); });
    }

    Folder folder;
};

void awaitPause(DrivenWindow& user, std::optional<std::uint64_t> batch = std::nullopt) {
    user.waitUntil([&] {
        if (user.viewState().error) throw std::runtime_error(user.viewState().error->describe());
        if (!user.viewState().run) return false;
        const RunViewState& run = user.run();
        if (run.status.phase == Phase::Failed) throw std::runtime_error(*run.status.output);
        return run.status.phase == Phase::Paused && run.batch && !run.batch->record.consumed &&
               batch.value_or(user.batch()) == user.batch();
    });
    user.settle();
}

void awaitPhase(DrivenWindow& user, Phase phase) {
    user.waitUntil([&] { return user.viewState().run && user.run().status.phase == phase; });
}

void setBreakpoint(DrivenWindow& user, const QString& field, const QString& value) {
    user.press(Qt::Key_F9);
    user.fill(field, value);
}

}  // namespace

class LiveProgramTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        if (testPython().empty()) QSKIP("LOADERSCOPE_TEST_PYTHON names no Python with PyTorch; see scripts/test");
    }

    void followingAQuickLoopEndsOnItsLastBatch() {
        const Folder folder;
        const char* loop =
            "import time, torch\n"
            "for _ in torch.utils.data.DataLoader([torch.zeros(3, 256, 256)] * 800, 4): time.sleep(0.005)";
        DrivenWindow user(ui::Preferences{});
        user.window().workbench().launch(
            {.command = {testPython(), "-c", loop}, .folder = folder.path(), .startsPaused = false});
        awaitPhase(user, Phase::Ended);
        user.waitUntil([&] { return user.batch() == 199; });
        QCOMPARE(user.batch(), 199);
    }

    void stepsThroughAProgramAndShowsItsOwnTensors() {
        const Training training;
        {
            DrivenWindow user(ui::Preferences{});
            user.click("Start screen", "Record a program");
            user.widget("Folder").setFocus();
            user.enter(training.folder.path().c_str());
            VERIFY_CONTAINS(user.widget("Problem").accessibleDescription().toStdString(), "no command");
            user.widget("Environment").setFocus();
            QTest::keyClicks(QApplication::focusWidget(), "GREETING=two words");
            user.widget("Command").setFocus();
            user.enter(fmt::format("SIDE=256 '{}' '{}' \"$GREETING\"", testPython(), Training::script()).c_str());
            awaitPause(user, 0);
            QCOMPARE(training.steps(), 0);
            QCOMPARE(user.run().title, "python stepped.py");
            QCOMPARE(*user.run().status.output, "starting two words\n");

            for (const std::uint64_t batch : {1, 2}) {
                const std::shared_ptr<const BatchPreview> shown = user.run().values;
                user.press(Qt::Key_Right);
                awaitPause(user, batch);
                QCOMPARE(training.steps(), batch);
                QVERIFY(shown->values->isWhole());
                QVERIFY(asText(shown->values->fields().at(0).parts.at(0).data) ==
                        wholeText(training.folder / fmt::format("image-0-{}", batch - 1)));
            }
            QCOMPARE(user.widget("Program").accessibleDescription(), "Paused before batch 2");
            VERIFY_CONTAINS(user.run().values->colouring, "De-normalised for display, with mean 0.5 0.4 0.3");
            QCOMPARE(user.run().values->cards.at(1).picture.pixels.at(0), 0xff000000U | 27U << 16U | 200U << 8U | 40U);
            const std::string tensors = user.describe("Tensors");
            VERIFY_CONTAINS(tensors,
                            "green: float32 [4, 128, 256]\ncpu, strides [196608, 512, 1], not contiguous, offset "
                            "65,536 in a storage of 3 MiB\nShares storage with image.");

            user.click("Samples in the batch", "Slot 1");
            user.click("Tensors", "name:");
            user.press(Qt::Key_C, Qt::ControlModifier);
            QCOMPARE(QApplication::clipboard()->text(), "<b>9.png");
            user.click("Inspector", "pictures/9.png");
            auto& viewer = dynamic_cast<ui::MainWindow&>(*user.window().findChild<QMainWindow*>());
            user.waitUntil([&] { return viewer.viewState()->error || (viewer.viewState()->run && viewer.settled()); });
            QVERIFY(viewer.viewState()->run && viewer.viewState()->run->workspace == Workspace::Data);
            QCOMPARE(viewer.viewState()->openPath, training.folder / "pictures/9.png");
            viewer.close();

            user.press(Qt::Key_Left);
            QCOMPARE(user.batch(), 1);
            QVERIFY(user.run().values->values->isWhole());
            user.press(Qt::Key_Right);
            QCOMPARE(user.batch(), 2);
            QCOMPARE(training.steps(), 2);

            user.press(Qt::Key_Space);
            user.waitUntil([&] { return user.batch() > 20 && user.run().values; });
            QVERIFY(!user.run().values->values->isWhole());
            VERIFY_CONTAINS(user.describe("Tensors"), "Preview: one in 2 rows and columns");
            user.press(Qt::Key_Space);
            awaitPause(user);
            QCOMPARE(training.steps(), user.batch());
        }
        training.expectToRunOn();
        QCOMPARE(ui::Preferences::load().launch.environment, "GREETING=two words");
    }

    void stopsAtEachKindOfBreakpoint() {
        const Training training;
        DrivenWindow user;
        user.window().workbench().launch(training.request({"CHECKS=1", "KEEPS=1", "SIDE=128"}));
        awaitPause(user, 0);

        // The workers have read the first of these already.
        for (const std::uint64_t sample : {9, 41}) {
            setBreakpoint(user, "Stop at sample", QString::number(sample));
            user.press(Qt::Key_Space);
            awaitPause(user, sample / 4);
            QCOMPARE(training.steps(), sample / 4);
            user.waitUntil([&] { return user.message() == fmt::format("Stopped at sample {}.", sample); });
            QCOMPARE(user.run().selection.sample, sample);
        }
        user.press(Qt::Key_F9);
        user.choose("Clear breakpoints");
        setBreakpoint(user, "Stop at batch", "17");
        user.press(Qt::Key_Space);
        awaitPause(user, 17);
        QCOMPARE(training.steps(), 17);

        user.click("Step by batch");
        user.choose(user.run().transport.loaders.at(1).c_str());
        user.press(Qt::Key_Right);
        awaitPause(user, 2);
        QCOMPARE(user.run().batch->slots.size(), 32);
        QCOMPARE(training.steps(), 32);
        user.click("Step by batch");
        user.choose("Any loader");

        setBreakpoint(user, "Stop when shared memory reaches, MiB", "40");
        user.press(Qt::Key_Space);
        awaitPhase(user, Phase::Paused);
        user.waitUntil([&] { return user.message().starts_with("Stopped: Shared memory reached 40 MiB"); });
        QVERIFY(!user.run().transport.playing);

        user.press(Qt::Key_F5, Qt::ShiftModifier);
        user.click("End it");
        awaitPhase(user, Phase::Failed);
        VERIFY_CONTAINS(user.run().status.text, "Terminated");
    }

    void stopsAtAFinding() {
        const Training training;
        DrivenWindow user;
        user.window().workbench().launch(training.request({"KEEPS=1", "SIDE=256", "WORKERS=0"}));
        awaitPause(user, 0);
        user.press(Qt::Key_F9);
        user.choose("Stop playing at a new finding");
        user.press(Qt::Key_Space);
        user.waitUntil([&] { return user.run().selection.kind == Selection::Kind::Finding; });
        awaitPhase(user, Phase::Paused);
        VERIFY_CONTAINS(user.message(), "Stopped at a finding. The program is held at its next batch.");

        ::kill(training.pid(), SIGKILL);
        awaitPhase(user, Phase::Failed);
        VERIFY_CONTAINS(user.run().status.text, "Killed");
        user.press(Qt::Key_Home);
        QCOMPARE(user.batch(), 0);
        QVERIFY(user.run().values);
    }

    void holdsAllRanksAtTheSameBatch() {
        const Training training;
        LaunchRequest request = training.request({"WORKERS=0", "TIMEOUT=40"});
        request.command = {testPython(),
                           "-m",
                           "torch.distributed.run",
                           "--standalone",
                           "--nproc-per-node=2",
                           "--local-addr=127.0.0.1",
                           Training::script()};
        DrivenWindow user;
        user.window().workbench().launch(request);
        const auto awaitBothRanks = [&](std::optional<std::uint64_t> batch) {
            awaitPause(user, batch);
            user.waitUntil([&] { return user.run().status.text.ends_with("on 2 of 2 ranks"); });
            awaitPause(user, batch);
            return training.steps(0) == user.batch() && training.steps(1) == user.batch();
        };
        QVERIFY(awaitBothRanks(0));
        user.press(Qt::Key_Right);
        QVERIFY(awaitBothRanks(1));
        setBreakpoint(user, "Stop at sample", "43");
        user.press(Qt::Key_Space);
        QVERIFY(awaitBothRanks(5));
        user.waitUntil([&] { return user.run().batch->record.rank == 1 && user.run().selection.sample == 43; });
        user.press(Qt::Key_F9);
        user.choose("Clear breakpoints");
        for (int round = 0; round < 5; ++round) {
            user.press(Qt::Key_Space);
            user.waitUntil([&, before = user.batch()] { return user.batch() > before + 2; });
            user.press(Qt::Key_Space);
            QVERIFY(awaitBothRanks(std::nullopt));
        }
        user.waitUntil([&] { return !user.run().status.warning.empty(); });
        VERIFY_CONTAINS(user.run().status.warning, "time out after 40");
    }

    void leavingAPausedProgramAsksWhatBecomesOfIt() {
        const Training training;
        DrivenWindow user;
        user.window().workbench().launch(training.request({"WORKERS=0"}));
        awaitPause(user, 0);
        const std::filesystem::path trace = user.viewState().openPath;
        for (const Qt::Key key : {Qt::Key_Q, Qt::Key_W, Qt::Key_D}) {
            user.press(key, Qt::ControlModifier);
            user.click("Cancel");
        }
        user.drop(training.folder / "pictures/0.png");
        user.click("Cancel");
        QVERIFY(user.window().isVisible() && user.run().status.phase == Phase::Paused);
        QCOMPARE(training.steps(), 0);

        user.press(Qt::Key_W, Qt::ControlModifier);
        user.click("Let it run on");
        QVERIFY(!user.viewState().run);
        awaitFact([&] { return training.steps() > 0; });

        user.open(trace);
        awaitPhase(user, Phase::Running);
        user.press(Qt::Key_Space);
        awaitPause(user);
        user.press(Qt::Key_Q, Qt::ControlModifier);
        user.click("End it");
        awaitFact([&] { return !user.window().isVisible(); });
        QCOMPARE(::kill(training.pid(), 0), -1);
    }

    void theWindowStaysForAProgramThatWillNotEnd() {
        const Folder folder;
        const char* loop = "import signal, time, torch\n"
                           "signal.signal(signal.SIGTERM, lambda *_: open('asked', 'w'))\n"
                           "for _ in torch.utils.data.DataLoader(range(1000)): time.sleep(0.1)";
        DrivenWindow user;
        user.window().workbench().launch({.command = {testPython(), "-c", loop}, .folder = folder.path()});
        awaitPause(user, 0);
        user.window().close();
        user.click("End it");
        awaitFact([&] { return std::filesystem::exists(folder / "asked"); });
        QVERIFY(user.window().isVisible());
        user.click("Kill it");
        awaitFact([&] { return !user.window().isVisible(); });
    }

    void theProgramRunsOnWhenTheWindowIsKilled() {
        const Training training;
        QProcess window;
        training.start(window, {"debug"});
        awaitFact([&] { return training.pid() > 0; });
        DrivenWindow second;
        second.open(training.folder / "run.lstrace");
        awaitPause(second, 0);
        VERIFY_CONTAINS(second.run().status.text, "under another window's control");
        second.press(Qt::Key_W, Qt::ControlModifier);
        QCOMPARE(training.steps(), 0);

        window.kill();
        window.waitForFinished();
        training.expectToRunOn();
        awaitFact([&] {
            return wholeText(outputPathFor(training.folder / "run.lstrace")).find("Saved") != std::string::npos;
        });
        second.open(training.folder / "run.lstrace");
        QCOMPARE(second.run().status.text, "Finished");
        QVERIFY(!second.run().values);
        VERIFY_CONTAINS(second.run().valuesAbsence, "--keep-contents");
    }

    void theProgramRunsOnWhenTheRecorderIsKilled() {
        const Training training;
        QProcess recorder;
        recorder.setStandardOutputFile(QProcess::nullDevice());
        training.start(recorder, {"record", "--paused", "--keep-contents"});
        awaitFact([&] { return training.pid() > 0; });
        DrivenWindow user;
        user.open(training.folder / "run.lstrace");
        awaitPause(user, 0);
        user.press(Qt::Key_Right);
        awaitPause(user, 1);

        recorder.kill();
        recorder.waitForFinished();
        training.expectToRunOn();
        awaitPhase(user, Phase::Ended);

        DrivenWindow later;
        later.open(training.folder / "run.lstrace");
        later.press(Qt::Key_Home);
        QCOMPARE(later.run().subtitle, "unfinished trace, with sample contents");
        QVERIFY(asText(later.run().values->values->fields().at(0).parts.at(0).data) ==
                wholeText(training.folder / "image-0-0"));
    }

    void saysWhyAProgramDoesNotStart() {
        const Folder folder;
        DrivenWindow user;
        for (const auto& [line, cause] : {std::pair{"no-such-program --fast", "no-such-program"},
                                          {"python train.py | tee log", "bash -c"},
                                          {"python 'train.py", "quote"}}) {
            user.window().workbench().launch({.commandLine = line, .folder = folder.path()});
            user.settle();
            VERIFY_CONTAINS(user.message(), cause);
        }
        QVERIFY(std::filesystem::is_empty(folder.path()));

        user.window().workbench().launch(
            {.commandLine = "sh -c 'echo 10%; printf \"\\r<b>no\" >&2; exit 3'", .folder = folder.path()});
        awaitPhase(user, Phase::Failed);
        user.settle();
        QCOMPARE(user.run().status.text, "Failed with exit status 3");
        VERIFY_CONTAINS(dynamic_cast<QPlainTextEdit&>(user.widget("The program's output")).toPlainText().toStdString(),
                        "10%\n<b>no");
    }
};

LOADERSCOPE_TEST(LiveProgramTest)

}  // namespace loaderscope::test

#include "live_program_test.moc"
