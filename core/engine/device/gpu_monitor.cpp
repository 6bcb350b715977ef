#include "core/engine/device/gpu_monitor.h"

#include "core/base/bytes.h"
#include "core/base/owner.h"
#include "core/engine/device/nvml.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <dlfcn.h>
#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

using nvml::Status;

std::string explain(Status status) {
    const auto reason = [status] {
        switch (status) {
        case Status::NotSupported: return "the GPU or its driver does not support it";
        case Status::NoPermission: return "permission is denied";
        case Status::DriverNotLoaded: return "the NVIDIA driver is not loaded";
        case Status::FunctionNotFound: return "the library lacks a function";
        case Status::GpuLost: return "the GPU has fallen off the bus";
        case Status::DriverMismatch: return "the library and the driver are of different versions";
        default: return "the call failed";
        }
    };
    return fmt::format("{} (NVML error {})", reason(), static_cast<int>(status));
}

Result<void> checkNvml(Status status, std::string_view action) {
    if (status == Status::Success) return {};
    return fail({.cause = fmt::format("cannot {}: {}", action, explain(status)),
                 .fix = "check that nvidia-smi works",
                 .kind = ErrorKind::System});
}

/// A call's name does not tell the size of its entries. Read at a wrong size, they have ids that no process can have.
std::optional<std::vector<nvml::Process>> processesIn(const Bytes& entries, unsigned count) {
    constexpr std::uint32_t mostPids = 1 << 22;
    for (const std::size_t size : nvml::processEntrySizes) {
        std::vector<nvml::Process> found(count);
        for (std::size_t index = 0; index < count; ++index)
            found[index] = loadUnaligned<nvml::Process>(entries.data() + index * size);
        if (std::ranges::all_of(found, [](const nvml::Process& one) { return one.pid > 0 && one.pid < mostPids; }))
            return found;
    }
    return {};
}

}  // namespace

namespace nvml {

struct LibraryTraits {
    using Raw = void*;
    static constexpr Raw none = nullptr;
    static Result<void> free(Raw library) noexcept {
        if (::dlclose(library) == 0) return {};
        return fail({.cause = fmt::format("cannot unload NVML: {}", ::dlerror()), .kind = ErrorKind::System});
    }
};

/// nvmlInit gives out no value, so the call that undoes it stands for the resource.
struct InitialisationTraits {
    using Raw = Status (*)();
    static constexpr Raw none = nullptr;
    static Result<void> free(Raw shutDown) noexcept { return checkNvml(shutDown(), "shut NVML down"); }
};

}  // namespace nvml

class GpuMonitor::Session {
public:
    explicit Session(Handle<nvml::LibraryTraits> library) : library_(std::move(library)) {}

    static Result<std::unique_ptr<Session>> open(const std::string& path) {
        Handle<nvml::LibraryTraits> library(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
        if (!library) {
            return fail({.cause = fmt::format("cannot load NVML: {}", ::dlerror()),
                         .fix = "install the NVIDIA driver, or set LOADERSCOPE_NVML_LIBRARY to its libnvidia-ml.so.1",
                         .kind = ErrorKind::NotFound});
        }
        auto session = std::make_unique<Session>(std::move(library));
        LS_TRY(checkNvml(session->call("nvmlInit_v2"), "start NVML"));
        session->library_.adopt(Handle<nvml::InitialisationTraits>(session->find<>("nvmlShutdown")));
        return session;
    }

    Result<std::vector<GpuReading>> read() const {
        unsigned count = 0;
        LS_TRY(checkNvml(call("nvmlDeviceGetCount_v2", &count), "count the GPUs"));
        std::vector<GpuReading> gpus;
        gpus.reserve(count);
        for (unsigned index = 0; index < count; ++index) gpus.push_back(readGpu(index));
        return gpus;
    }

private:
    template <class... Arguments> auto find(const char* name) const -> Status (*)(Arguments...) {
        return reinterpret_cast<Status (*)(Arguments...)>(::dlsym(library_.get(), name));
    }

    /// The arguments must have exactly the types that NVML declares. Older drivers lack some functions.
    template <class... Arguments> Status call(const char* name, Arguments... arguments) const {
        const auto function = find<Arguments...>(name);
        return function ? function(arguments...) : Status::FunctionNotFound;
    }

    template <class Subject> std::optional<std::string> text(const char* function, Subject subject) const {
        std::array<char, 1024> letters{};
        const Status status = call(function, subject, letters.data(), static_cast<unsigned>(letters.size() - 1));
        if (status != Status::Success || letters.front() == '\0') return {};
        return letters.data();
    }

    GpuReading readGpu(unsigned index) const {
        GpuReading reading{.index = index};
        nvml::Gpu gpu = nullptr;
        if (const Status status = call("nvmlDeviceGetHandleByIndex_v2", index, &gpu); status != Status::Success) {
            reading.problem = "cannot reach the GPU: " + explain(status);
            return reading;
        }
        reading.name = text("nvmlDeviceGetName", gpu);
        reading.uuid = text("nvmlDeviceGetUUID", gpu);
        readMemory(gpu, reading);
        if (nvml::Utilization busy{}; call("nvmlDeviceGetUtilizationRates", gpu, &busy) == Status::Success) {
            reading.utilisation = busy.gpuPercent / 100.0;
        }
        reading.processes = readProcesses(gpu);
        return reading;
    }

    void readMemory(nvml::Gpu gpu, GpuReading& reading) const {
        const auto ask = [&](const char* function, auto memory) {
            const Status status = call(function, gpu, &memory);
            if (status == Status::Success) {
                reading.totalBytes = memory.total;
                reading.usedBytes = memory.used;
                reading.freeBytes = memory.free;
            }
            return status;
        };
        if (ask("nvmlDeviceGetMemoryInfo_v2", nvml::MemoryV2{}) == Status::Success) return;
        if (const Status status = ask("nvmlDeviceGetMemoryInfo", nvml::MemoryV1{}); status != Status::Success) {
            reading.problem = "cannot read the GPU's memory use: " + explain(status);
        }
    }

    /// Drivers before 510 lack the first call, and so does 535.98.
    Status listProcesses(nvml::Gpu gpu, unsigned* count, void* entries) const {
        Status status = Status::FunctionNotFound;
        for (const char* version : {"_v3", "_v2", ""}) {
            if (status == Status::FunctionNotFound)
                status =
                    call(fmt::format("nvmlDeviceGetComputeRunningProcesses{}", version).c_str(), gpu, count, entries);
        }
        return status;
    }

    std::optional<std::vector<GpuProcess>> readProcesses(nvml::Gpu gpu) const {
        constexpr unsigned maxProcesses = 65536;
        // More can start between two calls, so the room grows fourfold rather than to the count just reported.
        for (unsigned room = 16; room <= maxProcesses; room *= 4) {
            Bytes entries(room * std::ranges::max(nvml::processEntrySizes));
            unsigned count = room;
            const Status status = listProcesses(gpu, &count, entries.data());
            if (status == Status::InsufficientSize) continue;
            const auto found = status == Status::Success ? processesIn(entries, std::min(count, room)) : std::nullopt;
            if (!found) break;
            std::vector<GpuProcess> processes;
            for (const nvml::Process& process : *found) {
                processes.push_back({.pid = process.pid, .name = text("nvmlSystemGetProcessName", process.pid)});
                // A context always costs memory: zero is what some drivers say inside a container.
                if (process.usedBytes != 0 && process.usedBytes != nvml::unknownBytes) {
                    processes.back().usedBytes = process.usedBytes;
                }
            }
            return processes;
        }
        return {};
    }

    Owner<nvml::LibraryTraits> library_;
};

std::string GpuMonitor::defaultLibrary() {
    const char* const chosen = std::getenv("LOADERSCOPE_NVML_LIBRARY");
    return chosen && *chosen ? chosen : "libnvidia-ml.so.1";
}

GpuMonitor::GpuMonitor(std::string library) : library_(std::move(library)) {}

GpuMonitor::~GpuMonitor() = default;

Result<std::vector<GpuReading>> GpuMonitor::read() {
    if (!session_) {
        LS_ASSIGN(session_, Session::open(library_));
    }
    auto gpus = session_->read();
    if (!gpus) session_.reset();
    return gpus;
}

}  // namespace loaderscope::inline engine
