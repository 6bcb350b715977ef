#include "core/sources/record/symbols/symbolizer.h"

#include "core/sources/record/symbols/debug_info.h"
#include "core/sources/record/symbols/function_index.h"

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
    functions_ = std::make_unique<FunctionIndex>(elf_.get());
    if (wantsLines) debugInfo_ = std::make_unique<DebugInfo>(elf_.get());
}

Symbolizer::~Symbolizer() = default;

std::uint64_t Symbolizer::addressOf(std::uint64_t fileOffset) const {
    GElf_Phdr segment{};
    for (int index = 0; elf_ && gelf_getphdr(elf_.get(), index, &segment); ++index) {
        if (segment.p_type == PT_LOAD && fileOffset - segment.p_offset < segment.p_filesz)
            return fileOffset - segment.p_offset + segment.p_vaddr;
    }
    return fileOffset;
}

FunctionName Symbolizer::functionAt(std::uint64_t address) const {
    const char* name = functions_ ? functions_->nameAt(address) : nullptr;
    return name ? nameOfSymbol(name) : FunctionName{fmt::format("{}+{:#x}", name_, address)};
}

std::vector<CodePlace> Symbolizer::callsAt(std::uint64_t fileOffset) {
    const std::uint64_t address = addressOf(fileOffset);
    std::vector<CodePlace> places = debugInfo_ ? debugInfo_->placesAt(address) : std::vector<CodePlace>(1);
    places.back().function = functionAt(address);
    return places;
}

}  // namespace loaderscope::inline sources
