#include "core/engine/loader/random_order.h"

#include <numeric>
#include <random>

namespace loaderscope::inline engine {
namespace {

/// SplitMix64's step.
std::uint64_t scramble(std::uint64_t bits) {
    bits += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

}  // namespace

void shuffleThroughBuffer(std::vector<std::uint64_t>& items, std::uint64_t slots, std::uint64_t seed,
                          const std::stop_token& stop) {
    // std::shuffle and the distributions differ between libraries; the generator itself does not.
    std::mt19937 draw(static_cast<std::uint32_t>(seed));
    // The buffer is the `slots` items from `next` on.
    for (std::uint64_t next = 0; next + 1 < items.size() && !stop.stop_requested(); ++next)
        std::swap(items[next], items[next + draw() % std::min<std::uint64_t>(slots, items.size() - next)]);
}

std::vector<std::uint64_t> randperm(std::uint64_t count, std::uint64_t seed, const std::stop_token& stop) {
    std::vector<std::uint64_t> order(count);
    std::iota(order.begin(), order.end(), std::uint64_t{0});
    if (count < wideDrawsFrom) {
        shuffleThroughBuffer(order, count, seed, stop);
        return order;
    }
    std::mt19937 draw(static_cast<std::uint32_t>(seed));
    for (std::uint64_t item = 0; item < count && !stop.stop_requested(); ++item) {
        const std::uint64_t high = draw();
        std::swap(order[item], order[(high << 32 | draw()) % (item + 1)]);
    }
    return order;
}

std::uint64_t drawFor(std::uint64_t seed, std::uint32_t epoch, std::uint64_t index) {
    return scramble(scramble(scramble(seed) ^ epoch) ^ index);
}

}  // namespace loaderscope::inline engine
