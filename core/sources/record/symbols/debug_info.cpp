#include "core/sources/record/symbols/debug_info.h"

#include <dwarf.h>

namespace loaderscope::inline sources {
namespace {

const char* textAttribute(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word numberAttribute(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? value : 0;
}

std::string absoluteSource(Dwarf_Die& unit, const char* file) {
    if (!file) return {};
    const char* folder = textAttribute(unit, DW_AT_comp_dir);
    return (std::filesystem::path(folder ? folder : "") / file).lexically_normal();
}

void addRanges(Dwarf_Die& die, std::map<Dwarf_Addr, Dwarf_Die>& ranges) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    // Code that the linker discarded is left at address 0.
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
        if (start != 0) ranges.emplace(end, die);
    }
}

std::optional<Dwarf_Die> entryHolding(const std::map<Dwarf_Addr, Dwarf_Die>& ranges, Dwarf_Addr address) {
    const auto found = ranges.upper_bound(address);
    if (found == ranges.end()) return std::nullopt;
    Dwarf_Die die = found->second;
    return dwarf_haspc(&die, address) == 1 ? std::optional(die) : std::nullopt;
}

/// dwarf_getscopes() does not look inside namespaces, or for lambdas in a function whose own code is elsewhere.
void addFunctionsUnder(Dwarf_Die& parent, std::map<Dwarf_Addr, Dwarf_Die>& functions) {
    Dwarf_Die die;
    for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) addRanges(die, functions);
        if (tag != DW_TAG_inlined_subroutine && !dwarf_hasattr(&die, DW_AT_declaration))
            addFunctionsUnder(die, functions);
    }
}

/// Innermost first.
void addInlinedCalls(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    Dwarf_Die die;
    for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        if (dwarf_haspc(&die, address) != 1) continue;
        addInlinedCalls(die, address, calls);
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) calls.push_back(die);
        return;
    }
}

FunctionName nameOfInlined(Dwarf_Die& call) {
    const char* name = textAttribute(call, DW_AT_linkage_name);
    if (!name) name = textAttribute(call, DW_AT_name);
    return nameOfSymbol(name ? name : "");
}

}  // namespace

DebugInfo::DebugInfo(Elf* elf) : dwarf_(dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end) {
    // Clang leaves out the table that libdw finds a unit by.
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf_ && dwarf_get_units(dwarf_.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;)
        addRanges(unit, units_);
}

const DebugInfo::Ranges& DebugInfo::functionsOf(Dwarf_Die& unit) {
    const auto [entry, isNew] = functions_.try_emplace(dwarf_dieoffset(&unit));
    if (isNew) addFunctionsUnder(unit, entry->second);
    return entry->second;
}

std::vector<CodePlace> DebugInfo::placesAt(std::uint64_t address) {
    std::vector<CodePlace> places(1);
    std::optional<Dwarf_Die> unit = entryHolding(units_, address);
    if (!unit) return places;
    if (Dwarf_Line* row = dwarf_getsrc_die(&*unit, address)) {
        int line = 0;
        dwarf_lineno(row, &line);
        places.back() = {
            {}, absoluteSource(*unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<std::uint32_t>(line)};
    }
    Dwarf_Files* files = nullptr;
    std::vector<Dwarf_Die> calls;
    std::optional<Dwarf_Die> function = entryHolding(functionsOf(*unit), address);
    if (function && dwarf_getsrcfiles(&*unit, &files, nullptr) == 0) addInlinedCalls(*function, address, calls);
    for (Dwarf_Die& call : calls) {
        places.back().function = nameOfInlined(call);
        const char* file = dwarf_filesrc(files, numberAttribute(call, DW_AT_call_file), nullptr, nullptr);
        places.push_back(
            {{}, absoluteSource(*unit, file), static_cast<std::uint32_t>(numberAttribute(call, DW_AT_call_line))});
    }
    return places;
}

}  // namespace loaderscope::inline sources
