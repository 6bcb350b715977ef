#pragma once

#include "core/base/result.h"
#include "core/trace/events/run_events.h"

#include <csignal>
#include <filesystem>
#include <sys/types.h>

namespace loaderscope::inline sources {

/// A program that shares our standard streams. It is killed if it still runs when this goes.
class ChildProcess {
public:
    /// For one in a session of its own, with no input, and with its output in a new file.
    struct Apart {
        std::filesystem::path folder;
        std::filesystem::path output;
    };

    /// `environment` holds NAME=VALUE entries, which replace ours of the same name.
    static Result<ChildProcess> start(std::vector<std::string> command, std::vector<std::string> environment,
                                      const std::optional<Apart>& apart = std::nullopt);
    ChildProcess(ChildProcess&& other) noexcept : id_(std::exchange(other.id_, 0)), end_(other.end_) {}
    ChildProcess& operator=(ChildProcess&&) = delete;
    ~ChildProcess() { kill(); }

    std::uint32_t id() const { return static_cast<std::uint32_t>(id_); }
    /// Absent while it runs. Does not wait.
    const std::optional<event::ProcessEnded>& end();
    /// Does nothing once it has ended. `value` is that of a queued signal.
    void signal(int number, std::optional<sigval> value = std::nullopt);
    /// Returns once it has ended.
    void kill();
    /// Lets it run on after this goes.
    void letGo();

private:
    explicit ChildProcess(pid_t id) : id_(id) {}
    void reap(int options);

    pid_t id_;
    std::optional<event::ProcessEnded> end_;
};

}  // namespace loaderscope::inline sources
