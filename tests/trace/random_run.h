#pragma once

#include "core/trace/events/event.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

/// A seeded run of `count` events, a microsecond apart, in which blocks and objects come, go and link, soundly or not.
std::vector<Event> randomRun(std::uint32_t seed, std::size_t count);

/// Mostly plain allocations and frees, as `record --all-allocations` gives, with a batch every 1,000 events.
std::vector<Event> heapRun(std::uint32_t seed, std::size_t count);

std::string encoded(const Event& event);

/// Writes a complete trace, with a chunk for every `eventsPerChunk` events.
std::filesystem::path writeTrace(const std::filesystem::path& path, const std::vector<Event>& events,
                                 std::size_t eventsPerChunk = 500, const std::optional<Verdict>& verdict = {});

}  // namespace loaderscope::test
