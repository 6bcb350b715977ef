#pragma once

#include "core/sources/record/symbols/symbolizer.h"

#include <elfutils/libdw.h>
#include <map>

namespace loaderscope::inline sources {

/// The lines and inlined calls that one file's DWARF describes.
class DebugInfo {
public:
    explicit DebugInfo(Elf* elf);

    /// Innermost first, and never empty. The last is left without its function's name.
    std::vector<CodePlace> placesAt(std::uint64_t address);

private:
    /// Entries by the end of each of their address ranges.
    using Ranges = std::map<Dwarf_Addr, Dwarf_Die>;

    const Ranges& functionsOf(Dwarf_Die& unit);

    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
    Ranges units_;
    std::map<Dwarf_Off, Ranges> functions_;
};

}  // namespace loaderscope::inline sources
