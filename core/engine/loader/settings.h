#pragma once

#include "core/base/dtype.h"
#include "core/base/result.h"
#include "core/base/units.h"
#include "core/trace/events/run_events.h"

namespace loaderscope::inline engine {

inline constexpr float imageNetMean[3] = {0.485F, 0.456F, 0.406F};
inline constexpr float imageNetDeviation[3] = {0.229F, 0.224F, 0.225F};

/// The types that can be cast from and to.
constexpr bool isReal(DType dtype) {
    return dtype >= DType::Bool && dtype <= DType::Float64;
}

enum class CollateMode { Auto, Stack, Pad, List };
enum class ContiguityMode { Auto, Contiguous, Noncontiguous };

/// Everything that decides what the built-in loader does. Names follow PyTorch's.
struct LoaderSettings {
    static constexpr std::uint64_t mostBatchSize = 1 << 20;
    static constexpr std::uint32_t mostWorkers = 256;
    static constexpr std::uint32_t mostPrefetch = 1024;
    static constexpr std::uint32_t mostPictureSide = 16384;
    static constexpr std::uint64_t usualShuffleBuffer = 1024;
    static constexpr std::uint64_t mostShuffleBuffer = 100'000'000;

    std::uint64_t batchSize = 1;
    std::uint32_t workers = 0;
    std::uint32_t prefetch = 2;  ///< Batches per worker.
    bool dropLast = false;
    std::uint32_t epochs = 1;
    bool pinMemory = false;
    bool shuffle = false;
    std::uint64_t seed = 0;
    std::uint32_t rank = 0;
    std::uint32_t worldSize = 1;
    /// Ranks take whole shards and read each from its start. `shuffle` then deals the shards anew after each epoch,
    /// and turns on a buffer of usualShuffleBuffer.
    bool stream = false;
    std::optional<std::uint64_t> shuffleBuffer;  ///< In samples. It implies `stream`.

    bool decode = true;
    std::optional<std::uint32_t> resize;
    std::optional<std::uint32_t> crop;
    bool flip = false;  ///< Horizontally, half of the time.
    bool normalize = false;
    std::optional<DType> cast;  ///< Of the pictures, or where there is none, of every real number.

    CollateMode collate = CollateMode::Auto;
    ContiguityMode contiguity = ContiguityMode::Auto;
    std::uint32_t stepMs = 0;
    std::string device = "auto";  ///< "auto", "cpu", "simulated", "cuda" or "cuda:N"
    std::uint64_t simulatedGpuBytes = 24 * GiB;
    /// Where pictures are resized, cropped, flipped and normalised: "cpu", "gpu", or "auto", which is a real GPU if the
    /// other settings let it.
    std::string transformOn = "auto";

    /// What a dataset opens with in the window, where a run goes on until it is closed.
    static LoaderSettings forWindow() {
        return {.batchSize = 16, .workers = 2, .epochs = 1'000'000, .pinMemory = true, .stepMs = 100};
    }

    bool operator==(const LoaderSettings&) const = default;
};

/// Whether the transforms end in squares of normalised float32 that lie in one buffer, which is all the kernel makes.
bool fitsGpuKernel(const LoaderSettings& settings);

/// Names the first setting that is out of range.
Result<void> validate(const LoaderSettings& settings);

/// A run's trace keeps its settings, so that samples can be recomputed later.
std::vector<Attribute> toAttributes(const LoaderSettings& settings);
Result<LoaderSettings> settingsFromAttributes(const std::vector<Attribute>& attributes);

}  // namespace loaderscope::inline engine
