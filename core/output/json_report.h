#pragma once

#include "core/findings/report.h"

#include <nlohmann/json_fwd.hpp>

namespace loaderscope::inline output {

/// Adds the keys `findings`, `not_measured` and `not_measured_reasons` to an object. Its strings may not be UTF-8.
void addFindings(const Report& report, nlohmann::ordered_json& object);

}  // namespace loaderscope::inline output
