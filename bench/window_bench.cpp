// Times the real window at 1920×1080 on a dataset: launch, steps and repaints. It needs a display, such as Xvfb's.

#include "ui/shell/main_window.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QTemporaryDir>
#include <QThread>
#include <fmt/format.h>

namespace loaderscope {
namespace {

constexpr int launches = 7;
constexpr int repeats = 40;

/// Twice in a row, since painting an answer is what asks for its pictures.
void waitUntil(const std::function<bool()>& condition) {
    for (int held = 0; held < 2; held = condition() ? held + 1 : 0) {
        QThread::usleep(200);
        QApplication::processEvents();
    }
}

/// `prepare` is not timed.
void measure(std::string_view name, int count, const std::function<void()>& act,
             const std::function<void()>& prepare = {}) {
    std::vector<double> ms;
    for (int round = 0; round < count; ++round) {
        if (prepare) prepare();
        QElapsedTimer timer;
        timer.start();
        act();
        ms.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
    }
    std::ranges::sort(ms);
    fmt::print("{:<44}{:>9.1f}{:>9.1f}\n", name, ms[ms.size() / 2], ms.back());
}

void showFirstBatch(ui::MainWindow& window, const char* dataset) {
    window.workbench().open({.path = dataset});
    window.resize(1920, 1080);
    window.show();
    waitUntil([&] { return window.answered(); });
    if (!window.frame()->run || !window.frame()->run->batch) qFatal("%s gives no batch", dataset);
}

void measureLaunch(const char* dataset) {
    std::optional<QTemporaryDir> emptyCache;
    std::optional<QProcess> child;
    const auto launch = [&] {
        child->start(QApplication::applicationFilePath(), {dataset, "--first-batch-only"});
        if (!child->waitForReadyRead()) qFatal("the window did not open");
    };
    const auto endChild = [&] {
        if (child) child->waitForFinished();
    };
    measure("launch to the first batch's pictures", launches, launch, [&] {
        endChild();
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("XDG_CACHE_HOME", emptyCache.emplace().path());
        child.emplace().setProcessEnvironment(environment);
    });
    endChild();
}

void measureWorkspace(ui::MainWindow& window, Workspace workspace, std::string_view name) {
    const auto rest = [&] { waitUntil([&] { return window.settled(); }); };
    const auto stepping = [&](Direction direction) {
        return [&window, direction] {
            window.workbench().step(StepUnit::Batch, direction);
            waitUntil([&] { return window.answered(); });
        };
    };
    window.showWorkspace(workspace);
    window.workbench().goToBatch(0);
    measure(fmt::format("{}: step forward", name), repeats, stepping(Direction::Forward), rest);
    measure(fmt::format("{}: step back", name), repeats, stepping(Direction::Back), rest);
    window.workbench().goToNewestBatch();
    measure(fmt::format("{}: step past the newest batch", name), repeats, stepping(Direction::Forward), rest);
    const auto repaint = [&] {
        for (QWidget* widget : window.findChildren<QWidget*>()) widget->update();
        QApplication::processEvents();
    };
    measure(fmt::format("{}: repaint the whole window", name), repeats, repaint, rest);
}

}  // namespace
}  // namespace loaderscope

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only our own bugs throw
    using namespace loaderscope;
    const QApplication application(argc, argv);
    if (argc < 2) {
        fmt::print(stderr, "usage: window_bench DATASET\n");
        return 2;
    }
    const bool isChild = argc > 2;
    if (!isChild) {
        fmt::print("{:<44}{:>9}{:>9}\n", "milliseconds", "median", "worst");
        measureLaunch(argv[1]);
    }
    ui::applyTheme(ui::ThemeChoice::Dark);
    ui::MainWindow window;
    showFirstBatch(window, argv[1]);
    if (isChild) {
        fmt::print("shown\n");
        return std::fflush(stdout);
    }
    measureWorkspace(window, Workspace::Batches, "Batches");
    measureWorkspace(window, Workspace::Data, "Data");
    measureWorkspace(window, Workspace::Memory, "Memory");
    measureWorkspace(window, Workspace::Ownership, "Ownership");
    return 0;
}
