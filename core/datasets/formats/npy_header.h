#pragma once

#include "core/datasets/formats/array_layout.h"
#include "core/datasets/formats/python_literal.h"
#include "core/datasets/io/inflater.h"

namespace loaderscope::inline datasets {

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

bool holdsPythonObjects(const NpyHeader& header);

Error tooManyArrayFields();

}  // namespace loaderscope::inline datasets
