#include "core/engine/loader/loading_sample.h"

namespace loaderscope::inline engine {

LoadingField::LoadingField(Field stored) : field_(std::move(stored)) {
    if (dtype() == DType::UInt8 && shape().size() == 3 && shape()[2] == 3 && !field_.data.empty()) layout_ = "HWC";
}

std::span<std::byte> LoadingField::bytes() {
    if (buffer_.buffers().empty()) return field_.data;
    const Buffer& buffer = *buffer_.buffers().front();
    return {buffer.data(), buffer.sizeBytes()};
}

ByteSpan LoadingField::bytes() const {
    return const_cast<LoadingField&>(*this).bytes();
}

Result<LoadingField> LoadingField::successor(const LoadContext& context, DType dtype, Shape shape,
                                             std::string layout) const {
    LS_ASSIGN(const std::uint64_t sizeBytes, byteCount(shape, dtype));
    LoadingField next({.name = name(), .dtype = dtype, .shape = std::move(shape)});
    next.layout_ = std::move(layout);
    const auto allocate = [&]() -> Result<Holding::Buffers> {
        LS_ASSIGN(auto buffer, context.loaderMemory->memory()->host().allocate(sizeBytes));
        return Holding::Buffers{std::move(buffer)};
    };
    LS_ASSIGN(next.buffer_, Holding::acquire(context.loaderMemory, context.holder, allocate));
    return next;
}

}  // namespace loaderscope::inline engine
