// Replaces only the plain operators, so the runtime's other forms must still lead here.

#include <cstdio>
#include <cstdlib>

int calls = 0;

void* operator new(std::size_t bytes) {
    ++calls;
    return static_cast<char*>(std::malloc(bytes + 16)) + 16;
}

void operator delete(void* memory) noexcept {
    ++calls;
    std::free(static_cast<char*>(memory) - 16);
}

int main() {
    calls = 0;
    int* volatile one = new int;
    int* volatile many = new int[5000];
    delete one;
    delete[] many;
    std::printf("%d calls\n", calls);
}
