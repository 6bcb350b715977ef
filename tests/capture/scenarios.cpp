// A program to record. Its argument names a scenario, and it exits with 0 if that went as the API promises.

#include <loaderscope/annotate.hpp>

#include <csignal>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace annotate = loaderscope::annotate;

namespace {

bool staleUses() {
    annotate::Object owner("Owner");
    int* values = owner.allocate<int>(4);
    int pair[2] = {7, 8};
    const bool sound = owner.write(values + 2, pair, 2) && owner.read(pair, values + 3) && pair[0] == 8;
    const bool overruns = !owner.write(values + 3, pair, 2) && !owner.write(values + 4, pair);
    owner.free(values);
    const bool dangles = !owner.read(pair, values, 2) && pair[0] == 0 && pair[1] == 0;
    owner.free(values);
    int plain = 5;
    return sound && overruns && dangles && owner.read(pair, &plain) && pair[0] == 5;
}

bool copies() {
    annotate::Object original("Tensor", "weights", LS_ROLE_TENSOR);
    char* bytes = original.allocate<char>(10);
    annotate::Object copy = original;
    annotate::Object moved = std::move(copy);
    moved.borrows(bytes + 9);
    original.free(bytes);
    return true;
}

bool batch() {
    const ls_loader settings{.name = "train", .dataset_size = LS_UNKNOWN, .batch_size = 3, .shuffle = true};
    const annotate::BatchScope scope(ls_loader_create(&settings), 1, 5, 2);
    for (std::uint64_t index = 10; index < 13; ++index) {
        const annotate::SampleScope sample(index);
        const annotate::StageScope stage("Read");
        if (index == 10) ls_sample_read("part-0", 0, 40);
        if (index == 11) ls_sample_fail("part-0", 40, "it is cut", nullptr);
    }
    annotate::Object tensor("Tensor");
    auto* values = tensor.allocate<std::int16_t>(8);
    const std::int64_t shape[] = {2, 4};
    const std::int64_t lengths[] = {4, 1};
    const ls_tensor padded{"tokens", LS_INT16, "T", 2, shape, values};
    const ls_sample samples[] = {{values, 1, &lengths[0], LS_ALIASES}, {values + 4, 1, &lengths[1], LS_ALIASES}};
    ls_describe_ragged(tensor.id(), &padded, LS_COLLATION_PAD, samples);
    tensor.free(values);
    return true;
}

/// Enough for the log to pass several mebibytes.
bool threads() {
    const std::string name(1000, 'n');
    std::vector<std::jthread> workers(4);
    for (std::jthread& worker : workers) {
        worker = std::jthread([&name] {
            for (int round = 0; round < 800; ++round) {
                annotate::Object owner("Owner", name);
                owner.free(owner.allocate<char>(100));
            }
        });
    }
    return true;
}

bool forks() {
    void* inherited = ls_malloc(8);
    const pid_t child = ::fork();
    ls_free(inherited, 0);
    ls_free(ls_malloc(16), 0);
    if (child == 0) ::_exit(0);
    int status = 1;
    return ::waitpid(child, &status, 0) == child && status == 0;
}

bool oversized() {
    const annotate::Object tooLong("Huge", std::string(17 << 20, 'n'));
    const annotate::Object next("Next");
    return ls_malloc(SIZE_MAX) == nullptr;
}

bool killed() {
    const annotate::Object last("Last");
    return std::raise(SIGKILL) == 0;
}

/// Has no annotations. The fence keeps the block from merging with the heap's top, so the allocator aborts.
bool plainCopy() {
    struct Table {
        Table() : values(new float[4096]) {}
        ~Table() { delete[] values; }
        float* values;
    };
    const Table table;
    const std::string fence(1 << 15, 'f');
    return Table(table).values != nullptr && !fence.empty();
}

bool waits() {
    const annotate::Object waiting("Waiting");
    return ::pause() == 0;
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, bool (*)()> scenarios{
        {"stale-uses", staleUses}, {"copies", copies}, {"batch", batch}, {"threads", threads},     {"forks", forks},
        {"oversized", oversized},  {"killed", killed}, {"waits", waits}, {"plain-copy", plainCopy}};
    const auto chosen = scenarios.find(argc == 2 ? argv[1] : "");
    return chosen == scenarios.end() ? 2 : chosen->second() ? 0 : 1;
}
