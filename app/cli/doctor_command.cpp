#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "app/options/installation.h"
#include "core/base/file.h"
#include "core/base/locations.h"
#include "core/base/units.h"
#include "core/engine/device/device.h"
#include "core/engine/device/gpu_monitor.h"
#include "core/sources/record/launch/child_process.h"
#include "core/sources/record/launch/temporary_folder.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <thread>

namespace loaderscope::cli {
namespace {

struct Diagnosis {
    std::string name;
    bool isFound = false;
    std::string detail;
    std::string fix;
};

/// What the program prints, if it ends well and soon.
Result<std::string> outputOf(std::vector<std::string> command) {
    LS_ASSIGN(const TemporaryFolder folder, TemporaryFolder::create());
    const std::filesystem::path output = folder.path() / "output";
    LS_ASSIGN(ChildProcess child, ChildProcess::start(std::move(command), {}, {{folder.path(), output}}));
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (!child.end() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    LS_ASSIGN(const Bytes bytes, readWholeFile(output, MiB));
    std::string text(asText(bytes));
    text.erase(text.find_last_not_of('\n') + 1);
    if (child.end() && child.end()->exitCode == 0U) return text;
    return fail({.cause = text.empty() ? "it does not run" : text});
}

Diagnosis diagnosePart(const OptionalPart& part) {
    if (!part.isPresent) return {part.name, false, "not built in", part.howToGet};
    const Result<std::string> started = part.reader.empty() ? std::string() : outputOf({part.reader});
    return started ? Diagnosis{part.name, true, "built in"}
                   : Diagnosis{part.name, false, started.error().cause, part.howToGet};
}

Diagnosis diagnoseGpus() {
    const Result<std::vector<GpuReading>> gpus = GpuMonitor().read();
    if (!gpus || gpus->empty()) {
        return {"GPU", false, gpus ? "the driver finds none" : gpus.error().cause,
                "none is needed; for a real one, install NVIDIA's driver"};
    }
    std::vector<std::string> names;
    for (const GpuReading& gpu : *gpus)
        names.push_back(gpu.name.value_or("unknown") + (gpu.totalBytes ? ", " + formatBytes(*gpu.totalBytes) : ""));
    Diagnosis found{"GPU", true, fmt::format("{}", fmt::join(names, "; "))};
    const auto device = openCudaDevice(0);
    if (!device) return {"GPU", false, found.detail + ", but " + device.error().cause, device.error().fix};
    if (const std::string& why = (*device)->info().whyNoKernel; !why.empty()) {
        found.detail += ", but " + why;
        found.fix = "images are transformed on the CPU; for the kernel, build with a toolkit that knows this GPU";
    }
    return found;
}

void diagnosePython(std::vector<Diagnosis>& all) {
    // Importing the libraries themselves would take seconds.
    constexpr const char* question = R"(
import importlib.metadata as metadata, sys
assert sys.version_info >= (3, 9), "it is older than 3.9"
print("%d.%d.%d at" % sys.version_info[:3], sys.executable)
names = {(found.metadata["Name"] or "", found.version) for found in metadata.distributions()}
print("; ".join(sorted(" ".join(n) for n in names if n[0] in ("torch", "tensorflow", "tensorflow_cpu") or "dali" in n[0])))
)";
    const Result<std::string> answer = outputOf({"python3", "-c", question});
    if (!answer) {
        const std::string& cause = answer.error().cause;
        all.push_back({"Python", false, cause.substr(cause.rfind('\n') + 1),
                       "to record Python programs, put their python3, of version 3.9 or later, on PATH"});
        return;
    }
    const std::size_t lineEnd = answer->find('\n');
    const bool hasLoaders = lineEnd != std::string::npos;
    all.push_back({"Python", true, answer->substr(0, lineEnd)});
    all.push_back(
        {"Python's loaders", hasLoaders, hasLoaders ? answer->substr(lineEnd + 1) : "no PyTorch, DALI or TensorFlow",
         hasLoaders ? "" : "activate the environment that you train in; recording needs nothing installed there"});
}

Diagnosis diagnoseFolder(const char* name, const std::filesystem::path& folder, const char* fix) {
    constexpr std::uint64_t leastBytes = 512 * MiB;
    std::error_code failure;
    const std::uint64_t freeBytes = std::filesystem::space(folder, failure).available;
    if (failure) return {name, false, fmt::format("{}: {}", folder.native(), failure.message()), fix};
    return {name, freeBytes >= leastBytes, fmt::format("{} free in {}", formatBytes(freeBytes), folder.native()),
            freeBytes >= leastBytes ? "" : fix};
}

}  // namespace

Result<ExitStatus> diagnose(const Invocation& call) {
    std::vector<Diagnosis> all;
    for (const OptionalPart& part : optionalParts()) all.push_back(diagnosePart(part));
    all.push_back(hasDisplay() ? Diagnosis{"display", true, "set"}
                               : Diagnosis{"display", false, "none", "add --web to get the window in your browser"});
    all.push_back(diagnoseGpus());
    diagnosePython(all);
    all.push_back(diagnoseFolder("scratch space", scratchFolder(), "set TMPDIR to a larger folder on a local disk"));
    all.push_back(
        diagnoseFolder("shared memory", "/dev/shm", "PyTorch's workers need more; give the container --shm-size"));
    if (call.json) {
        Json checks = Json::array();
        for (const Diagnosis& one : all)
            checks.push_back({{"name", one.name}, {"found", one.isFound}, {"detail", one.detail}, {"fix", one.fix}});
        printJson({{"version", versionNumber()}, {"folder", installationFolder().native()}, {"checks", checks}});
        return AllWell;
    }
    printLine(fmt::format("Loaderscope {} in {}\n", versionNumber(), installationFolder().native()));
    for (const Diagnosis& one : all) {
        printLine(fmt::format("  {:<4}{:<19}{}", one.isFound ? "yes" : "no", one.name, one.detail));
        if (!one.fix.empty()) printLine(fmt::format("{:25}fix: {}", "", one.fix));
    }
    return AllWell;
}

}  // namespace loaderscope::cli
