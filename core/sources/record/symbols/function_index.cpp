#include "core/sources/record/symbols/function_index.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

namespace loaderscope::inline sources {
namespace {

constexpr std::uint64_t codePageBytes = 4096;
constexpr std::size_t symbolsPerGroup = 16;

}  // namespace

template <class Visit> void FunctionIndex::forEachFunction(Visit visit) const {
    GElf_Sym symbol{};
    for (int place = 0; gelf_getsym(table_, place, &symbol); ++place) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) visit(place, symbol);
    }
}

FunctionIndex::FunctionIndex(Elf* elf) : elf_(elf) {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        if (header.sh_type != SHT_SYMTAB && (header.sh_type != SHT_DYNSYM || table_)) continue;
        table_ = elf_getdata(section, nullptr);
        namesSection_ = header.sh_link;
    }
    if (!table_) return;
    groupStarts_.resize(std::bit_ceil(table_->d_size / sizeof(GElf_Sym) / symbolsPerGroup) + 1);
    forEachFunction([&](int, const GElf_Sym& function) {
        ++groupStarts_[groupOf(function.st_value)];
        largestBytes_ = std::max(largestBytes_, function.st_size);
    });
    // These are the groups' ends, until each group has been filled from its end.
    std::partial_sum(groupStarts_.begin(), groupStarts_.end(), groupStarts_.begin());
    symbols_.resize(groupStarts_.back());
    forEachFunction([&](int place, const GElf_Sym& function) {
        // The table is mapped from a file, which may have been written over since the count.
        if (std::uint32_t& start = groupStarts_[groupOf(function.st_value)]; start > 0) symbols_[--start] = place;
    });
}

std::size_t FunctionIndex::groupOf(std::uint64_t address) const {
    return address / codePageBytes & (groupStarts_.size() - 2);
}

const char* FunctionIndex::nameAt(std::uint64_t address) const {
    if (symbols_.empty()) return nullptr;
    const std::uint64_t pages = std::min<std::uint64_t>(largestBytes_ / codePageBytes + 2, groupStarts_.size() - 1);
    std::optional<GElf_Sym> found;
    for (std::uint64_t back = 0; back < pages && !found; ++back) {
        const std::size_t group = groupOf(address - back * codePageBytes);
        for (std::uint32_t at = groupStarts_[group]; at < groupStarts_[group + 1]; ++at) {
            GElf_Sym function{};
            gelf_getsym(table_, symbols_[at], &function);
            const bool holdsAddress = address - function.st_value < function.st_size;
            if (holdsAddress && (!found || function.st_value > found->st_value)) found = function;
        }
    }
    return found ? elf_strptr(elf_, namesSection_, found->st_name) : nullptr;
}

}  // namespace loaderscope::inline sources
