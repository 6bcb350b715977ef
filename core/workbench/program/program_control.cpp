#include "core/workbench/program/program_control.h"

#include "core/state/catalog.h"

#include <algorithm>

namespace loaderscope {

std::unique_ptr<ProgramControl> ProgramControl::find(const Catalog& catalog) {
    const std::filesystem::path folder = catalog.attribute(gateFolderAttribute);
    const std::uint64_t token = std::strtoull(std::string(catalog.attribute(gateTokenAttribute)).c_str(), nullptr, 10);
    Result<Gate> gate = Gate::open(folder, token);
    return gate && gate->isRecording() ? std::make_unique<ProgramControl>(std::move(*gate), folder) : nullptr;
}

void ProgramControl::look() {
    if (!isRecording_) return;
    if (!isAttached_ && gate_.tryLock()) {
        isAttached_ = true;
        gate_[&ls_gate::is_watched] = 1;
    }
    if (isAttached_ && gate_[&ls_gate::untaken_values].exchange(0) > 0) captured_.takeFrom(folder_ / LS_VALUES_FOLDER);
    isRecording_ = gate_.isRecording();
}

void ProgramControl::play(Followed loader) {
    gate_[&ls_gate::is_holding] = 0;
    follow(loader);
    // A breakpoint on the very next batch can set is_holding again before every rank has seen it cleared.
    gate_.passArrivals();
}

void ProgramControl::pause() {
    follow(std::nullopt);
    gate_[&ls_gate::run_to_batch] = 0;
    gate_[&ls_gate::is_holding] = 1;
}

void ProgramControl::step(Followed loader) {
    follow(loader);
    gate_[&ls_gate::is_holding] = 1;
    gate_.passArrivals();
}

void ProgramControl::runTo(std::uint64_t batchNumber, Followed loader) {
    gate_[&ls_gate::run_to_batch] = batchNumber + 1;
    play(loader);
}

void ProgramControl::setBreakpoints(std::optional<std::uint64_t> batchNumber, std::optional<std::uint64_t> sample) {
    gate_[&ls_gate::stop_at_batch] = batchNumber ? *batchNumber + 1 : 0;
    if (const std::uint64_t coded = sample ? *sample + 1 : 0;
        gate_[&ls_gate::stop_at_sample].exchange(coded) != coded) {
        for (ls_gate_mark& mark : gate_.marks()) Gate::Word(mark.batch) = 0;
    }
}

void ProgramControl::stopAt(const event::BatchBegan& batch) {
    const auto id = static_cast<std::uint64_t>(batch.batch);
    if (std::ranges::any_of(gate_.marks(), [&](ls_gate_mark& mark) { return Gate::Word(mark.batch) == id; })) return;
    ls_gate_mark& mark = gate_.marks()[gate_[&ls_gate::marks_made]++ % LS_GATE_MARKS];
    Gate::Word(mark.loader) = static_cast<std::uint64_t>(batch.loader);
    Gate::Word(mark.batch_number) = batch.number;
    Gate::Word(mark.batch) = id;
}

std::optional<ProgramControl::Stop> ProgramControl::stop() const {
    const std::uint64_t cause = gate_[&ls_gate::stop];
    if (cause == LS_STOP_NONE || cause > LS_STOP_AS_ASKED) return std::nullopt;
    return Stop{static_cast<ls_gate_stop>(cause), BatchId{gate_[&ls_gate::stopped_batch].load()}};
}

void ProgramControl::forgetStop() {
    gate_[&ls_gate::stop] = LS_STOP_NONE;
    gate_[&ls_gate::run_to_batch] = 0;
}

ProgramControl::Ranks ProgramControl::ranks() const {
    const auto isHeld = [](ls_gate_loader& loader) { return Gate::Word(loader.arrived) > Gate::Word(loader.passed); };
    return {static_cast<std::uint64_t>(std::ranges::count_if(gate_.loaders(), isHeld)), gate_[&ls_gate::ranks],
            static_cast<std::int64_t>(gate_[&ls_gate::collective_timeout_ns].load())};
}

}  // namespace loaderscope
