#include "app/cli/run_tally.h"

#include "core/base/file.h"
#include "core/base/units.h"

#include <ctime>

namespace loaderscope::cli {
namespace {

/// A size from /proc/self/status, or 0. getrusage() will not do: its peak is inherited from the program's parent.
std::uint64_t statusBytes(std::string_view key) {
    const Result<File> file = File::openForReading("/proc/self/status");
    std::string text(16 * KiB, '\0');
    if (!file || !file->readUpTo(0, std::as_writable_bytes(std::span(text)))) return 0;
    const std::size_t found = text.find(key);
    return found == std::string::npos ? 0 : std::strtoull(&text[found + key.size()], nullptr, 10) * KiB;
}

}  // namespace

void RunTally::add(const LoadedBatch& batch) {
    const std::int64_t nowNs = monotonicNs();
    if (!firstBatchNs) firstBatchNs = nowNs - beganNs;
    samples += batch.samples.size();
    ++batches;
    samplesLeftOut += batch.leftOut.size();
    for (const Error& error : batch.leftOut) {
        if (damaged.size() < mostDamagedKept) damaged.emplace(error.sample.value_or(0), error);
    }
    // A reading costs more than a tiny batch does.
    constexpr std::int64_t readingIntervalNs = 10'000'000;
    const bool isNewEpoch = batch.epoch >= epochMemoryBytes.size();
    if (batch.epoch < mostEpochsKept && (isNewEpoch || nowNs - memoryReadNs_ >= readingIntervalNs)) {
        epochMemoryBytes.resize(batch.epoch + 1);
        epochMemoryBytes.back() = statusBytes("\nVmRSS:");
        memoryReadNs_ = nowNs;
    }
}

void RunTally::finish() {
    elapsedNs = monotonicNs() - beganNs;
    cpuNs = std::clock() * (1'000'000'000 / CLOCKS_PER_SEC);
    peakMemoryBytes = statusBytes("\nVmHWM:");
}

}  // namespace loaderscope::cli
