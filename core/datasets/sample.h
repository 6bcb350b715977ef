#pragma once

#include "core/base/bytes.h"
#include "core/base/shape.h"

#include <optional>
#include <string>

namespace loaderscope::inline datasets {

/// One named value of a sample, as stored.
struct Field {
    std::string name;
    DType dtype = DType::None;
    Shape shape;                      ///< For bytes and strings it counts the strings: [] for one, [n] for a list.
    Bytes data;                       ///< Numbers in C order, little-endian; strings back to back.
    std::vector<std::uint64_t> ends;  ///< For bytes and strings: where each one ends in `data`.
    bool isJson = false;              ///< Of bytes and strings: the format says that they hold JSON text.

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

/// A field that holds one text.
inline Field stringField(std::string name, std::string_view text) {
    const ByteSpan bytes = asBytes(text);
    return {
        .name = std::move(name), .dtype = DType::String, .data = {bytes.begin(), bytes.end()}, .ends = {text.size()}};
}

/// How a reader reports a null. The dataset moves its name to Sample::nulls.
inline Field nullField(std::string name) {
    return {.name = std::move(name)};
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
    std::string key;  ///< The name that the format gives the sample, such as a picture's path; else empty.
};

enum class RangeRole { Length, Checksum, Header, Key, Value, Padding };

/// A part of a sample's stored record.
struct StoredRange {
    RangeRole role = RangeRole::Value;
    std::string label;              ///< "length" or "CRC"; for a value, its field's name.
    std::uint64_t offsetBytes = 0;  ///< From the start of the record.
    std::uint64_t sizeBytes = 0;

    bool operator==(const StoredRange&) const = default;
};

struct Sample {
    std::uint64_t index = 0;
    SampleOrigin origin;
    std::vector<Field> fields;
    std::vector<std::string> nulls;  ///< Names that are stored with no value. They are not fields.
};

}  // namespace loaderscope::inline datasets
