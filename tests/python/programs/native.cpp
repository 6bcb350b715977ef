// Faulty and healthy uses of the heap, files and signals. The first argument picks one. Tests find a line by the
// [label] in its comment.

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <link.h>
#include <map>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

/// Keeps the optimiser from reasoning about a pointer.
template <class T> T* hidden(T* pointer) {
    asm volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

struct Table {
    Table() { values = hidden(new float[4096]); }  // [table-new]
    ~Table() { delete[] hidden(values); }          // [table-delete]
    float* values;
};

void copiedOwner() {
    const Table table;
    const Table copy = table;
}

void smallDoubleFree() {
    void* block = hidden(std::malloc(40));
    std::free(hidden(block));  // [small-first]
    std::free(hidden(block));  // [small-second]
}

/// The allocator does not notice, as the block waits in another thread's cache.
void doubleFreeAcrossThreads() {
    void* block = hidden(std::malloc(40));
    std::free(hidden(block));
    std::thread([&] {
        std::free(hidden(std::malloc(500)));
        std::free(hidden(block));  // [other-thread]
        _exit(0);
    }).join();
}

/// The freed address is handed out again, to a block of another family, before the stale free.
void staleFree() {
    const Table table;
    void* fence = hidden(std::malloc(1 << 16));
    {
        const Table copy = table;
    }
    for (int tries = 0; tries < 1000 && hidden(std::malloc(2000)) != table.values;) ++tries;
    hidden(fence);
}

void mismatches() {
    for (int round = 0; round < 3; ++round) delete hidden(new float[5000]);  // [array-delete]
    std::free(hidden(new int));                                              // [new-free]
    delete hidden(static_cast<char*>(std::malloc(9000)));                    // [malloc-delete]
}

void interiorFree() {
    char* block = hidden(static_cast<char*>(std::calloc(1, 8192)));  // [interior-new]
    std::free(hidden(block + 64));                                   // [interior-free]
}

void leak() {
    for (int step = 0; step < 150; ++step) {
        std::memset(hidden(std::malloc(300'000)), 1, 300'000);  // [leak]
        std::free(hidden(std::malloc(900'000)));
        usleep(6000);
    }
}

void boundedCache() {
    std::vector<std::vector<char>> cache(64);
    for (std::size_t step = 0; step < 250; ++step) {
        cache[step % cache.size()] = std::vector<char>(400'000);
        usleep(6000);
    }
}

void descriptors() {
    for (int step = 0; open("native.cpp", O_RDONLY) >= 0; ++step) usleep(step < 100 ? 15'000 : 0);  // [open]
}

void missingPart() {
    if (!std::fopen("data/part-00000", "rb")) std::abort();  // [missing]
}

void nullWrite() {
    *hidden(static_cast<int*>(nullptr)) = 1;  // [null]
}

int recurse(int depth) {
    char frame[512] = {static_cast<char>(depth)};
    return depth < 0 ? 0 : recurse(depth + 1) + *hidden(frame);
}

/// Every sound way of using the heap, on several threads, with forks while they hold the dynamic loader's lock.
void soundHeap() {
    struct alignas(256) Wide {
        char bytes[8192];
    };
    std::atomic<bool> isDone = false;
    const auto churn = [&] {
        for (std::size_t round = 0; !isDone; ++round) {
            const std::size_t bytes = round % 97 * 100;
            delete[] hidden(new char[bytes]);
            delete hidden(new Wide);
            delete[] hidden(new (std::nothrow) Wide[2]);
            std::free(std::realloc(hidden(std::calloc(bytes, 1)), 2 * bytes + 1));
            std::free(hidden(std::aligned_alloc(64, 8192)));
            std::free(hidden(strdup("text")));
            char* pages = static_cast<char*>(mmap(nullptr, 3 << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
            munmap(pages + (1 << 16), 1 << 16);
            munmap(mremap(pages, 1 << 16, 1 << 17, MREMAP_MAYMOVE), 1 << 17);
            munmap(pages + (2 << 16), 1 << 16);
            dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return usleep(200); }, nullptr);
        }
    };
    std::thread first(churn);
    std::thread second(churn);
    void* inherited = std::malloc(10'000);
    for (int round = 0; round < 30; ++round) {
        if (fork() == 0) {
            std::free(hidden(std::malloc(20'000)));
            std::free(inherited);
            _exit(0);
        }
        wait(nullptr);
    }
    std::free(inherited);
    isDone = true;
    first.join();
    second.join();
}

/// Prints what a program can notice of its allocator and its signals.
void behaviour() {
    static int handled = 0;
    std::set_new_handler([] {
        if (++handled == 2) std::set_new_handler(nullptr);
    });
    const std::size_t absurd = std::size_t{1} << 60;
    try {
        hidden(new char[absurd]);
    } catch (const std::bad_alloc&) {
        std::printf("bad_alloc after %d handlers, then %p\n", handled, hidden(new (std::nothrow) char[absurd]));
    }
    errno = EDOM;
    std::free(hidden(std::malloc(100'000)));
    void* unaligned = nullptr;
    std::printf("errno %d, %d; lowest descriptor %d\n", errno, posix_memalign(&unaligned, 3, 8), dup(0));

    static sigjmp_buf back;
    struct sigaction action{};
    struct sigaction before{};
    action.sa_handler = [](int) { siglongjmp(back, 1); };
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(SIGSEGV, &action, &before);
    if (sigsetjmp(back, 1) == 0) nullWrite();
    std::printf("default before %d, after %d\n", before.sa_handler == SIG_DFL,
                std::signal(SIGSEGV, SIG_DFL) == SIG_DFL);
    std::signal(SIGTERM, SIG_IGN);
    std::raise(SIGTERM);
    std::fflush(stdout);
    std::exit(std::system("kill -TERM $$; echo still here") == 0 ? 7 : 8);
}

/// Allocates until the file "stop" appears.
void busy() {
    std::puts("running");
    std::fflush(stdout);
    for (std::size_t round = 0; access("stop", F_OK) != 0; ++round) {
        for (std::size_t block = 0; block < 100; ++block) std::free(hidden(std::malloc(5000 + round * block % 60'000)));
        usleep(2000);
    }
    std::puts("finished");
}

void longRun() {
    for (std::size_t round = 0; round < 1600; ++round) {
        if (round == 550) delete hidden(new float[5000]);  // [in-the-middle]
        for (std::size_t block = 0; block < 200; ++block) std::free(hidden(std::malloc(5000 + std::rand() % 60'000)));
    }
}

void countSignals() {
    static volatile std::sig_atomic_t count = 0;
    std::signal(SIGTERM, [](int) { count = count + 1; });
    std::puts("running");
    std::fflush(stdout);
    while (count == 0) usleep(1000);
    for (int nap = 0; nap < 70; ++nap) usleep(10'000);
    std::exit(count);
}

void handledSignals() {
    std::signal(SIGFPE, [](int) {});
    for (int round = 0; round < 100; ++round) std::raise(SIGFPE);
}

int main(int, char** argv) {
    const std::map<std::string, void (*)()> scenarios = {{"copied-owner", copiedOwner},
                                                         {"small-double-free", smallDoubleFree},
                                                         {"across-threads", doubleFreeAcrossThreads},
                                                         {"stale-free", staleFree},
                                                         {"mismatches", mismatches},
                                                         {"interior-free", interiorFree},
                                                         {"leak", leak},
                                                         {"bounded-cache", boundedCache},
                                                         {"descriptors", descriptors},
                                                         {"missing-part", missingPart},
                                                         {"null-write", nullWrite},
                                                         {"overflow", [] { recurse(0); }},
                                                         {"sound-heap", soundHeap},
                                                         {"behaviour", behaviour},
                                                         {"busy", busy},
                                                         {"long-run", longRun},
                                                         {"count-signals", countSignals},
                                                         {"handled-signals", handledSignals},
                                                         {"killed", [] { mismatches(), std::raise(SIGKILL); }}};
    scenarios.at(argv[1])();
}
