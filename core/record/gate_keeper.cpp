#include "core/record/gate_keeper.h"

#include <random>
#include <unistd.h>

namespace loaderscope {
namespace {

/// What `is_watched` is until the first window comes, which sets it to 1.
constexpr std::uint64_t awaitsWindow = 2;

}  // namespace

ls_gate GateKeeper::initialGate(bool startsPaused, bool keepsValues) {
    std::random_device entropy;
    return {.token = std::uniform_int_distribution<std::uint64_t>(1)(entropy),
            .keeps_values = keepsValues,
            .is_watched = startsPaused ? awaitsWindow : 0,
            .is_holding = startsPaused};
}

Result<GateKeeper> GateKeeper::open(const std::filesystem::path& logFolder, const ls_gate& initial) {
    LS_ASSIGN(Gate gate, Gate::open(logFolder, initial.token));
    std::error_code failure;
    std::filesystem::create_directory(logFolder / LS_VALUES_FOLDER, failure);
    if (failure) return fail(systemError("make a folder there", logFolder, failure.value()));
    return GateKeeper(std::move(gate), logFolder, ::getppid());
}

std::vector<Attribute> GateKeeper::attributes() const {
    std::vector<Attribute> all{{gateFolderAttribute, folder_},
                               {gateTokenAttribute, std::to_string(gate_[&ls_gate::token])}};
    if (gate_[&ls_gate::keeps_values] != 0) all.push_back({contentsAttribute, "kept"});
    return all;
}

void GateKeeper::look() {
    if (gate_[&ls_gate::is_watched] == awaitsWindow && ::getppid() == starter_) return;
    // With the lock in hand, no window can attach halfway through.
    if ((!isWatched() && gate_[&ls_gate::is_holding] == 0) || !gate_.tryLock()) return;
    gate_.reset();
    gate_.unlock();
}

}  // namespace loaderscope
