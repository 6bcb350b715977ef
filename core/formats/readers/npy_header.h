#pragma once

#include "core/formats/io/inflater.h"
#include "core/formats/readers/array_layout.h"
#include "core/formats/readers/python_literal.h"

namespace loaderscope {

inline constexpr std::string_view npySignature = "\x93NUMPY";

struct NpyHeader {
    PythonLiteral type;
    Shape shape;
    bool isFortranOrder = false;
    std::uint64_t sizeBytes = 0;
};

/// Parses the header at the start of `input`.
Result<NpyHeader> readNpyHeader(const ReadAt& input);

/// Fails for a single value or an unsupported type. `name` is the field's, and starts those of a struct's members.
Result<ArrayLayout> layoutOf(const NpyHeader& header, const std::string& name);

Error tooManyArrayFields();

}  // namespace loaderscope
