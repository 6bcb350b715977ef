#pragma once

#include "core/record/function_name.h"

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

struct Dwfl;

namespace loaderscope {

struct CodePlace {
    FunctionName function;  ///< Without a symbol, the module and offset.
    std::string file;       ///< As the compiler saw it; empty without debugging information.
    std::uint32_t line = 0;
};

/// Turns one process's code addresses into functions and lines, from the files it had loaded.
class Symbolizer {
public:
    Symbolizer();

    /// A file that cannot be read leaves its addresses unnamed.
    void addModule(const std::string& path, std::uint64_t loadBias);
    /// The call that returns to this address, then the functions that it was inlined into. Never empty.
    const std::vector<CodePlace>& callsAt(std::uint64_t returnAddress);

private:
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    std::map<std::uint64_t, std::vector<CodePlace>> known_;
};

}  // namespace loaderscope
