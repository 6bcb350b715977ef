#include "tests/sources/snapshot/made_snapshot.h"

#include "core/base/units.h"

#include <cstdint>
#include <initializer_list>
#include <utility>

namespace loaderscope::test {
namespace {

/// The operations that push one value.
struct Pickled {
    Pickled(std::uint64_t number) : ops("\x8a\x08" + std::string(reinterpret_cast<const char*>(&number), 8)) {}
    Pickled(int number) : Pickled(static_cast<std::uint64_t>(number)) {}
    Pickled(const char* text)
        : ops('\x8c' + (static_cast<char>(std::string_view(text).size()) + std::string(text)) + '\x94') {}
    Pickled(const char* open, std::initializer_list<Pickled> items, char close) : ops(open) {
        for (const Pickled& item : items) ops += item.ops;
        ops += close;
    }
    std::string ops;
};

Pickled pickledList(std::initializer_list<Pickled> items) {
    return {"]\x94(", items, 'e'};
}

Pickled pickledDict(std::initializer_list<Pickled> keysAndValues) {
    return {"}\x94(", keysAndValues, 'u'};
}

Pickled framesAt(int line) {
    return pickledList({pickledDict({"filename", "/env/site-packages/torch/nn.py", "line", 1, "name", "linear"}),
                        pickledDict({"filename", "C:\\work\\train.py", "line", line, "name", "step"}),
                        pickledDict({"filename", "C:\\work\\train.py", "line", 99, "name", "main"})});
}

Pickled liveBlock(std::uint64_t mebibytes, int line) {
    return pickledDict({"size", mebibytes * MiB, "requested_size", mebibytes * MiB, "state", "active_allocated",
                        "frames", framesAt(line)});
}

}  // namespace

std::string madeSnapshot(bool hasTimes) {
    std::uint64_t timeUs = 1'700'000'000'000'000;
    const auto event = [&](const char* action, std::uint64_t offset, std::uint64_t mebibytes, int line) {
        return pickledDict({"action", action, "addr", GiB + offset * MiB, "device_free", 0, "size", mebibytes * MiB,
                            "stream", 7, hasTimes ? "time_us" : "other", timeUs += 1000, "frames", framesAt(line)});
    };
    const Pickled segments =
        pickledList({pickledDict({"device", 0, "address", GiB, "total_size", 20 * MiB, "segment_pool_id",
                                  Pickled("", {0, 1}, '\x86'), "blocks", pickledList({liveBlock(8, 10)})}),
                     pickledDict({"device", 0, "address", 2 * GiB, "total_size", 20 * MiB, "blocks", pickledList({})}),
                     pickledDict({"device", 1, "address", GiB, "total_size", 100 * MiB, "stream", 7, "is_expandable", 1,
                                  "blocks", pickledList({liveBlock(20, 20), liveBlock(60, 23), liveBlock(20, 22)})})});
    const Pickled trace =
        pickledList({event("segment_map", 0, 20, 20), event("alloc", 0, 20, 20), event("segment_map", 20, 60, 21),
                     event("alloc", 20, 60, 21), event("free_requested", 20, 60, 21), event("segment_map", 80, 20, 22),
                     event("alloc", 80, 20, 22), event("free_completed", 20, 60, 21), event("segment_unmap", 20, 60, 5),
                     event("segment_map", 20, 60, 23), event("alloc", 20, 60, 23), event("oom", 0, 30, 24)});
    return Pickled("\x80\x04",
                   {pickledDict({"segments", segments, "device_traces", pickledList({pickledList({}), trace})})}, '.')
        .ops;
}

std::string longSnapshot(int blocks, int largest) {
    std::uint64_t timeUs = 1'700'000'000'000'000;
    Pickled trace = pickledList({});
    const auto add = [&](const char* action, std::uint64_t bytes) {
        trace.ops +=
            pickledDict({"action", action, "addr", GiB, "device_free", 0, "size", bytes, "time_us", timeUs += 10}).ops;
        trace.ops += 'a';
    };
    for (int block = 0; block < blocks; ++block) {
        add("alloc", block == largest ? 16 * MiB : MiB);
        add("free_completed", block == largest ? 16 * MiB : MiB);
    }
    add("oom", GiB);
    const Pickled segment = pickledDict({"address", GiB, "total_size", 20 * MiB, "blocks", pickledList({})});
    const Pickled whole = pickledDict({"segments", pickledList({segment}), "device_traces", pickledList({trace})});
    return Pickled("\x80\x04", {whole}, '.').ops;
}

}  // namespace loaderscope::test
