#include "core/datasets/open_options.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {

std::string OpenOptions::textKey() const {
    return fmt::format("{}/{}/{}", hasHeader ? int{*hasHeader} : -1, delimiter.value_or(""), encoding.value_or(""));
}

}  // namespace loaderscope::inline datasets
