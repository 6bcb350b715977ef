#pragma once

#include "core/views/index/run_index.h"

#include <nlohmann/json_fwd.hpp>

/// Who holds a run's memory at its cursor, for scripts and for people.
namespace loaderscope::inline output {

/// Null if the run has no account. The owners of the host, and of each GPU, add up to its total.
nlohmann::ordered_json accountAsJson(const RunIndex& run);

/// Cells of the largest owners, under a row of titles. Those within another are indented. Empty if there is no account.
std::vector<std::vector<std::string>> ownerTable(const MemoryAccount& account);

}  // namespace loaderscope::inline output
