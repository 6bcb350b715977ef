#include "core/record/gate.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace loaderscope {

Result<Gate> Gate::open(const std::filesystem::path& logFolder, std::uint64_t token) {
    const Error foreign{.cause = "it is not this user's recording of that run", .file = logFolder};
    const Descriptor folder(::open(logFolder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!folder || ::fstat(folder.get(), &status) != 0) return fail(systemError("open it", logFolder, errno));
    if (status.st_uid != ::geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) return fail(foreign);

    Descriptor file(::openat(folder.get(), LS_LOG_CONTROL_FILE, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!file || ::fstat(file.get(), &status) != 0) return fail(systemError("open its control file", logFolder, errno));
    if (!S_ISREG(status.st_mode) || std::cmp_not_equal(status.st_size, sizeof(ls_log_control))) return fail(foreign);
    void* mapping = ::mmap(nullptr, sizeof(ls_log_control), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (mapping == MAP_FAILED) return fail(systemError("map its control file", logFolder, errno));
    Gate gate(std::move(file), static_cast<ls_log_control*>(mapping));
    if (token == 0 || gate[&ls_gate::token] != token) return fail(foreign);
    return gate;
}

void Gate::Unmap::operator()(ls_log_control* control) const {
    ::munmap(control, sizeof *control);
}

bool Gate::setLock(short kind) {
    struct flock lock{.l_type = kind, .l_whence = SEEK_SET};
    return ::fcntl(file_.get(), F_OFD_SETLK, &lock) == 0;
}

bool Gate::tryLock() {
    return setLock(F_WRLCK);
}

void Gate::unlock() {
    setLock(F_UNLCK);
}

bool Gate::isRecording() const {
    if (std::atomic_ref(control_->stopped) != 0) return false;
    if (::flock(file_.get(), LOCK_SH | LOCK_NB) != 0) return true;
    ::flock(file_.get(), LOCK_UN);
    return false;
}

void Gate::passArrivals() {
    for (ls_gate_loader& loader : loaders()) {
        if (const std::uint64_t arrived = Word(loader.arrived); Word(loader.passed) < arrived)
            Word(loader.passed) = arrived;
    }
}

void Gate::reset() {
    for (const auto member : {&ls_gate::is_watched, &ls_gate::followed, &ls_gate::stop_at_batch,
                              &ls_gate::stop_at_sample, &ls_gate::run_to_batch, &ls_gate::is_holding, &ls_gate::stop})
        (*this)[member] = 0;
}

}  // namespace loaderscope
