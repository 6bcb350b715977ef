#include "core/sources/record/control/control_file.h"

#include "core/sources/record/processes/system_files.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace loaderscope::inline sources {

Error foreignLogFolder(const std::filesystem::path& logFolder) {
    return {.cause = "it is not this user's recording of that run", .file = logFolder};
}

Result<ControlFile> ControlFile::create(const std::filesystem::path& logFolder, ls_log_control initial) {
    readSystemFile(LS_BOOT_ID_PATH).copy(initial.boot_id, sizeof initial.boot_id - 1);
    if (struct stat status{}; ::stat(LS_PID_NAMESPACE_PATH, &status) == 0) initial.pid_namespace = status.st_ino;

    const std::filesystem::path path = logFolder / LS_LOG_CONTROL_FILE;
    const std::filesystem::path unfinished = logFolder / "unfinished";
    Descriptor file(::open(unfinished.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    errno = file ? ENOSPC : errno;  // A short write sets none.
    if (!file || std::cmp_not_equal(::write(file.get(), &initial, sizeof initial), sizeof initial) ||
        ::flock(file.get(), LOCK_EX) != 0 || ::rename(unfinished.c_str(), path.c_str()) != 0) {
        Error error = systemError("write and lock it", path, errno);
        error.fix = "set TMPDIR to a folder on a local disk that has room";
        return fail(std::move(error));
    }
    return map(std::move(file), logFolder);
}

Result<ControlFile> ControlFile::open(const std::filesystem::path& logFolder) {
    const Descriptor folder(::open(logFolder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!folder || ::fstat(folder.get(), &status) != 0) return fail(systemError("open it", logFolder, errno));
    if (status.st_uid != ::geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return fail(foreignLogFolder(logFolder));

    Descriptor file(::openat(folder.get(), LS_LOG_CONTROL_FILE, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!file || ::fstat(file.get(), &status) != 0) return fail(systemError("open its control file", logFolder, errno));
    if (!S_ISREG(status.st_mode) || std::cmp_not_equal(status.st_size, sizeof(ls_log_control)))
        return fail(foreignLogFolder(logFolder));
    return map(std::move(file), logFolder);
}

Result<ControlFile> ControlFile::map(Descriptor file, const std::filesystem::path& logFolder) {
    void* mapping = ::mmap(nullptr, sizeof(ls_log_control), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (mapping == MAP_FAILED) return fail(systemError("map its control file", logFolder, errno));
    return ControlFile(std::move(file), static_cast<ls_log_control*>(mapping));
}

bool ControlFile::takeRecordersLock() {
    return ::flock(file_.get(), LOCK_EX | LOCK_NB) == 0;
}

void ControlFile::Unmap::operator()(ls_log_control* control) const {
    ::munmap(control, sizeof *control);
}

}  // namespace loaderscope::inline sources
