#include "core/sources/record/symbols/function_name.h"

#include <cstdlib>
#include <cxxabi.h>
#include <memory>

namespace loaderscope::inline sources {
namespace {

constexpr std::string_view openers = "<([{";
constexpr std::string_view closers = ">)]}";

/// Removes the bracketed group at the front and returns it, without its own template arguments.
std::string takeGroup(std::string_view& text) {
    std::string content;
    int depth = 0;
    do {
        const char next = text.front();
        text.remove_prefix(1);
        if (openers.find(next) != std::string_view::npos)
            ++depth;
        else if (closers.find(next) != std::string_view::npos)
            --depth;
        else if (depth == 1)
            content += next;
    } while (depth > 0 && !text.empty());
    return content;
}

/// The length of the operator's name at the front, whose brackets open no group; 0 if there is none.
std::size_t operatorLength(std::string_view text) {
    constexpr std::string_view word = "operator";
    if (!text.starts_with(word)) return 0;
    const std::string_view rest = text.substr(word.size());
    if (rest.starts_with("()") || rest.starts_with("[]")) return word.size() + 2;
    const std::size_t length =
        rest.starts_with(' ') ? rest.find_first_of("(<") : rest.find_first_not_of("<>=+-*/%!&|^~,");
    return length == 0 ? 0 : word.size() + std::min(length, rest.size());
}

void eraseAll(std::string& text, std::string_view part) {
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at))
        text.erase(at, part.size());
}

FunctionName tidy(std::string signature) {
    eraseAll(signature, "(anonymous namespace)::");
    eraseAll(signature, "__cxx11::");
    std::string name;
    std::string parameters;
    for (std::string_view rest = signature; !rest.empty();) {
        const bool atWordStart = name.empty() || name.back() == ':';
        if (const std::size_t length = atWordStart ? operatorLength(rest) : 0; length > 0) {
            name += rest.substr(0, length);
            rest.remove_prefix(length + (rest.substr(length).starts_with(" <") ? 1 : 0));
        } else if (rest.front() == '(') {
            parameters = takeGroup(rest);
            if (name.empty()) continue;
            // Qualifiers follow, then perhaps the name of something local to this function.
            const std::size_t local = rest.find("::");
            if (local == std::string_view::npos) break;
            rest.remove_prefix(local);
        } else if (openers.find(rest.front()) != std::string_view::npos) {
            if (rest.starts_with("{lambda")) name += "lambda";
            takeGroup(rest);
        } else if (rest.front() == ' ') {
            name.clear();  // That was the return type.
            rest.remove_prefix(1);
        } else {
            name += rest.front();
            rest.remove_prefix(1);
        }
    }
    constexpr std::string_view call = "::operator()";
    if (name.ends_with("lambda" + std::string(call))) name.resize(name.size() - call.size());

    const std::size_t lastScope = name.rfind("::");
    const std::string type = name.substr(0, lastScope == std::string::npos ? 0 : lastScope);
    const std::string member = name.substr(lastScope == std::string::npos ? 0 : lastScope + 2);
    const bool isConstructor = type == member || type.ends_with("::" + member);
    return {name, isConstructor && (parameters == type + " const&" || parameters == type + "&&")};
}

}  // namespace

FunctionName nameOfSymbol(const char* symbol) {
    if (!std::string_view(symbol).starts_with("_Z")) return {symbol};
    const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                           std::free);
    return demangled ? tidy(demangled.get()) : FunctionName{symbol};
}

}  // namespace loaderscope::inline sources
