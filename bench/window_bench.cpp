// Times the real window at 1920×1080. It needs a display, such as Xvfb's.

#include "bench/window_timing.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QTemporaryDir>
#include <fmt/format.h>

namespace loaderscope::bench {
namespace {

constexpr const char* usage = R"(usage: window_bench MODE ARGUMENT...
  steps DATASET       launching, stepping and repainting
  launch PATH         only the seconds from launch to the first picture
  trace TRACE         opening, seeking, repainting and memory
  graph OBJECTS       stepping through an ownership graph of that size
  hour DATASET        memory over the batches of an hour's playing
  follow COMMAND...   how far the window is behind `python bench/stamped_loop.py`, by absolute paths
)";

/// In a process of its own, with an empty cache.
double secondsToFirstPicture(const char* path) {
    const QTemporaryDir emptyCache;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("XDG_CACHE_HOME", emptyCache.path());
    QProcess child;
    child.setProcessEnvironment(environment);
    QElapsedTimer timer;
    timer.start();
    child.start(QApplication::applicationFilePath(), {"first-picture", path});
    if (!child.waitForReadyRead()) qFatal("the window did not open");
    const double seconds = static_cast<double>(timer.nsecsElapsed()) / 1e9;
    child.waitForFinished();
    return seconds;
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
    measureRepaint(window, name);
}

void measureSteps(const char* dataset) {
    std::vector<double> launchesMs(7);
    std::ranges::generate(launchesMs, [&] { return 1000 * secondsToFirstPicture(dataset); });
    printTimes("launch to the first batch's pictures", launchesMs);
    ui::MainWindow window;
    show(window, {.path = dataset});
    measureWorkspace(window, Workspace::Batches, "Batches");
    measureWorkspace(window, Workspace::Data, "Data");
    measureWorkspace(window, Workspace::Memory, "Memory");
    measureWorkspace(window, Workspace::Ownership, "Ownership");
}

void showFirstPicture(const char* path) {
    ui::MainWindow window;
    show(window, {.path = path});
    fmt::print("shown\n");
    std::ignore = std::fflush(stdout);
}

}  // namespace
}  // namespace loaderscope::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only our own bugs throw
    using namespace loaderscope::bench;
    const QApplication application(argc, argv);
    const std::map<std::string, std::function<void(const char*)>> modes{
        {"steps", measureSteps},
        {"launch", [](const char* path) { fmt::print("{:.3f}\n", secondsToFirstPicture(path)); }},
        {"first-picture", showFirstPicture},
        {"trace", measureTrace},
        {"graph", [](const char* count) { measureGraph(std::stoull(count)); }},
        {"hour", measureLongPlay},
        {"follow", [&](const char*) { measureFollowing({argv + 2, argv + argc}); }}};
    if (argc < 3 || !modes.contains(argv[1])) {
        fmt::print(stderr, "{}", usage);
        return 2;
    }
    loaderscope::ui::applyTheme(loaderscope::ui::ThemeChoice::Dark);
    modes.at(argv[1])(argv[2]);
    return 0;
}
