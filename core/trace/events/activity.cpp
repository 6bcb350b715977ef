#include "core/trace/events/activity.h"

#include <utility>

namespace loaderscope::inline trace {
namespace {

thread_local Activity threadActivity;

}  // namespace

const Activity& currentActivity() {
    return threadActivity;
}

ScopedActivity::ScopedActivity(const Activity& activity) : outer_(std::exchange(threadActivity, activity)) {}

ScopedActivity::~ScopedActivity() {
    threadActivity = outer_;
}

}  // namespace loaderscope::inline trace
