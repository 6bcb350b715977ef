#pragma once

#include "core/base/file.h"
#include "core/sources/record/symbols/function_name.h"

#include <memory>
#include <vector>

struct Elf;

namespace loaderscope::inline sources {

class DebugInfo;
class FunctionIndex;

struct CodePlace {
    FunctionName function;  ///< Without a symbol, the module and offset.
    std::string file;       ///< As the compiler saw it; empty without debugging information.
    std::uint32_t line = 0;
};

/// Turns places in one program or library into functions and lines, from what the file itself holds.
class Symbolizer {
public:
    /// A file that cannot be read leaves its code unnamed. Lines take far longer to read than names.
    Symbolizer(const std::filesystem::path& path, bool wantsLines);
    ~Symbolizer();

    /// The call whose instruction is at this offset in the file, then the functions it was inlined into. Never empty.
    std::vector<CodePlace> callsAt(std::uint64_t fileOffset);

private:
    std::uint64_t addressOf(std::uint64_t fileOffset) const;
    FunctionName functionAt(std::uint64_t address) const;

    std::string name_;
    std::optional<File> file_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
    std::unique_ptr<FunctionIndex> functions_;
    std::unique_ptr<DebugInfo> debugInfo_;
};

}  // namespace loaderscope::inline sources
