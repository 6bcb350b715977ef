#include "core/engine/data/blob.h"

#include <cstdlib>
#include <cxxabi.h>
#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

std::string readableName(const std::type_info& type) {
    const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                      std::free);
    return name ? name.get() : type.name();
}

}  // namespace

std::string Blob::typeName() const {
    return held_ ? readableName(held_->type()) : "nothing";
}

Error Blob::wrongType(const std::type_info& asked) const {
    return {.cause = fmt::format("the blob holds {}, not {}", typeName(), readableName(asked))};
}

}  // namespace loaderscope::inline engine
