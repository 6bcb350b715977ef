#include "core/trace/events/generator/schema.h"

#include <fmt/os.h>

/// Writes the C header and the Python module through which a recorded program logs events.
int main(int count, char** words) try {
    using namespace loaderscope::schema;
    if (count != 3) throw std::invalid_argument("name the C header and the Python module to write");
    const Schema schema = describeEvents();
    fmt::output_file(words[1]).print("{}", cHeaderOf(schema));
    fmt::output_file(words[2]).print("{}", pythonModuleOf(schema));
    return 0;
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
