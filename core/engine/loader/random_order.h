#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

namespace loaderscope::inline engine {

/// From this count on, PyTorch shuffles with 64-bit draws, since 32-bit ones would be too biased.
inline constexpr std::uint64_t wideDrawsFrom = 214'748'364;

/// `torch.randperm(count)` from a CPU generator seeded with `seed`. The result means nothing if `stop` was requested.
std::vector<std::uint64_t> randperm(std::uint64_t count, std::uint64_t seed, const std::stop_token& stop = {});

/// The order in which items leave a buffer of `slots`, each chosen uniformly from those in it and replaced by the next
/// to come, until it is drained. With a slot for every item it permutes as randperm() does below wideDrawsFrom.
void shuffleThroughBuffer(std::vector<std::uint64_t>& items, std::uint64_t slots, std::uint64_t seed,
                          const std::stop_token& stop = {});

/// Random bits that depend on nothing but the arguments, so that no sample's draw depends on the thread that loads it.
std::uint64_t drawFor(std::uint64_t seed, std::uint32_t epoch, std::uint64_t index);

}  // namespace loaderscope::inline engine
