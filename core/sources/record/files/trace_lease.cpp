#include "core/sources/record/files/trace_lease.h"

#include "core/base/same_file.h"
#include "core/base/wire/log.h"
#include "core/sources/record/processes/system_files.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

/// Thinning a large trace keeps a recorder from renewing for up to about half of this.
constexpr std::time_t leaseSeconds = 180;

std::optional<std::time_t> timeOfChange(const std::filesystem::path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(status.st_mtime) : std::nullopt;
}

/// `now` is by the disk's clock, which may be far from this machine's.
bool isLeaseHeld(const std::filesystem::path& path, const std::string& machine, std::time_t now) {
    const Result<File> file = File::openForReading(path);
    if (file && readSystemFile(path) == machine) {
        if (::flock(file->descriptor(), LOCK_SH | LOCK_NB) == 0) return false;
        if (errno == EWOULDBLOCK) return true;
    }
    const std::optional<std::time_t> touched = timeOfChange(path);
    return touched && now - *touched < leaseSeconds;
}

}  // namespace

Result<std::optional<TraceLease>> TraceLease::take(const std::filesystem::path& trace) {
    const std::filesystem::path path = trace.parent_path() / ('.' + trace.filename().string() + ".lock");
    // Only whoever makes this file may look at the lease and replace it, so two never take over a stale one together.
    const std::filesystem::path next = path.string() + ".next";
    if (const auto left = timeOfChange(next); left && std::time(nullptr) - *left > leaseSeconds) ::unlink(next.c_str());
    Descriptor descriptor(::open(next.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!descriptor && errno == EEXIST) return std::nullopt;
    if (!descriptor) return fail(systemError("create it", trace, errno));

    ::flock(descriptor.get(), LOCK_EX);
    File file(std::move(descriptor), path);
    const std::string machine = readSystemFile(LS_BOOT_ID_PATH);
    // On a full disk the file stays empty, and is then judged by its age.
    std::ignore = file.write(0, asBytes(machine));
    ::fdatasync(file.descriptor());
    const bool isHeld = isLeaseHeld(path, machine, timeOfChange(next).value_or(std::time(nullptr)));
    if (!isHeld && ::rename(next.c_str(), path.c_str()) == 0) return TraceLease(std::move(file));
    const int failure = errno;
    ::unlink(next.c_str());
    if (isHeld) return std::nullopt;
    return fail(systemError("create it", path, failure));
}

TraceLease::~TraceLease() {
    if (isStillAtItsPath(file_)) ::unlink(file_.path().c_str());
}

bool TraceLease::renew() {
    ::futimens(file_.descriptor(), nullptr);
    return isStillAtItsPath(file_);
}

}  // namespace loaderscope::inline sources
