#pragma once

#include "core/base/result.h"
#include "core/events/run_events.h"

#include <sys/types.h>

namespace loaderscope {

/// A program that shares our standard streams. It is killed if it still runs when this goes.
class ChildProcess {
public:
    /// `environment` holds NAME=VALUE entries, which replace ours of the same name.
    static Result<ChildProcess> start(std::vector<std::string> command, std::vector<std::string> environment);
    ChildProcess(ChildProcess&& other) noexcept : id_(std::exchange(other.id_, 0)), end_(other.end_) {}
    ChildProcess& operator=(ChildProcess&&) = delete;
    ~ChildProcess() { kill(); }

    std::uint32_t id() const { return static_cast<std::uint32_t>(id_); }
    /// Absent while it runs. Does not wait.
    const std::optional<event::ProcessEnded>& end();
    /// Does nothing once it has ended.
    void signal(int number);
    /// Returns once it has ended.
    void kill();

private:
    explicit ChildProcess(pid_t id) : id_(id) {}
    void reap(int options);

    pid_t id_;
    std::optional<event::ProcessEnded> end_;
};

}  // namespace loaderscope
