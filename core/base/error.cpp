#include "core/base/error.h"

#include "core/base/units.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fmt/format.h>
#include <system_error>

namespace loaderscope::inline base {
namespace {

std::atomic<ErrorHandler> unreturnableHandler{nullptr};

}  // namespace

std::string Error::message() const {
    std::string place = file;
    const auto add = [&](const std::string& part) { place += (place.empty() ? "" : ", ") + part; };
    if (offsetBytes) add("byte " + formatCount(*offsetBytes));
    if (sample) add(fmt::format("sample {}", *sample));
    return place.empty() ? cause : place + ": " + cause;
}

std::string Error::describe() const {
    return fix.empty() ? message() : message() + "\n  fix: " + fix;
}

Error systemError(std::string_view action, std::string file, int errorNumber) {
    Error error{.kind = ErrorKind::System, .file = std::move(file)};
    std::string reason = std::generic_category().message(errorNumber);
    switch (errorNumber) {
    case ENOENT:
    case ENOTDIR:
        error.kind = ErrorKind::NotFound;
        reason = "not found";
        error.fix = "check the spelling of the path, and that its folder exists";
        break;
    case EACCES:
    case EPERM:
    case EROFS: error.fix = "check the permissions of the file and its folders"; break;
    case ENOSPC:
    case EDQUOT: error.fix = "free some disk space, or choose another folder"; break;
    case EISDIR: error.fix = "name a file, not a folder"; break;
    default: break;
    }
    error.cause = fmt::format("cannot {}: {}", action, reason);
    return error;
}

void reportUnreturnable(const Error& error) noexcept {
    if (const ErrorHandler handler = unreturnableHandler.load()) return handler(error);
    std::fprintf(stderr, "loaderscope: %s\n", error.describe().c_str());
}

ErrorHandler setUnreturnableErrorHandler(ErrorHandler handler) noexcept {
    return unreturnableHandler.exchange(handler);
}

}  // namespace loaderscope::inline base
