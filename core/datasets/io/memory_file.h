#pragma once

#include "core/base/bytes.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>

namespace loaderscope::inline datasets {

/// Bytes with a position, for a C library that reads through callbacks.
struct MemoryFile {
    ByteSpan bytes;
    std::int64_t position = 0;
    bool wasReadPastEnd = false;

    std::int64_t read(void* into, std::int64_t count) {
        const std::int64_t start = std::min(position, std::ssize(bytes));
        const std::int64_t given = std::clamp<std::int64_t>(count, 0, std::ssize(bytes) - start);
        std::copy_n(bytes.begin() + start, given, static_cast<std::byte*>(into));
        position += given;
        wasReadPastEnd = wasReadPastEnd || given < count;
        return given;
    }

    /// As lseek().
    std::int64_t seek(std::int64_t offset, int whence) {
        const std::int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position : std::ssize(bytes);
        std::int64_t to = 0;
        return __builtin_add_overflow(from, offset, &to) || to < 0 ? -1 : position = to;
    }
};

}  // namespace loaderscope::inline datasets
