#pragma once

#include "core/base/result.h"

#include <cstddef>
#include <memory>
#include <span>

namespace loaderscope::inline engine {

class Device;
struct PictureCanvas;
struct PictureJob;

/// A point in a stream's work, as a CUDA event is. It may outlive its stream.
class Fence {
public:
    virtual ~Fence() = default;
    /// Whether the work before it has ended. Never blocks.
    virtual Result<bool> reached() = 0;
    virtual Result<void> wait() = 0;
};

/// Work that a device does in order, and later than the calls that ask for it. Any thread may use a stream.
/// Destroying it waits for its work.
class Stream {
public:
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    virtual ~Stream() = default;

    /// Counted from 1 on each device. Events use 0 for the host's order.
    std::uint64_t id() const { return id_; }
    const Device& device() const { return *device_; }

    /// Either end may be host memory or this device's. Both must stay valid and untouched until the copy ends.
    virtual Result<void> copy(std::byte* to, const std::byte* from, std::uint64_t bytes) = 0;
    /// Runs the picture kernel. The canvas's memory must stay valid until that ends; the jobs need not.
    virtual Result<void> preparePictures(const PictureCanvas& canvas, std::span<const PictureJob> jobs) = 0;
    /// Marks the end of the work asked for so far.
    virtual Result<std::shared_ptr<Fence>> mark() = 0;
    /// Holds later work back until the fence. The caller blocks only if the fence is another device's.
    virtual Result<void> waitFor(const std::shared_ptr<Fence>& fence) = 0;
    virtual Result<void> synchronize() = 0;

protected:
    explicit Stream(std::shared_ptr<Device> device);

private:
    std::shared_ptr<Device> device_;
    std::uint64_t id_;
};

/// Puts what `later` does next after all that `earlier` has been given. Null is the host: it blocks when it is
/// `later`, and has nothing outstanding when it is `earlier`.
Result<void> orderAfter(Stream* later, Stream* earlier);

}  // namespace loaderscope::inline engine
