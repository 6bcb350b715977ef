// Times the Data workspace at 1920×1080 on a dataset that it makes. It needs a display, such as Xvfb's.

#include "core/base/atomic_file.h"
#include "core/datasets/writers/landscape.h"
#include "core/datasets/writers/tfrecord_writer.h"
#include "ui/data/sample_grid.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/canvas.h"

#include <QAbstractButton>
#include <QAbstractScrollArea>
#include <QApplication>
#include <QElapsedTimer>
#include <QScrollBar>
#include <QTemporaryDir>
#include <QThread>
#include <QWheelEvent>
#include <ctime>
#include <fmt/format.h>
#include <fstream>
#include <random>

namespace loaderscope {
namespace {

constexpr int recordsPerShard = 100'000;
constexpr int scrolledFrames = 300;

/// One shard of small JPEG pictures with labels, under as many names as it takes.
void writeShards(const std::filesystem::path& folder, int shards) {
    constexpr int differentRecords = 1000;
    Bytes records;
    for (int seed = 0; seed < differentRecords; ++seed) {
        const int label = seed % landscapeKinds;
        const Bytes jpeg = encodeJpeg(paintLandscape(66, 70 + seed % 23, label, seed), 30).value();
        appendTfRecord(
            records,
            encodeExample({bytesField("image", jpeg), numberField<std::int64_t>("label", {1}, {label})}).value());
    }
    const auto nameOf = [&](int shard) { return folder / fmt::format("train-{:05}-of-{:05}.tfrecord", shard, shards); };
    AtomicFile first = AtomicFile::create(nameOf(0)).value();
    for (int written = 0; written < recordsPerShard; written += differentRecords)
        if (!first.append(records)) qFatal("the temporary folder is full");
    first.commit().value();
    for (int shard = 1; shard < shards; ++shard) std::filesystem::create_hard_link(nameOf(0), nameOf(shard));
}

double millisecondsUntil(const std::function<bool()>& condition) {
    QElapsedTimer timer;
    timer.start();
    for (int held = 0; held < 2; held = condition() ? held + 1 : 0) {
        QThread::usleep(500);
        QApplication::processEvents();
    }
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double threadMilliseconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

double residentMegabytes() {
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word && word != "RssAnon:";) {
    }
    status >> kibibytes;
    return kibibytes * 1024 / 1e6;
}

void printSpread(std::string_view name, std::vector<double> ms) {
    std::ranges::sort(ms);
    fmt::print("{:<52}{:>9.1f} ms median,{:>7.1f} ms at the 95th percentile\n", name, ms[ms.size() / 2],
               ms[ms.size() * 95 / 100]);
}

void printFigure(std::string_view name, double value, std::string_view unit = "ms") {
    fmt::print("{:<52}{:>9.0f} {}\n", name, value, unit);
}

template <class Widget> Widget& named(const QWidget& window, const QString& name) {
    QList<Widget*> widgets = window.findChildren<Widget*>();
    std::ranges::stable_partition(widgets, &QWidget::isVisible);
    return **std::ranges::find(widgets, name, &QWidget::accessibleName);
}

/// A turn of the wheel and a paint for each frame of a 60 Hz display, then jumps to anywhere.
void measureScrolling(ui::MainWindow& window, const QString& layout, std::string_view when) {
    named<QAbstractButton>(window, layout).click();
    QWidget* list = &named<QWidget>(window, "Samples");
    if (const auto* table = qobject_cast<QAbstractScrollArea*>(list)) list = table->viewport();
    auto& bar = named<QScrollBar>(window, "Samples scroll bar");
    millisecondsUntil([&] { return window.answered(); });
    bar.setValue(bar.maximum() / 2);
    std::vector<double> wall;
    std::vector<double> cpu;
    for (int frame = 0; frame < scrolledFrames; ++frame) {
        QElapsedTimer timer;
        timer.start();
        const double before = threadMilliseconds();
        QWheelEvent turn({50, 50}, {}, {}, {0, -120}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(list, &turn);
        QApplication::processEvents();
        cpu.push_back(threadMilliseconds() - before);
        wall.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
        QThread::usleep(static_cast<unsigned long>(std::max(0.0, 1e6 / 60 - 1e3 * wall.back())));
    }
    const std::string name = fmt::format("{}, {}", layout.toStdString(), when);
    printSpread(name + ": a scrolled frame", wall);
    printSpread(name + ": its processor time", cpu);

    std::mt19937 random(1);
    std::vector<double> jumps(40);
    for (double& ms : jumps) {
        bar.setValue(static_cast<int>(random() % bar.maximum()));
        ms = millisecondsUntil([&] { return window.answered(); });
    }
    printSpread(name + ": a jump, until filled in", jumps);
}

void measure(const std::filesystem::path& folder) {
    ui::MainWindow window;
    window.resize(1920, 1080);
    window.show();
    millisecondsUntil([&] { return window.answered(); });
    const auto dataset = [&]() -> const DatasetView& { return window.viewState()->run->dataset; };
    const double emptyMegabytes = residentMegabytes();

    QElapsedTimer sinceOpening;
    sinceOpening.start();
    window.showWorkspace(Workspace::Data);
    window.workbench().open({.path = folder});
    const QList<QWidget*> widgets = window.findChildren<QWidget*>();
    const auto isGrid = [](QWidget* widget) { return dynamic_cast<ui::SampleGrid*>(widget) != nullptr; };
    const auto& list = dynamic_cast<ui::SampleGrid&>(**std::ranges::find_if(widgets, isGrid));
    printFigure("open, until the first pictures", millisecondsUntil([&] {
                    return !list.hotspots().empty() && list.hotspots().back().name.contains("JPEG");
                }));
    millisecondsUntil([&] { return dataset().index.complete; });
    printFigure(fmt::format("open, until all {} are indexed", formatCount(dataset().index.samples)),
                static_cast<double>(sinceOpening.elapsed()));
    for (const char* layout : {"Grid", "Table"}) measureScrolling(window, layout, "while scanning");
    millisecondsUntil([&] { return dataset().survey->complete; });
    printFigure("open, until all are scanned", static_cast<double>(sinceOpening.elapsed()));
    for (const char* layout : {"Grid", "Table"}) measureScrolling(window, layout, "at rest");

    sinceOpening.start();
    window.workbench().filterSamples("label == 3 and image.width > 80");
    printFigure("filter, until the first matches",
                millisecondsUntil([&] { return dataset().survey->matches && dataset().survey->matches->size() > 0; }));
    millisecondsUntil([&] { return dataset().survey->complete; });
    printFigure(fmt::format("filter, until all {} matches", formatCount(dataset().survey->matches->size())),
                static_cast<double>(sinceOpening.elapsed()));
    printFigure("memory beyond an empty window's", residentMegabytes() - emptyMegabytes, "MB");
}

}  // namespace
}  // namespace loaderscope

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a failure to make the dataset ends it
    using namespace loaderscope;
    const QTemporaryDir cache;
    const QTemporaryDir folder;
    qputenv("XDG_CACHE_HOME", cache.path().toLocal8Bit());
    const QApplication application(argc, argv);
    const int millions = argc > 1 ? QString(argv[1]).toInt() : 10;
    if (millions < 1 || millions > 1000) {
        fmt::print(stderr, "usage: data_bench [MILLIONS_OF_RECORDS]\n");
        return 2;
    }
    writeShards(folder.path().toStdString(), millions * (1'000'000 / recordsPerShard));
    ui::applyTheme(ui::ThemeChoice::Dark);
    measure(folder.path().toStdString());
    return 0;
}
