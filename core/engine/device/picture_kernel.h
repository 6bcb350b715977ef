#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

// nvcc compiles this file too, for the GPU. There is no other copy of the arithmetic.
#ifdef __CUDACC__
#define LOADERSCOPE_ANYWHERE __host__ __device__ inline
#else
#define LOADERSCOPE_ANYWHERE inline
#endif

namespace loaderscope::inline engine {

/// One packed 8-bit RGB picture, and the square of it to keep.
struct PictureJob {
    std::uint64_t sourceOffsetBytes = 0;
    std::int32_t height = 0;
    std::int32_t width = 0;
    std::int32_t resizedHeight = 0;
    std::int32_t resizedWidth = 0;
    /// Where the square starts in the resized picture. Outside the picture it is black.
    std::int32_t top = 0;
    std::int32_t left = 0;
    bool mirrored = false;
};

/// What the pictures of a batch share. Both pointers are into the device's memory.
struct PictureCanvas {
    const std::uint8_t* sources = nullptr;
    float* targets = nullptr;  ///< [picture][channel][side][side]
    std::int32_t side = 0;
    float mean[3] = {};
    float deviation[3] = {};
};

namespace picture_kernel {

constexpr int fractionBits = 22;

/// Pillow's triangle filter at one output position, with its order of operations, since any other rounds differently.
struct Taps {
    LOADERSCOPE_ANYWHERE Taps(std::int32_t inputs, std::int32_t outputs, std::int32_t output) {
        const double scale = static_cast<double>(inputs) / outputs;
        const double support = std::fmax(scale, 1.0);
        slope = 1.0 / support;
        centre = (output + 0.5) * scale;
        begin = static_cast<std::int32_t>(std::fmax(centre - support + 0.5, 0.0));
        end = static_cast<std::int32_t>(std::fmin(centre + support + 0.5, static_cast<double>(inputs)));
        for (std::int32_t input = begin; input < end; ++input) total += heightAt(input);
    }

    LOADERSCOPE_ANYWHERE double heightAt(std::int32_t input) const {
        return std::fmax(1.0 - std::fabs((input - centre + 0.5) * slope), 0.0);
    }

    LOADERSCOPE_ANYWHERE std::int32_t weightAt(std::int32_t input) const {
        return static_cast<std::int32_t>(std::round(heightAt(input) / total * (1 << fractionBits)));
    }

    std::int32_t begin = 0;
    std::int32_t end = 0;
    double centre = 0;
    double slope = 0;
    double total = 0;
};

LOADERSCOPE_ANYWHERE std::int32_t levelOf(std::int32_t sum) {
    const std::int32_t level = (sum + (1 << (fractionBits - 1))) >> fractionBits;
    return level < 255 ? level : 255;
}

}  // namespace picture_kernel

/// Writes the three values of one output pixel. They are the bits that resizing, cropping, flipping and normalising
/// give on the CPU, one after the other.
LOADERSCOPE_ANYWHERE void preparePixel(const PictureCanvas& canvas, const PictureJob& job, std::size_t picture,
                                       std::int32_t row, std::int32_t column) {
    using namespace picture_kernel;
    const std::int32_t y = job.top + row;
    const std::int32_t x = job.left + (job.mirrored ? canvas.side - 1 - column : column);
    std::int32_t sums[3] = {};
    if (y >= 0 && y < job.resizedHeight && x >= 0 && x < job.resizedWidth) {
        const Taps down(job.height, job.resizedHeight, y);
        const Taps across(job.width, job.resizedWidth, x);
        for (std::int32_t inputRow = down.begin; inputRow < down.end; ++inputRow) {
            const std::uint8_t* pixel = canvas.sources + job.sourceOffsetBytes +
                                        (static_cast<std::int64_t>(inputRow) * job.width + across.begin) * 3;
            std::int32_t rowSums[3] = {};
            for (std::int32_t input = across.begin; input < across.end; ++input, pixel += 3) {
                const std::int32_t weight = across.weightAt(input);
                for (int channel = 0; channel < 3; ++channel) rowSums[channel] += pixel[channel] * weight;
            }
            // Pillow stores each filtered row in 8 bits before it filters downwards.
            const std::int32_t weight = down.weightAt(inputRow);
            for (int channel = 0; channel < 3; ++channel) sums[channel] += levelOf(rowSums[channel]) * weight;
        }
    }
    const auto side = static_cast<std::size_t>(canvas.side);
    for (std::size_t channel = 0; channel < 3; ++channel) {
        const float scaled = static_cast<float>(levelOf(sums[channel])) / 255;
        canvas.targets[((picture * 3 + channel) * side + row) * side + column] =
            (scaled - canvas.mean[channel]) / canvas.deviation[channel];
    }
}

/// Every pixel in turn, for a device whose memory is the host's.
void preparePicturesOnHost(const PictureCanvas& canvas, const PictureJob* jobs, std::size_t count);

/// Returns a cudaError_t, which is success if the selected GPU and its driver can run the kernel.
extern "C" int findPictureKernel();
/// Queues the kernel on a cudaStream_t, and returns a cudaError_t. The jobs are copied.
extern "C" int launchPictureKernel(const PictureCanvas* canvas, const PictureJob* jobs, std::size_t count,
                                   void* stream);

}  // namespace loaderscope::inline engine
