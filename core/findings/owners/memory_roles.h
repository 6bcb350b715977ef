#pragma once

#include "core/trace/events/census_events.h"
#include "core/trace/state/catalog.h"

#include <array>

namespace loaderscope::inline findings {

inline constexpr std::size_t memoryRoleCount = static_cast<std::size_t>(MemoryRole::Unknown) + 1;
using BytesByRole = std::array<std::uint64_t, memoryRoleCount>;

/// As JSON has it: "dataset", "allocator".
std::string_view jsonNameOf(MemoryRole role);
/// For people: "dataset", "free, kept by allocators".
std::string_view nameOf(MemoryRole role);

/// Whether a library's import has allocated there. A module of the user's own that is being imported does not count.
bool isOfImport(const Catalog& catalog, StackId stack);
/// A guess at what a block is for, from the calls that allocated it.
MemoryRole inferRole(const Catalog& catalog, StackId stack);

}  // namespace loaderscope::inline findings
