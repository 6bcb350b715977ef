#include "core/engine/device/gpu_watcher.h"

#include <condition_variable>

namespace loaderscope::inline engine {

GpuWatcher::GpuWatcher(std::function<void(std::shared_ptr<const GpuReadings>)> onReading)
    : thread_([onReading = std::move(onReading), library = GpuMonitor::defaultLibrary()](const std::stop_token& stop) {
          using namespace std::chrono_literals;
          GpuMonitor monitor(library);
          std::mutex mutex;
          std::condition_variable_any sleeper;
          std::unique_lock lock(mutex);
          while (!stop.stop_requested()) {
              const auto readings = std::make_shared<const GpuReadings>(monitor.read());
              onReading(readings);
              sleeper.wait_for(lock, stop, readings->has_value() ? 500ms : 30'000ms, [] { return false; });
          }
      }) {}

}  // namespace loaderscope::inline engine
