#pragma once

#include "core/base/file.h"
#include "core/datasets/open_options.h"

#include <stop_token>
#include <sys/types.h>

namespace loaderscope::inline datasets {

/// The user's Python, serving their dataset. python/loaderscope/reader/serving.py is the other side.
class PythonProcess {
public:
    PythonProcess(std::string target, PythonOptions options, std::string split)
        : target_(std::move(target)), options_(std::move(options)), split_(std::move(split)) {}
    PythonProcess(const PythonProcess&) = delete;
    ~PythonProcess() { end(); }

    /// Has it make the dataset, and gives the description of that.
    Result<Bytes> start();
    /// A packed row, or nothing after an iterable's last. A crash or a hang is an error, and leaves it ended.
    Result<Bytes> ask(std::uint64_t sample, const std::stop_token& stop);
    bool isRunning() const { return process_ != 0; }
    /// With all that it has started. Returns the status that waitpid() gives.
    int end();

private:
    Result<void> spawn();
    /// `work` completes "the dataset hangs as it ...".
    Result<Bytes> awaitAnswer(std::string_view work, const std::stop_token& stop);
    bool hasEnded() const;
    /// ", at train.py:12 in load" if Python has written where it was; else empty.
    std::string lastPlace() const;

    const std::string target_;
    const PythonOptions options_;
    const std::string split_;
    Descriptor socket_;
    Descriptor stack_;     ///< Where Python writes its stack at a crash, or when asked.
    Descriptor lifeline_;  ///< The system ends the process as this closes, so also when we are killed.
    pid_t process_ = 0;
};

}  // namespace loaderscope::inline datasets
