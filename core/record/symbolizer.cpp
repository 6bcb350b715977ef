#include "core/record/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <filesystem>
#include <fmt/format.h>

namespace loaderscope {
namespace {

/// libdw's own search may download from a debuginfod server, so only what a file itself holds is used.
int findNoSeparateDebugFile(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                            char**) {
    return -1;
}

constexpr Dwfl_Callbacks localFilesOnly{.find_debuginfo = findNoSeparateDebugFile};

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

/// Adds the inlined calls under `parent` that hold the address, innermost first. dwarf_getscopes() cannot do this: it
/// does not look inside namespaces, or for lambdas in a function whose own code is elsewhere.
bool findInlinedCalls(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    Dwarf_Die die;
    for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        const bool holds = dwarf_haspc(&die, address) == 1;
        const bool inlined = dwarf_tag(&die) == DW_TAG_inlined_subroutine;
        if (inlined && !holds) continue;
        if (!findInlinedCalls(die, address, calls) && !holds) continue;
        if (inlined) calls.push_back(die);
        return true;
    }
    return false;
}

FunctionName nameOfInlined(Dwarf_Die& call) {
    const char* name = textAttribute(call, DW_AT_linkage_name);
    if (!name) name = textAttribute(call, DW_AT_name);
    return nameOfSymbol(name ? name : "");
}

FunctionName nameOfFunction(Dwfl_Module* module, Dwarf_Addr address) {
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    if (name && offset < symbol.st_size) return nameOfSymbol(name);
    Dwarf_Addr start = 0;
    const char* file = dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    return {fmt::format("{}+{:#x}", file, address - start)};
}

std::vector<CodePlace> placesAt(Dwfl* session, Dwarf_Addr address) {
    Dwfl_Module* module = dwfl_addrmodule(session, address);
    if (!module) return {{.function = {fmt::format("{:#x}", address)}}};

    std::vector<CodePlace> places(1);
    Dwarf_Addr bias = 0;
    if (Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias)) {
        int line = 0;
        const char* file =
            dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
        places.back() = {{}, absoluteSource(*unit, file), static_cast<std::uint32_t>(line)};

        Dwarf_Files* files = nullptr;
        std::vector<Dwarf_Die> calls;
        if (dwarf_getsrcfiles(unit, &files, nullptr) == 0) findInlinedCalls(*unit, address - bias, calls);
        for (Dwarf_Die& call : calls) {
            places.back().function = nameOfInlined(call);
            file = dwarf_filesrc(files, numberAttribute(call, DW_AT_call_file), nullptr, nullptr);
            places.push_back(
                {{}, absoluteSource(*unit, file), static_cast<std::uint32_t>(numberAttribute(call, DW_AT_call_line))});
        }
    }
    places.back().function = nameOfFunction(module, address);
    return places;
}

}  // namespace

Symbolizer::Symbolizer() : session_(dwfl_begin(&localFilesOnly), dwfl_end) {
    if (!session_) throw std::bad_alloc();
}

void Symbolizer::addModule(const std::string& path, std::uint64_t loadBias) {
    dwfl_report_begin_add(session_.get());
    dwfl_report_elf(session_.get(), std::filesystem::path(path).filename().c_str(), path.c_str(), -1, loadBias, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
}

const std::vector<CodePlace>& Symbolizer::callsAt(std::uint64_t returnAddress) {
    std::vector<CodePlace>& places = known_[returnAddress];
    // The return address itself may already belong to the next line.
    if (places.empty()) places = placesAt(session_.get(), returnAddress - 1);
    return places;
}

}  // namespace loaderscope
