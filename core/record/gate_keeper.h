#pragma once

#include "core/events/run_events.h"
#include "core/record/gate.h"

namespace loaderscope {

/// The recorder's care of the gate: no program stays held for a window that has gone.
class GateKeeper {
public:
    /// A control file's gate, before the program starts.
    static ls_gate initialGate(bool startsPaused, bool keepsValues);
    static Result<GateKeeper> open(const std::filesystem::path& logFolder, const ls_gate& initial);

    std::vector<Attribute> attributes() const;
    void look();
    bool isWatched() const { return gate_[&ls_gate::is_watched] != 0; }
    /// Whether a window has asked for the program's end since the last call.
    bool takeEndRequest() { return gate_[&ls_gate::end_requests].exchange(0) != 0; }
    /// Lets a program that is told to stop get on with that.
    void release() { gate_[&ls_gate::is_holding] = 0; }

private:
    GateKeeper(Gate gate, std::filesystem::path folder, int starter)
        : gate_(std::move(gate)), folder_(std::move(folder)), starter_(starter) {}

    Gate gate_;
    std::filesystem::path folder_;
    int starter_;  ///< The process that started the recorder. A first window is awaited only while that lives.
};

}  // namespace loaderscope
