#include "core/workbench/workbench.h"

#include "core/base/locations.h"
#include "core/datasets/writers/demo_dataset.h"
#include "core/output/output_guard.h"

#include <algorithm>

namespace loaderscope::inline workbench {
namespace {

using namespace std::chrono_literals;

/// How often a live run is looked at: while someone waits for it, while it runs, and while it seems to rest.
constexpr auto awaitedInterval = 3ms;
constexpr auto activeInterval = 16ms;
constexpr auto restingInterval = 500ms;
/// Events that only lengthen the timeline do not deserve every frame.
constexpr auto backgroundPublishInterval = 80ms;
/// Most moves end within this. Showing that one is under way would only flicker, and delay its result.
constexpr auto timeForQuickMove = 120ms;

}  // namespace

Workbench::Workbench(Listener listener)
    : listener_(std::move(listener)), pool_(std::clamp(std::thread::hardware_concurrency(), 2U, 8U)),
      gpuWatcher_([this](std::shared_ptr<const GpuReadings> readings) {
          const std::lock_guard lock(mutex_);
          gpus_ = std::move(readings);
          gpusChanged_ = true;
          posted_.notify_all();
      }),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

Workbench::~Workbench() {
    const std::lock_guard lock(mutex_);
    cancelOpening_.request_stop();
}

void Workbench::post(Command command) {
    const std::lock_guard lock(mutex_);
    commands_.push_back(std::move(command));
    ++commandsPosted_;
    posted_.notify_all();
}

std::uint64_t Workbench::commandsPosted() const {
    const std::lock_guard lock(mutex_);
    return commandsPosted_;
}

void Workbench::withSession(std::function<void(Session&)> use) {
    post([this, use = std::move(use)] {
        if (session_) use(*session_);
    });
}

void Workbench::tryWithSession(std::function<Result<void>(Session&)> use) {
    withSession([this, use = std::move(use)](Session& session) {
        const Result<void> done = use(session);
        refused_.reset();
        error_ = done ? std::nullopt : std::optional(done.error());
    });
}

void Workbench::withExplorer(std::function<void(DatasetExplorer&)> use) {
    withSession([use = std::move(use)](Session& session) {
        if (OpenDataset* open = session.source().dataset()) use(open->explorer);
    });
}

void Workbench::serve(const std::stop_token& stop) {
    auto publishedAt = std::chrono::steady_clock::now();
    bool stale = true;
    bool isOwed = false;
    std::optional<std::chrono::steady_clock::time_point> movingSince;
    while (!stop.stop_requested()) {
        std::deque<Command> commands;
        {
            const bool awaited = isOwed || (session_ && session_->progress());
            const auto interval = session_ && session_->isBusy()                                ? 0ms
                                  : awaited                                                     ? awaitedInterval
                                  : stale || !jobs_.empty() || (session_ && session_->active()) ? activeInterval
                                                                                                : restingInterval;
            std::unique_lock lock(mutex_);
            posted_.wait_for(lock, stop, interval, [&] { return !commands_.empty() || gpusChanged_; });
            commands.swap(commands_);
            stale = std::exchange(gpusChanged_, false) || stale;
        }
        if (!commands.empty()) confirmation_.clear();
        for (const Command& command : commands) {
            try {
                command();
            } catch (const std::bad_alloc&) {
                error_ = {.cause = "there is not enough memory for that",
                          .fix = "close other programs",
                          .kind = ErrorKind::OutOfMemory};
            }
            ++commandsDone_;
        }
        const bool hasJobEnded = finishJobs();
        if (session_) session_->setViewport(viewport_);
        const Session::Change change = session_ ? session_->advance(commands.empty()) : Session::Change::None;
        stale = stale || change != Session::Change::None;
        const auto now = std::chrono::steady_clock::now();
        isOwed = isOwed || !commands.empty() || hasJobEnded || change == Session::Change::Cursor;
        const bool isMoving = session_ && session_->run().batch() && session_->navigator().waiting();
        movingSince = isMoving ? std::optional(movingSince.value_or(now)) : std::nullopt;
        if (movingSince && now - *movingSince < timeForQuickMove) continue;
        if (std::exchange(isOwed, false) || (stale && now - publishedAt >= backgroundPublishInterval)) {
            const std::optional<Progress> awaited = session_ ? session_->progress() : std::nullopt;
            publish(awaited || jobs_.empty() ? awaited : Progress{jobs_.front().label});
            publishedAt = now;
            stale = false;
        }
    }
}

void Workbench::publish(std::optional<Progress> progress) {
    auto viewState = std::make_shared<ViewState>(ViewState{commandsDone_, std::move(progress), error_, confirmation_});
    viewState->comparison = comparison_;
    if (!error_) refused_.reset();
    viewState->refused = refused_;
    {
        const std::lock_guard lock(mutex_);
        viewState->gpus = gpus_;
    }
    if (session_) {
        viewState->openPath = session_->path();
        viewState->run = session_->viewState();
    }
    listener_(std::move(viewState));
}

void Workbench::openWith(std::string label, Opener opener) {
    std::stop_source cancel;
    {
        const std::lock_guard lock(mutex_);
        std::exchange(cancelOpening_, cancel).request_stop();
    }
    post([this, label = std::move(label), opener = std::move(opener), stop = cancel.get_token()] {
        error_.reset();
        if (stop.stop_requested()) return;
        publish(Progress{label});
        auto opened = opener(stop);
        if (stop.stop_requested()) return;
        if (!opened) {
            error_ = opened.error();
            return;
        }
        session_ = std::move(*opened);
        if (session_) session_->navigator().setBreakpoints(breakpoints_);
    });
}

void Workbench::open(const OpenRequest& request) {
    const std::string label = "Opening " + request.path.string();
    openWith(label, [this, label, request](const std::stop_token& stop) {
        auto nextPublishAt = std::chrono::steady_clock::now() + backgroundPublishInterval;
        auto opened = Session::open(request, [&](double fraction) {
            if (std::chrono::steady_clock::now() >= nextPublishAt) {
                publish(Progress{label, fraction});
                nextPublishAt = std::chrono::steady_clock::now() + backgroundPublishInterval;
            }
            return !stop.stop_requested();
        });
        if (!opened && !request.options.python && opened.error().kind != ErrorKind::NotFound &&
            !looksLikeTrace(request.path))
            refused_ = std::make_shared<const OpenRequest>(request);
        return opened;
    });
}

void Workbench::openDemo() {
    openWith("Making the sample dataset", [](const std::stop_token&) {
        return ensureDemoDataset(cacheFolder()).and_then([](const std::filesystem::path& path) {
            return Session::open({.path = path});
        });
    });
}

void Workbench::openExample(const std::string& name, bool fixed) {
    openWith("Running " + name,
             [name, fixed](const std::stop_token& stop) { return Session::openExample(name, fixed, stop); });
}

void Workbench::launch(const LaunchRequest& request) {
    openWith("Starting the program", [request](const std::stop_token& stop) { return Session::launch(request, stop); });
}

void Workbench::endProgram() {
    withSession([](Session& session) { session.source().endProgram(); });
}

void Workbench::close() {
    openWith("Closing", [](const std::stop_token&) { return Result<std::unique_ptr<Session>>(); });
}

void Workbench::cancel() {
    {
        const std::lock_guard lock(mutex_);
        cancelOpening_.request_stop();
    }
    post([this] { std::ranges::move(std::exchange(jobs_, {}), std::back_inserter(cancelledJobs_)); });
    withSession([this](Session& session) {
        if (OpenDataset* open = session.source().dataset(); open && open->explorer.lookup())
            return open->explorer.cancelLookup();
        if (!session.progress()) return;
        if (session.run().batch())
            session.navigator().goToNewestBatch();
        else
            session_.reset();
    });
}

void Workbench::dismissError() {
    post([this] { error_.reset(); });
}

void Workbench::setViewport(const Viewport& viewport) {
    post([this, viewport] { viewport_ = viewport; });
}

void Workbench::setBreakpoints(const Breakpoints& breakpoints) {
    post([this, breakpoints] {
        breakpoints_ = breakpoints;
        if (session_) session_->navigator().setBreakpoints(breakpoints);
    });
}

void Workbench::setPlaying(bool playing) {
    withSession([playing](Session& session) { session.navigator().setPlaying(playing); });
}

void Workbench::step(StepUnit unit, Direction direction) {
    tryWithSession([unit, direction](Session& session) { return session.source().step(unit, direction); });
}

void Workbench::goToBatch(std::uint64_t number) {
    tryWithSession([number](Session& session) { return session.source().goToBatch(number); });
}

void Workbench::goToNewestBatch() {
    withSession([](Session& session) { session.navigator().goToNewestBatch(); });
}

void Workbench::followLoader(std::optional<std::uint32_t> loader) {
    withSession([loader](Session& session) { session.navigator().followLoader(loader); });
}

void Workbench::seekTime(std::int64_t timeNs) {
    withSession([timeNs](Session& session) { session.navigator().seekTime(timeNs); });
}

void Workbench::seekEvent(Sequence sequence) {
    withSession([sequence](Session& session) { session.navigator().seekEvent(sequence); });
}

void Workbench::askWhatIf(const WhatIf& question) {
    withSession([question](Session& session) { session.run().whatIf.ask(question); });
}

void Workbench::askLines(const LinesQuestion& question) {
    withSession([question](Session& session) { session.run().linesQuestion = question; });
}

void Workbench::askPace(const std::optional<PaceSettings>& question) {
    withSession([question](Session& session) { session.run().paceQuestion = question; });
}

void Workbench::select(const Selection& selection) {
    withSession([selection](Session& session) { session.navigator().select(selection); });
}

void Workbench::reveal(NodeId node) {
    withSession([node](Session& session) { session.navigator().reveal(node); });
}

void Workbench::zoomTimeline(double factor, double anchor) {
    withSession([factor, anchor](Session& session) { session.run().timeline.zoom(factor, anchor); });
}

void Workbench::panTimeline(double distance) {
    withSession([distance](Session& session) { session.run().timeline.pan(distance); });
}

void Workbench::showWholeTimeline() {
    withSession([](Session& session) { session.run().timeline.showAll(); });
}

void Workbench::showSpace(SpaceId space) {
    withSession([space](Session& session) { session.run().shownSpace = space; });
}

void Workbench::compareFromCursor(bool isOn) {
    withSession([isOn](Session& session) {
        OpenRun& run = session.run();
        run.chosenBaseline = isOn ? std::optional(Baseline::atCursor(run.index)) : std::nullopt;
    });
}

void Workbench::toggleFold(const std::string& fold) {
    withSession([fold](Session& session) { session.toggleFold(fold); });
}

void Workbench::changeSettings(const LoaderSettings& settings) {
    tryWithSession([settings](Session& session) { return session.source().changeSettings(settings); });
}

void Workbench::reopenDataset(std::function<void(OpenOptions&)> change) {
    withSession([this, change = std::move(change)](Session& session) {
        const OpenDataset* shown = session.source().dataset();
        if (!shown) return;
        OpenRequest request{shown->dataset->info().path, shown->options, *session.source().settings()};
        change(request.options);
        open(request);
    });
}

void Workbench::filterSamples(const std::string& filter) {
    withExplorer([filter](DatasetExplorer& explorer) { explorer.setFilter(filter); });
}

void Workbench::setScanPaused(bool paused) {
    withExplorer([paused](DatasetExplorer& explorer) { explorer.setScanPaused(paused); });
}

void Workbench::goToSample(const std::string& indexOrKey) {
    withExplorer([indexOrKey](DatasetExplorer& explorer) { explorer.lookUp(indexOrKey); });
}

void Workbench::saveSample(const SaveRequest& request) {
    tryWithSession([this, request](Session& session) -> Result<void> {
        const OpenDataset* open = session.source().dataset();
        if (!open) return {};
        return loaderscope::saveSample(*open->dataset, request).map([&] {
            confirmation_ = "Saved " + request.path.string();
        });
    });
}

void Workbench::checkDataset() {
    withExplorer(&DatasetExplorer::startCheck);
}

void Workbench::cancelCheck() {
    withExplorer(&DatasetExplorer::cancelCheck);
}

void Workbench::compareWith(const std::filesystem::path& earlier) {
    tryWithSession([this, earlier](const Session& session) {
        return session.compareWith(earlier).map([&](Session::ComparisonJob compare) {
            startJob("Comparing with " + earlier.string(), [compare = std::move(compare)] {
                return compare().map([](RunComparison done) {
                    return Outcome{{}, std::make_shared<const RunComparison>(std::move(done))};
                });
            });
        });
    });
}

void Workbench::saveFile(const std::filesystem::path& path, std::function<Result<void>()> write) {
    post([this, path, write = std::move(write)] {
        const OpenDataset* open = session_ ? session_->source().dataset() : nullptr;
        startJob("Saving " + path.string(),
                 [path, write, dataset = open ? open->dataset : nullptr]() -> Result<Outcome> {
                     LS_TRY(dataset ? checkNotInDataset(path, *dataset) : checkNotARun(path));
                     LS_TRY(write());
                     return Outcome{"Saved " + path.string()};
                 });
    });
}

void Workbench::startJob(std::string label, std::function<Result<Outcome>()> job) {
    jobs_.push_back({std::move(label), std::async(std::launch::async, std::move(job))});
}

bool Workbench::finishJobs() {
    const auto hasEnded = [](const Job& job) { return job.outcome.wait_for(0s) == std::future_status::ready; };
    std::erase_if(cancelledJobs_, hasEnded);
    const auto job = std::ranges::find_if(jobs_, hasEnded);
    if (job == jobs_.end()) return false;
    const Result<Outcome> outcome = job->outcome.get();
    jobs_.erase(job);
    refused_.reset();
    error_ = outcome ? std::nullopt : std::optional(outcome.error());
    confirmation_ = outcome ? outcome->confirmation : "";
    if (outcome && outcome->comparison) comparison_ = outcome->comparison;
    return true;
}

void Workbench::saveTrace(const std::filesystem::path& path) {
    tryWithSession([this, path](Session& session) {
        return session.saveTrace(path).map([&] { confirmation_ = "Saved " + path.string(); });
    });
}

}  // namespace loaderscope::inline workbench
