#pragma once

#include "core/base/ids.h"
#include "core/sources/record/control/pause_control.h"
#include "core/trace/events/loader_events.h"
#include "core/trace/state/catalog.h"
#include "core/workbench/program/captured_batches.h"

namespace loaderscope::inline workbench {

/// A window's hold on a program that is being recorded on this machine. The program runs on when this goes.
class ProgramControl {
public:
    /// Null unless the trace's recorder is running here, as this user.
    static std::unique_ptr<ProgramControl> find(const Catalog& catalog);
    ProgramControl(PauseControl pausing, std::filesystem::path folder)
        : pausing_(std::move(pausing)), folder_(std::move(folder)) {}

    /// Attaches if no other window has, and takes the values that the program has copied.
    void look();
    bool isRecording() const { return isRecording_; }
    /// The commands are for when this is true.
    bool isAttached() const { return isAttached_ && isRecording_; }

    /// Counted among a rank's loaders. Absent for all of them.
    using Followed = std::optional<std::uint32_t>;
    void play(Followed loader);
    void pause();
    /// Lets through the batch that is held, and holds that loader's next.
    void step(Followed loader);
    void runTo(std::uint64_t batchNumber, Followed loader);
    void setBreakpoints(std::optional<std::uint64_t> batchNumber, std::optional<std::uint64_t> sample);
    /// For a batch whose sample was read before the breakpoint on it was set.
    void stopAt(const event::BatchBegan& batch);
    /// With SIGTERM the first time, and SIGKILL after that.
    void end() { ++pausing_[&ls_pause_control::end_requests]; }

    /// Whether it is held, or will be at its next batch.
    bool isHolding() const { return pausing_[&ls_pause_control::is_holding] != 0; }
    struct Stop {
        ls_pause_stop cause;
        BatchId batch;
    };
    /// The breakpoint that it has met.
    std::optional<Stop> stop() const;
    void forgetStop();

    struct Ranks {
        std::uint64_t held = 0;
        std::uint64_t all = 0;  ///< 0 without a process group.
        std::int64_t timeoutNs = 0;
    };
    Ranks ranks() const;
    const CapturedBatches& captured() const { return captured_; }

private:
    void follow(Followed loader) { pausing_[&ls_pause_control::followed] = loader ? *loader + 1 : 0; }

    PauseControl pausing_;
    std::filesystem::path folder_;
    CapturedBatches captured_;
    bool isRecording_ = true;
    bool isAttached_ = false;
};

}  // namespace loaderscope::inline workbench
