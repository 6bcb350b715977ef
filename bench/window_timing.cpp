#include "bench/window_timing.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QThread>
#include <fmt/format.h>
#include <fstream>

namespace loaderscope::bench {

void waitUntil(const std::function<bool()>& condition) {
    for (int held = 0; held < 2; held = condition() ? held + 1 : 0) {
        QThread::usleep(200);
        QApplication::processEvents();
    }
}

void printTimes(std::string_view name, std::vector<double> ms) {
    std::ranges::sort(ms);
    fmt::print("{:<44}{:>9.1f} ms, at worst {:.1f}\n", name, ms.at(ms.size() / 2), ms.back());
}

void measure(std::string_view name, int count, const std::function<void()>& act, const std::function<void()>& prepare) {
    std::vector<double> ms;
    for (int round = 0; round < count; ++round) {
        if (prepare) prepare();
        QElapsedTimer timer;
        timer.start();
        act();
        ms.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
    }
    printTimes(name, std::move(ms));
}

void show(ui::MainWindow& window, const OpenRequest& request) {
    window.workbench().open(request);
    window.resize(1920, 1080);
    window.show();
    waitUntil([&] { return window.answered(); });
    if (!window.viewState()->run) qFatal("%s does not open", request.path.c_str());
}

void measureRepaint(ui::MainWindow& window, std::string_view name) {
    const auto repaint = [&] {
        for (QWidget* widget : window.findChildren<QWidget*>()) widget->update();
        QApplication::processEvents();
    };
    measure(fmt::format("{}: repaint the whole window", name), repeats, repaint,
            [&] { waitUntil([&] { return window.settled(); }); });
}

std::uint64_t memoryMebibytes(const char* which) {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && !word.starts_with(which);) {
    }
    std::uint64_t kibibytes = 0;
    status >> kibibytes;
    return kibibytes / KiB;
}

}  // namespace loaderscope::bench
