#pragma once

#include <cstdint>
#include <gelf.h>
#include <vector>

namespace loaderscope::inline sources {

/// Finds functions in an ELF file's symbol table by their addresses.
///
/// libdw's own look-up reads the whole table for each address, and libtorch has half a million symbols, of which a
/// recording names a few hundred. So they are not even sorted, but only grouped by the page on which they begin.
class FunctionIndex {
public:
    /// `elf` must outlive the index.
    explicit FunctionIndex(Elf* elf);

    /// The mangled name of the function that holds the address, or null.
    const char* nameAt(std::uint64_t address) const;

private:
    template <class Visit> void forEachFunction(Visit visit) const;
    std::size_t groupOf(std::uint64_t address) const;

    Elf* elf_;
    Elf_Data* table_ = nullptr;
    std::size_t namesSection_ = 0;
    std::uint64_t largestBytes_ = 0;
    std::vector<int> symbols_;                ///< Their places in the table, group after group.
    std::vector<std::uint32_t> groupStarts_;  ///< With one more for the end. Pages that are far apart share a group.
};

}  // namespace loaderscope::inline sources
