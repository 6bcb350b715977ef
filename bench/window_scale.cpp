// The window on long traces, large graphs and long runs.

#include "bench/window_timing.h"
#include "core/trace/events/event.h"
#include "core/trace/events/sink.h"
#include "core/trace/file/trace_writer.h"

#include <QTemporaryDir>
#include <fmt/format.h>
#include <random>

namespace loaderscope::bench {
namespace {

NodeId tensorOf(std::uint64_t number) {
    return NodeId{10 + 2 * number};
}

NodeId blockOf(std::uint64_t number) {
    return NodeId{11 + 2 * number};
}

/// A list of tensors, each with its buffer. Then each batch replaces the oldest few.
void writeGraphTrace(const std::filesystem::path& path, std::uint64_t objects) {
    constexpr std::uint64_t perBatch = 16;
    const auto writer = TraceWriter::create(path).value();
    std::int64_t nowNs = 0;
    const auto add = [&](auto what) { writer->append(Event({nowNs += 1000}, std::move(what))); };
    const SpaceId host{1};
    const LoaderId loader{2};
    const NodeId list{3};
    const auto make = [&](std::uint64_t number) {
        add(event::ObjectCreated{tensorOf(number), Role::Tensor, "Tensor", "image"});
        add(event::Allocated{blockOf(number), host, {}, (number % objects) * 4096, 4096, 4096});
        add(event::Linked{tensorOf(number), blockOf(number)});
        add(event::Linked{list, tensorOf(number)});
    };
    add(event::SourceDeclared{"bench", "graph", Evidence::Allocations | Evidence::Ownership | Evidence::Batches});
    add(event::SpaceDeclared{host, SpaceKind::Host, "Host"});
    add(event::LoaderCreated{loader, "loader"});
    add(event::ObjectCreated{list, Role::Owner, "List"});
    for (std::uint64_t number = 0; number < objects; ++number) make(number);
    for (std::uint64_t batch = 0; batch <= repeats; ++batch) {
        add(event::BatchBegan{BatchId{batch + 1}, loader, 0, batch});
        for (std::uint64_t old = batch * perBatch; old < (batch + 1) * perBatch; ++old) {
            add(event::Unlinked{list, tensorOf(old)});
            add(event::Freed{blockOf(old), tensorOf(old)});
            add(event::ObjectDestroyed{tensorOf(old)});
            make(objects + old);
        }
        add(event::BatchDelivered{BatchId{batch + 1}});
        add(event::BatchConsumed{BatchId{batch + 1}});
    }
    reportIfFailed(writer->finish());
}

}  // namespace

void measureTrace(const char* path) {
    ui::MainWindow window;
    measure("open to the first picture", 1, [&] { show(window, {.path = path}); });
    const auto rest = [&] { waitUntil([&] { return window.settled(); }); };
    window.workbench().showWholeTimeline();
    rest();
    fmt::print("{}\n", window.viewState()->run->transport.eventPosition);
    const TimeRange whole = window.viewState()->run->timeline.range;
    std::mt19937 random(1);
    for (const auto& [workspace, name] : {std::pair{Workspace::Batches, "Batches"},
                                          {Workspace::Memory, "Memory"},
                                          {Workspace::Ownership, "Ownership"}}) {
        window.showWorkspace(workspace);
        const auto seek = [&] {
            window.workbench().seekTime(whole.timeAt(std::uniform_real_distribution<>()(random)));
            waitUntil([&] { return window.answered(); });
        };
        measure(fmt::format("{}: seek anywhere", name), repeats, seek, rest);
        measure(fmt::format("{}: then the detail around it", name), repeats / 4, rest, seek);
        measureRepaint(window, name);
    }
    fmt::print("peak memory {} MiB\n", memoryMebibytes("VmHWM"));
}

void measureGraph(std::uint64_t objects) {
    const QTemporaryDir folder;
    const std::filesystem::path path = folder.filePath("graph.lstrace").toStdString();
    writeGraphTrace(path, objects);
    ui::MainWindow window;
    window.showWorkspace(Workspace::Ownership);
    show(window, {.path = path});
    fmt::print("{} objects and their buffers fold to {} nodes\n", objects,
               window.viewState()->run->ownership->graph.nodes.size());
    for (const bool selects : {false, true}) {
        // The newest of the first buffers lives to the end.
        if (selects) window.workbench().select(Selection::ofNode(blockOf(objects - 1)));
        for (const Direction direction : {Direction::Forward, Direction::Back}) {
            const std::string name = fmt::format("step {}{}", direction == Direction::Forward ? "forward" : "back",
                                                 selects ? ", a buffer selected" : "");
            measure(name, repeats, [&] {
                window.workbench().step(StepUnit::Batch, direction);
                waitUntil([&] { return window.answered(); });
            });
        }
    }
}

void measureLongPlay(const char* dataset) {
    // An hour's batches, with no time spent on their steps and only every eighth of them shown.
    constexpr std::uint64_t batchesInHour = 36'000;
    LoaderSettings settings = LoaderSettings::forWindow();
    settings.stepMs = 0;
    ui::MainWindow window;
    show(window, {.path = dataset, .settings = settings});
    for (std::uint64_t batch = 8; batch <= batchesInHour; batch += 8) {
        window.workbench().goToBatch(batch);
        waitUntil([&] { return window.answered(); });
        if (batch % (batchesInHour / 6) != 0) continue;
        fmt::print("{} minutes' batches, {}: {} MiB\n", batch / 600, window.viewState()->run->transport.eventPosition,
                   memoryMebibytes("VmRSS"));
    }
}

void measureFollowing(std::vector<std::string> command) {
    const QTemporaryDir folder;
    const std::filesystem::path path = folder.path().toStdString();
    ui::MainWindow window;
    window.resize(1920, 1080);
    window.show();
    window.workbench().launch({.command = std::move(command), .folder = path, .startsPaused = false});
    std::vector<double> agesMs;
    waitUntil([&] {
        if (window.viewState()->error) qFatal("%s", window.viewState()->error->describe().c_str());
        const std::optional<RunViewState>& run = window.viewState()->run;
        if (!run || !run->transport.batchNumber) return false;
        std::int64_t gotNs = 0;
        const Result<File> stamps = File::openForReading(path / "stamps");
        const std::uint64_t next = *run->transport.batchNumber + 1;
        // The picture is out of date from when the loop gets the next batch.
        const bool isStale =
            stamps && stamps->readExactly(next * sizeof gotNs, std::as_writable_bytes(std::span(&gotNs, 1)));
        agesMs.push_back(isStale ? static_cast<double>(monotonicNs() - gotNs) / 1e6 : 0);
        return !run->status.isLive();
    });
    printTimes("behind the program", std::move(agesMs));
}

}  // namespace loaderscope::bench
