// Calls the shared CUDA runtime itself. It declares what it needs, so that it builds with no toolkit.
#include <cstdlib>
#include <unistd.h>

extern "C" {
int cudaMalloc(void** memory, size_t bytes);
int cudaFree(void* memory);
int cudaHostAlloc(void** memory, size_t bytes, unsigned flags);
int cudaFreeHost(void* memory);
int cudaHostRegister(void* memory, size_t bytes, unsigned flags);
int cudaHostUnregister(void* memory);
int cudaSetDevice(int device);
}

int main() {
    constexpr size_t mebibyte = 1 << 20;
    void* kept = nullptr;
    void* brief = nullptr;
    cudaSetDevice(1);
    cudaMalloc(&kept, 6 * mebibyte);   // [kept]
    cudaMalloc(&brief, 2 * mebibyte);  // [brief]
    cudaFree(brief);
    cudaHostAlloc(&brief, 3 * mebibyte, 0);  // [pinned]
    cudaFreeHost(brief);
    void* own = std::malloc(5 * mebibyte);
    cudaHostRegister(own, 5 * mebibyte, 0);  // [registered]
    cudaHostUnregister(own);
    std::free(own);
    // The monitor reads twice a second.
    usleep(1'200'000);
    return cudaMalloc(&brief, size_t{1} << 40);  // [refused]
}
