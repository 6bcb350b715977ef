#include "core/base/units.h"
#include "core/engine/device/device.h"
#include "core/engine/device/pages.h"
#include "core/engine/device/picture_kernel.h"

#include <cstring>
#include <deque>
#include <fmt/format.h>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

namespace loaderscope::inline engine {
namespace {

/// The work of one stream. The GPU's mutex guards it.
class WorkQueue {
public:
    /// A wait for the first `awaitedCount` steps of another queue, or work.
    struct Step {
        std::shared_ptr<WorkQueue> awaited;
        std::uint64_t awaitedCount = 0;
        std::function<void()> work;
    };

    std::uint64_t doneCount() const { return doneCount_; }
    std::uint64_t issuedCount() const { return doneCount_ + steps_.size(); }

    void push(Step step) {
        steps_.push_back(std::move(step));
        if (steps_.size() > maxWaitingSteps) runUntil(doneCount_ + 1);
    }

    /// A step only ever awaits earlier ones, so the recursion ends.
    void runUntil(std::uint64_t count) {
        for (; doneCount_ < count; ++doneCount_, steps_.pop_front()) {
            const Step& step = steps_.front();
            if (step.awaited) step.awaited->runUntil(step.awaitedCount);
            if (step.work) step.work();
        }
    }

    void runAll() { runUntil(issuedCount()); }

private:
    static constexpr std::size_t maxWaitingSteps = 1024;

    std::deque<Step> steps_;
    std::uint64_t doneCount_ = 0;
};

/// What the device, its streams, its fences and its mappings have in common.
struct SimulatedState {
    std::mutex mutex;
    std::set<WorkQueue*> queues;
    std::uint64_t usedBytes = 0;
    std::uint64_t nextAddress = 0x2000'0000'0000;
};

struct SimulatedFence final : Fence {
    SimulatedFence(std::shared_ptr<SimulatedState> state, std::shared_ptr<WorkQueue> marked)
        : gpu(std::move(state)), queue(std::move(marked)), count(queue->issuedCount()) {}

    /// Time passes between polls: the first finds unfinished work unfinished, and the next finds it done.
    Result<bool> reached() override {
        const std::lock_guard lock(gpu->mutex);
        const bool wasReached = queue->doneCount() >= count;
        queue->runUntil(count);
        return wasReached;
    }

    Result<void> wait() override {
        LS_TRY(reached());
        return {};
    }

    const std::shared_ptr<SimulatedState> gpu;
    const std::shared_ptr<WorkQueue> queue;
    const std::uint64_t count;
};

class SimulatedStream final : public Stream {
public:
    SimulatedStream(std::shared_ptr<Device> device, std::shared_ptr<SimulatedState> gpu)
        : Stream(std::move(device)), gpu_(std::move(gpu)) {
        const std::lock_guard lock(gpu_->mutex);
        gpu_->queues.insert(queue_.get());
    }

    ~SimulatedStream() override {
        const std::lock_guard lock(gpu_->mutex);
        queue_->runAll();
        gpu_->queues.erase(queue_.get());
    }

    Result<void> copy(std::byte* to, const std::byte* from, std::uint64_t bytes) override {
        const std::lock_guard lock(gpu_->mutex);
        if (bytes > 0) queue_->push({.work = [=] { std::memmove(to, from, bytes); }});
        return {};
    }

    Result<void> preparePictures(const PictureCanvas& canvas, std::span<const PictureJob> jobs) override {
        const std::lock_guard lock(gpu_->mutex);
        queue_->push({.work = [canvas, kept = std::vector(jobs.begin(), jobs.end())] {
            preparePicturesOnHost(canvas, kept.data(), kept.size());
        }});
        return {};
    }

    Result<std::shared_ptr<Fence>> mark() override {
        const std::lock_guard lock(gpu_->mutex);
        return std::make_shared<SimulatedFence>(gpu_, queue_);
    }

    Result<void> waitFor(const std::shared_ptr<Fence>& fence) override {
        const auto* own = dynamic_cast<const SimulatedFence*>(fence.get());
        if (!own || own->gpu != gpu_) return fence->wait();
        const std::lock_guard lock(gpu_->mutex);
        queue_->push({.awaited = own->queue, .awaitedCount = own->count});
        return {};
    }

    Result<void> synchronize() override {
        const std::lock_guard lock(gpu_->mutex);
        queue_->runAll();
        return {};
    }

private:
    const std::shared_ptr<SimulatedState> gpu_;
    const std::shared_ptr<WorkQueue> queue_ = std::make_shared<WorkQueue>();
};

class SimulatedMapping final : public DeviceMapping {
public:
    SimulatedMapping(std::shared_ptr<SimulatedState> gpu, std::unique_ptr<DeviceMapping> pages, std::uint64_t address,
                     std::uint64_t chargedBytes)
        : gpu_(std::move(gpu)), pages_(std::move(pages)), address_(address), chargedBytes_(chargedBytes) {}

    /// Like cudaFree, it waits for the whole device.
    ~SimulatedMapping() override {
        const std::lock_guard lock(gpu_->mutex);
        for (WorkQueue* queue : gpu_->queues) queue->runAll();
        gpu_->usedBytes -= chargedBytes_;
    }

    std::byte* data() const override { return pages_->data(); }
    std::uint64_t address() const override { return address_; }

private:
    std::shared_ptr<SimulatedState> gpu_;
    std::unique_ptr<DeviceMapping> pages_;
    std::uint64_t address_;
    std::uint64_t chargedBytes_;
};

class SimulatedGpu final : public Device {
public:
    explicit SimulatedGpu(std::uint64_t capacityBytes)
        : Device({.kind = DeviceKind::SimulatedGpu, .name = "Simulated GPU", .capacityBytes = capacityBytes}) {}

    Result<std::unique_ptr<DeviceMapping>> map(std::uint64_t bytes) override {
        const std::lock_guard lock(state_->mutex);
        if (const std::uint64_t freeBytes = *info().capacityBytes - state_->usedBytes; bytes > freeBytes) {
            return fail(
                {.cause = fmt::format("cannot allocate {} with {} free", formatBytes(bytes), formatBytes(freeBytes)),
                 .kind = ErrorKind::OutOfMemory});
        }
        LS_ASSIGN(auto pages, mapPages(bytes, PageUse::Sparse));
        const std::uint64_t address = state_->nextAddress;
        state_->nextAddress += (bytes + addressAlignment - 1) / addressAlignment * addressAlignment;
        state_->usedBytes += bytes;
        return std::make_unique<SimulatedMapping>(state_, std::move(pages), address, bytes);
    }

    Result<std::unique_ptr<DeviceMapping>> mapPinned(std::uint64_t bytes) override {
        LS_ASSIGN(auto pages, mapPages(bytes, PageUse::Dense));
        const std::uint64_t address = pages->address();
        return std::make_unique<SimulatedMapping>(state_, std::move(pages), address, 0);
    }

    Result<std::shared_ptr<Stream>> createStream() override {
        return std::make_shared<SimulatedStream>(shared_from_this(), state_);
    }

    Result<DeviceUsage> usage() const override {
        const std::lock_guard lock(state_->mutex);
        return DeviceUsage{.usedBytes = state_->usedBytes, .totalBytes = *info().capacityBytes};
    }

private:
    static constexpr std::uint64_t addressAlignment = 2 * MiB;

    const std::shared_ptr<SimulatedState> state_ = std::make_shared<SimulatedState>();
};

}  // namespace

std::shared_ptr<Device> openSimulatedGpu(std::uint64_t capacityBytes) {
    return std::make_shared<SimulatedGpu>(capacityBytes);
}

}  // namespace loaderscope::inline engine
