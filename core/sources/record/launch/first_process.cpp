#include "core/sources/record/launch/first_process.h"

#include <unistd.h>

namespace loaderscope::inline sources {

FirstProcess::FirstProcess() : id_(static_cast<std::uint32_t>(::getppid())) {}

const std::optional<event::ProcessEnded>& FirstProcess::end() {
    if (child_) return child_->end();
    if (!endOfBlock_ && std::cmp_not_equal(::getppid(), id_)) endOfBlock_.emplace();
    return endOfBlock_;
}

void FirstProcess::signal(int number, std::optional<sigval> value) {
    if (child_) return child_->signal(number, value);
    if (!end()) ::kill(static_cast<pid_t>(id_), number);
}

void FirstProcess::finish() {
    if (child_) return child_->kill();
    if (!endOfBlock_) endOfBlock_.emplace();
}

}  // namespace loaderscope::inline sources
