#include "core/engine/device/stream.h"

#include "core/engine/device/device.h"

namespace loaderscope::inline engine {

Stream::Stream(std::shared_ptr<Device> device) : device_(std::move(device)), id_(++device_->streamsCreated_) {}

Result<void> orderAfter(Stream* later, Stream* earlier) {
    if (!earlier || later == earlier) return {};
    if (!later) return earlier->synchronize();
    LS_ASSIGN(const auto end, earlier->mark());
    return later->waitFor(end);
}

}  // namespace loaderscope::inline engine
