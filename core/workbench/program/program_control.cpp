#include "core/workbench/program/program_control.h"

#include "core/trace/state/catalog.h"

#include <algorithm>

namespace loaderscope::inline workbench {

std::unique_ptr<ProgramControl> ProgramControl::find(const Catalog& catalog) {
    const std::filesystem::path folder = catalog.attribute(controlFolderAttribute);
    const std::uint64_t token =
        std::strtoull(std::string(catalog.attribute(controlTokenAttribute)).c_str(), nullptr, 10);
    Result<PauseControl> pausing = PauseControl::open(folder, token);
    return pausing && pausing->isRecording() ? std::make_unique<ProgramControl>(std::move(*pausing), folder) : nullptr;
}

void ProgramControl::look() {
    if (!isRecording_) return;
    if (!isAttached_ && pausing_.tryLock()) {
        isAttached_ = true;
        pausing_[&ls_pause_control::is_watched] = 1;
    }
    if (isAttached_ && pausing_[&ls_pause_control::untaken_values].exchange(0) > 0)
        captured_.takeFrom(folder_ / LS_VALUES_FOLDER);
    isRecording_ = pausing_.isRecording();
}

void ProgramControl::play(Followed loader) {
    pausing_[&ls_pause_control::is_holding] = 0;
    follow(loader);
    // A breakpoint on the very next batch can set is_holding again before every rank has seen it cleared.
    pausing_.passArrivals();
}

void ProgramControl::pause() {
    follow(std::nullopt);
    pausing_[&ls_pause_control::run_to_batch] = 0;
    pausing_[&ls_pause_control::is_holding] = 1;
}

void ProgramControl::step(Followed loader) {
    follow(loader);
    pausing_[&ls_pause_control::is_holding] = 1;
    pausing_.passArrivals();
}

void ProgramControl::runTo(std::uint64_t batchNumber, Followed loader) {
    pausing_[&ls_pause_control::run_to_batch] = batchNumber + 1;
    play(loader);
}

void ProgramControl::setBreakpoints(std::optional<std::uint64_t> batchNumber, std::optional<std::uint64_t> sample) {
    pausing_[&ls_pause_control::stop_at_batch] = batchNumber ? *batchNumber + 1 : 0;
    if (const std::uint64_t coded = sample ? *sample + 1 : 0;
        pausing_[&ls_pause_control::stop_at_sample].exchange(coded) != coded) {
        for (ls_pause_mark& mark : pausing_.marks()) PauseControl::Word(mark.batch) = 0;
    }
}

void ProgramControl::stopAt(const event::BatchBegan& batch) {
    const auto id = static_cast<std::uint64_t>(batch.batch);
    if (std::ranges::any_of(pausing_.marks(),
                            [&](ls_pause_mark& mark) { return PauseControl::Word(mark.batch) == id; }))
        return;
    ls_pause_mark& mark = pausing_.marks()[pausing_[&ls_pause_control::marks_made]++ % LS_PAUSE_MARKS];
    PauseControl::Word(mark.loader) = static_cast<std::uint64_t>(batch.loader);
    PauseControl::Word(mark.batch_number) = batch.number;
    PauseControl::Word(mark.batch) = id;
}

std::optional<ProgramControl::Stop> ProgramControl::stop() const {
    const std::uint64_t cause = pausing_[&ls_pause_control::stop];
    if (cause == LS_STOP_NONE || cause > LS_STOP_AS_ASKED) return std::nullopt;
    return Stop{static_cast<ls_pause_stop>(cause), BatchId{pausing_[&ls_pause_control::stopped_batch].load()}};
}

void ProgramControl::forgetStop() {
    pausing_[&ls_pause_control::stop] = LS_STOP_NONE;
    pausing_[&ls_pause_control::run_to_batch] = 0;
}

ProgramControl::Ranks ProgramControl::ranks() const {
    const auto isHeld = [](ls_pause_loader& loader) {
        return PauseControl::Word(loader.arrived) > PauseControl::Word(loader.passed);
    };
    return {static_cast<std::uint64_t>(std::ranges::count_if(pausing_.loaders(), isHeld)),
            pausing_[&ls_pause_control::ranks],
            static_cast<std::int64_t>(pausing_[&ls_pause_control::collective_timeout_ns].load())};
}

}  // namespace loaderscope::inline workbench
