// Allocates from the start and from the end of a function that spans many pages.

#include <cstdlib>

void* volatile block;

[[gnu::noinline]] void sprawl() {
    block = std::malloc(100'000);
    asm volatile(".rept 50000\nnop\n.endr");
    block = std::malloc(100'001);
}

int main() {
    sprawl();
}
