#include "core/engine/device/picture_kernel.h"

#include <cuda_runtime.h>

#include <algorithm>

namespace loaderscope::inline engine {
namespace {

/// Jobs travel as the kernel's argument, which saves a buffer and a copy. Arguments may take 4 KiB.
constexpr std::size_t jobsPerLaunch = 96;

struct PictureLaunch {
    PictureCanvas canvas;
    std::size_t firstPicture;
    PictureJob jobs[jobsPerLaunch];
};
static_assert(sizeof(PictureLaunch) <= 4096);

/// A warp covers 32 neighbours in a row, so that it writes each plane in one piece.
constexpr unsigned tileWidth = 32;
constexpr unsigned tileHeight = 8;

// It spares each thread a copy of the argument, but GPUs before Volta lack it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define READ_IN_PLACE
#else
#define READ_IN_PLACE __grid_constant__
#endif

__global__ void preparePictures(const READ_IN_PLACE PictureLaunch launch) {
    const auto column = static_cast<std::int32_t>(blockIdx.x * tileWidth + threadIdx.x);
    const auto row = static_cast<std::int32_t>(blockIdx.y * tileHeight + threadIdx.y);
    if (row < launch.canvas.side && column < launch.canvas.side)
        preparePixel(launch.canvas, launch.jobs[blockIdx.z], launch.firstPicture + blockIdx.z, row, column);
}

}  // namespace

extern "C" int findPictureKernel() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, preparePictures);
}

extern "C" int launchPictureKernel(const PictureCanvas* canvas, const PictureJob* jobs, std::size_t count,
                                   void* stream) {
    const auto side = static_cast<unsigned>(canvas->side);
    for (std::size_t first = 0; first < count; first += jobsPerLaunch) {
        const auto pictures = static_cast<unsigned>(std::min(jobsPerLaunch, count - first));
        PictureLaunch launch{*canvas, first, {}};
        std::copy_n(jobs + first, pictures, launch.jobs);
        void* arguments[] = {&launch};
        const dim3 tiles((side + tileWidth - 1) / tileWidth, (side + tileHeight - 1) / tileHeight, pictures);
        const cudaError_t status =
            cudaLaunchKernel(reinterpret_cast<const void*>(preparePictures), tiles, dim3(tileWidth, tileHeight),
                             arguments, 0, static_cast<cudaStream_t>(stream));
        if (status != cudaSuccess) return status;
    }
    return cudaSuccess;
}

}  // namespace loaderscope::inline engine
