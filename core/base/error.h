#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace loaderscope::inline base {

enum class ErrorKind { Invalid, NotFound, Damaged, Unsupported, System, OutOfMemory, TimedOut, Cancelled };

/// Something a user or caller can put right. Only our own bugs assert.
struct Error {
    std::string cause;  ///< A clause with no capital and no full stop, as in "the record fails its checksum".
    std::string fix;    ///< What to do about it, in the same form.
    ErrorKind kind = ErrorKind::Invalid;
    std::string file;
    std::optional<std::uint64_t> offsetBytes;
    std::optional<std::uint64_t> sample;

    /// "FILE, byte N, sample N: CAUSE", leaving out what is unknown.
    std::string message() const;
    /// message(), then the fix on a line of its own.
    std::string describe() const;

    bool operator==(const Error&) const = default;
};

/// A failed system call on a file; `action` completes "cannot ...".
Error systemError(std::string_view action, std::string file, int errorNumber);

/// For destructors, which have no caller to tell. Prints to standard error unless a handler is set.
void reportUnreturnable(const Error& error) noexcept;
using ErrorHandler = void (*)(const Error&);
/// Returns the previous handler; null restores printing.
ErrorHandler setUnreturnableErrorHandler(ErrorHandler handler) noexcept;

}  // namespace loaderscope::inline base
