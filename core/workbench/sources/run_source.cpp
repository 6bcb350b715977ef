#include "core/workbench/sources/run_source.h"

namespace loaderscope::inline workbench {

Result<void> RunSource::step(StepUnit unit, Direction direction) {
    run_->navigator.step(unit, direction);
    return {};
}

Result<void> RunSource::goToBatch(std::uint64_t number) {
    run_->navigator.goToBatch(number);
    return {};
}

}  // namespace loaderscope::inline workbench
