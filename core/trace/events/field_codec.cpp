#include "core/trace/events/field_codec.h"

#include <array>
#include <protozero/exception.hpp>

namespace loaderscope::inline trace {

void FieldWriter::writeLongVarint(std::uint64_t value) {
    protozero::add_varint_to_buffer(&out_, value);
}

void FieldWriter::fillInLength(std::size_t start) {
    std::array<char, protozero::max_varint_length> coded;
    const int bytes = protozero::add_varint_to_buffer(coded.data(), out_.size() - start - 1);
    out_.replace(start, 1, coded.data(), static_cast<std::size_t>(bytes));
}

void FieldWriter::write(const std::string& text) {
    writeVarint(text.size());
    out_ += text;
}

std::uint64_t FieldReader::readLongVarint() {
    const char* next = in_.data();
    try {
        const std::uint64_t value = protozero::decode_varint(&next, in_.data() + in_.size());
        in_.remove_prefix(static_cast<std::size_t>(next - in_.data()));
        return value;
    } catch (const protozero::exception&) {
        giveUp();
        return 0;
    }
}

std::size_t FieldReader::readLength() {
    const std::uint64_t length = ok_ ? readVarint() : 0;
    if (length <= in_.size()) return length;
    giveUp();
    return 0;
}

std::string_view FieldReader::readBytes(std::size_t count) {
    if (count > in_.size()) giveUp();
    const std::string_view taken = in_.substr(0, count);
    in_.remove_prefix(taken.size());
    return taken;
}

std::string_view FieldReader::readSized() {
    return readBytes(readLength());
}

void FieldReader::read(std::string& text) {
    text = readSized();
}

void FieldReader::giveUp() {
    ok_ = false;
    in_ = {};
}

}  // namespace loaderscope::inline trace
