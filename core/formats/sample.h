#pragma once

#include "core/base/bytes.h"
#include "core/base/shape.h"

#include <optional>
#include <string>

namespace loaderscope {

/// One named value of a sample, as stored.
struct Field {
    std::string name;
    DType dtype = DType::None;
    Shape shape;                      ///< For bytes and strings it counts the strings: [] for one, [n] for a list.
    Bytes data;                       ///< Numbers in C order, little-endian; strings back to back.
    std::vector<std::uint64_t> ends;  ///< For bytes and strings: where each one ends in `data`.

    /// One of the strings of a field of bytes or strings.
    ByteSpan stringAt(std::size_t position) const {
        const std::uint64_t begin = position == 0 ? 0 : ends[position - 1];
        return ByteSpan(data).subspan(begin, ends[position] - begin);
    }

    bool operator==(const Field&) const = default;
};

/// A field that holds one byte string.
inline Field bytesField(std::string name, Bytes bytes) {
    const std::uint64_t end = bytes.size();
    return {.name = std::move(name), .dtype = DType::Bytes, .data = std::move(bytes), .ends = {end}};
}

template <class T> Field numberField(std::string name, Shape shape, const std::vector<T>& values) {
    const ByteSpan bytes = std::as_bytes(std::span(values));
    return {
        .name = std::move(name), .dtype = dtypeOf<T>, .shape = std::move(shape), .data = {bytes.begin(), bytes.end()}};
}

/// Where a sample is stored.
struct SampleOrigin {
    std::string file;                          ///< As reached through the path that was opened.
    std::optional<std::uint64_t> offsetBytes;  ///< Absent where it is a whole file, or inside a compressed one.
    std::uint64_t sizeBytes = 0;
};

struct Sample {
    std::uint64_t index = 0;
    SampleOrigin origin;
    std::vector<Field> fields;
};

}  // namespace loaderscope
