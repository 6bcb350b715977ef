#pragma once

#include <string>

namespace loaderscope::inline sources {

struct FunctionName {
    /// With its scopes, but no return type, template arguments or parameters: "Loader::next", "main::lambda".
    std::string text;
    bool isCopyOrMoveConstructor = false;
};

/// A symbol that is not mangled stays as it is.
FunctionName nameOfSymbol(const char* symbol);

}  // namespace loaderscope::inline sources
