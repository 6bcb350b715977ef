#include "core/sources/record/symbols/symbolizer.h"

#include "core/sources/record/symbols/debug_info.h"

#include <algorithm>
#include <fmt/format.h>
#include <gelf.h>

namespace loaderscope::inline sources {

Symbolizer::Symbolizer(const std::filesystem::path& path, bool wantsLines)
    : name_(path.filename()), elf_(nullptr, elf_end) {
    Result<File> file = File::openForReading(path);
    if (!file || elf_version(EV_CURRENT) == EV_NONE) return;
    elf_.reset(elf_begin(file_.emplace(std::move(*file)).descriptor(), ELF_C_READ_MMAP, nullptr));
    if (!elf_) return;
    if (elf_cntl(elf_.get(), ELF_C_FDREAD) == 0) file_.reset();
    readSymbols();
    if (wantsLines) debugInfo_ = std::make_unique<DebugInfo>(elf_.get());
}

Symbolizer::~Symbolizer() = default;

// libdw's own look-up reads the whole table for each address, and libtorch has half a million symbols.
void Symbolizer::readSymbols() {
    Elf_Data* table = nullptr;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section));) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        if (header.sh_type != SHT_SYMTAB && (header.sh_type != SHT_DYNSYM || table)) continue;
        table = elf_getdata(section, nullptr);
        namesSection_ = header.sh_link;
    }
    GElf_Sym symbol{};
    for (int index = 0; table && gelf_getsym(table, index, &symbol); ++index) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
            symbols_.push_back({symbol.st_value, static_cast<std::uint32_t>(symbol.st_size), symbol.st_name});
    }
    std::ranges::sort(symbols_, {}, &Symbol::address);
}

std::uint64_t Symbolizer::addressOf(std::uint64_t fileOffset) const {
    GElf_Phdr segment{};
    for (int index = 0; elf_ && gelf_getphdr(elf_.get(), index, &segment); ++index) {
        if (segment.p_type == PT_LOAD && fileOffset - segment.p_offset < segment.p_filesz)
            return fileOffset - segment.p_offset + segment.p_vaddr;
    }
    return fileOffset;
}

FunctionName Symbolizer::functionAt(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    const Symbol* symbol = after == symbols_.begin() ? nullptr : &*std::prev(after);
    const char* name = symbol && address - symbol->address < symbol->bytes
                           ? elf_strptr(elf_.get(), namesSection_, symbol->name)
                           : nullptr;
    return name ? nameOfSymbol(name) : FunctionName{fmt::format("{}+{:#x}", name_, address)};
}

std::vector<CodePlace> Symbolizer::callsAt(std::uint64_t fileOffset) {
    const std::uint64_t address = addressOf(fileOffset);
    std::vector<CodePlace> places = debugInfo_ ? debugInfo_->placesAt(address) : std::vector<CodePlace>(1);
    places.back().function = functionAt(address);
    return places;
}

}  // namespace loaderscope::inline sources
