#include "core/datasets/formats/tables/programs/hdf5_lzf.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <cerrno>
#include <hdf5.h>
extern "C" {
#include <lzf.h>
}
#include <utility>

namespace loaderscope::inline datasets {
namespace {

constexpr H5Z_filter_t lzfFilter = 32000;

/// h5py stores a chunk's size as the third parameter, though its first releases did not. Returns 0 on failure.
std::size_t inflateLzfChunk(unsigned /*flags*/, std::size_t parameterCount, const unsigned* parameters,
                            std::size_t storedBytes, std::size_t* bufferBytes, void** buffer) {
    constexpr std::uint64_t bestRatio = 88;
    const std::uint64_t mostBytes = std::min(storedBytes * bestRatio, 2 * limits::sampleBytes);
    std::uint64_t room = std::max<std::uint64_t>(parameterCount > 2 ? parameters[2] : 0, storedBytes);
    for (bool needsMore = true; needsMore; room *= 2) {
        room = std::min(room, mostBytes);
        void* chunk = H5allocate_memory(room, false);
        if (!chunk) break;
        if (const unsigned size = lzf_decompress(*buffer, storedBytes, chunk, room); size > 0) {
            H5free_memory(std::exchange(*buffer, chunk));
            *bufferBytes = room;
            return size;
        }
        needsMore = errno == E2BIG && room < mostBytes;
        H5free_memory(chunk);
    }
    return 0;
}

}  // namespace

void registerLzfFilter() {
    static const H5Z_class2_t filter{
        .version = H5Z_CLASS_T_VERS, .id = lzfFilter, .decoder_present = 1, .name = "lzf", .filter = inflateLzfChunk};
    H5Zregister(&filter);
}

}  // namespace loaderscope::inline datasets
