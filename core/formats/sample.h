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
};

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
