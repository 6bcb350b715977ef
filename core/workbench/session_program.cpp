#include "core/analysis/naming.h"
#include "core/workbench/session.h"

#include <fmt/format.h>

namespace loaderscope {

Result<std::unique_ptr<Session>> Session::launch(const LaunchRequest& request, const std::stop_token& stop) {
    LS_ASSIGN(const std::filesystem::path trace, launchRecording(request, stop));
    LS_ASSIGN(std::unique_ptr<Session> session, open({.path = trace}));
    session->playsOnArrival_ = !request.startsPaused;
    return session;
}

void Session::endProgram() {
    if (followed_ && followed_->status().isControlled) followed_->program()->end();
}

bool Session::followTrace() {
    if (!followed_) return false;
    if (!readingTrace_ && followed_->wasReplaced(run_->index)) readReplacedTrace();
    const bool wasControlled = followed_->status().isControlled;
    const bool wasGrowing = followed_->isGrowing();
    const bool hasChanged = followed_->look(run_->index);
    navigator().setGrowing(followed_->isGrowing());
    if (readingTrace_) return hasChanged;
    if (followed_->status().isControlled && !wasControlled) navigator().setProgram(followed_->program());
    if (followed_->isGrowing() && !wasGrowing && arrivedAt_ == run_->index.cursor()) navigator().trackHead();
    return hasChanged;
}

void Session::readReplacedTrace() {
    Result<TraceReader> trace = TraceReader::open(path_);
    if (!trace || trace->eventCount() == 0) return;
    auto run = std::make_unique<Run>(std::move(*trace), nullptr, 0);
    run->index.catchUp(std::chrono::milliseconds(1));
    const auto tokenOf = [](const Run& one) { return one.index.catalog().attribute(gateTokenAttribute); };
    if (tokenOf(*run) != tokenOf(*run_)) followed_.emplace(path_);
    run->navigator.setBreakpoints(navigator().breakpoints());
    run->navigator.followLoader(navigator().followedLoader());
    run_ = std::move(run);
    preview_ = {};
    requestedBatch_.reset();
    readingTrace_ = true;
}

bool Session::arriveInGrowingTrace() {
    if (!followed_) return false;
    navigator().setProgram(followed_->program());
    if (requestedBatch_ || !followed_->isGrowing()) return false;
    navigator().trackHead();
    if (std::exchange(playsOnArrival_, false)) navigator().setPlaying(true);
    return true;
}

void Session::describeValues(RunFrame& frame) {
    const BatchDetail* batch = navigator().batch();
    const ProgramControl* program = followed_ ? followed_->program() : nullptr;
    if (contents_ || !batch || frame.workspace != Workspace::Batches) return;
    const BatchId id = batch->record.start.batch;
    if (preview_.first != id || !preview_.second) {
        preview_ = {id, nullptr};
        std::optional<Bytes> bytes = program ? program->captured().read(id) : std::nullopt;
        if (const ByteSpan kept = batch->keptValues ? asBytes(*batch->keptValues) : ByteSpan(); !bytes && !kept.empty())
            bytes.emplace(kept.begin(), kept.end());
        if (bytes) {
            Result<std::unique_ptr<BatchValues>> values = BatchValues::read(std::move(*bytes), batch->slots.size());
            if (values) preview_.second = std::make_shared<const BatchPreview>(std::move(*values));
            if (!values) frame.valuesAbsence = asSentence(values.error().cause);
        }
    }
    frame.values = preview_.second;
    if (frame.values || !frame.valuesAbsence.empty()) return;
    frame.valuesAbsence = frame.status.isControlled
                              ? "This batch's values were not copied. Pause, and each batch that you step to is."
                              : "This trace holds no values. To see them, run the program with `loaderscope debug`, or "
                                "record it with --keep-contents.";
}

std::vector<std::string> Session::loaderNames() const {
    const Catalog& catalog = run_->index.catalog();
    std::vector<std::string> names;
    for (const auto& [id, loader] : catalog.loaders) {
        if (loader.rank != catalog.loaders.begin()->second.rank) continue;
        const std::size_t number = run_->index.history().loaderNumber(id);
        const auto made = catalog.loaderStacks.find(id);
        const StackFrame* maker = made == catalog.loaderStacks.end() ? nullptr : catalog.site(made->second);
        names.resize(std::max(names.size(), number + 1));
        names[number] = maker ? fmt::format("{}, made at {}", loader.name, placeName(*maker)) : loader.name;
    }
    return names;
}

}  // namespace loaderscope
