#pragma once

#include "core/base/atomic_file.h"
#include "core/base/units.h"

namespace loaderscope::inline trace {

inline Result<void> appendStartOf(const File& file, std::uint64_t bytes, AtomicFile& copy) {
    Bytes piece;
    for (std::uint64_t offset = 0; offset < bytes; offset += piece.size()) {
        piece.resize(std::min(MiB, bytes - offset));
        LS_TRY(file.readExactly(offset, piece));
        LS_TRY(copy.append(piece));
    }
    return {};
}

}  // namespace loaderscope::inline trace
