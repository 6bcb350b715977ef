#include "core/sources/record/control/pause_control.h"

#include <fcntl.h>
#include <sys/file.h>

namespace loaderscope::inline sources {

Result<PauseControl> PauseControl::open(const std::filesystem::path& logFolder, std::uint64_t token) {
    LS_ASSIGN(ControlFile control, ControlFile::open(logFolder));
    PauseControl pausing(std::move(control));
    if (token == 0 || pausing[&ls_pause_control::token] != token) return fail(foreignLogFolder(logFolder));
    return pausing;
}

bool PauseControl::setLock(short kind) {
    struct flock lock{.l_type = kind, .l_whence = SEEK_SET};
    return ::fcntl(control_.descriptor(), F_OFD_SETLK, &lock) == 0;
}

bool PauseControl::tryLock() {
    return setLock(F_WRLCK);
}

void PauseControl::unlock() {
    setLock(F_UNLCK);
}

bool PauseControl::isRecording() const {
    if (std::atomic_ref(control_->stopped) != 0) return false;
    if (::flock(control_.descriptor(), LOCK_SH | LOCK_NB) != 0) return true;
    ::flock(control_.descriptor(), LOCK_UN);
    return false;
}

void PauseControl::passArrivals() {
    for (ls_pause_loader& loader : loaders()) {
        if (const std::uint64_t arrived = Word(loader.arrived); Word(loader.passed) < arrived)
            Word(loader.passed) = arrived;
    }
}

void PauseControl::reset() {
    for (const auto member : {&ls_pause_control::is_watched, &ls_pause_control::followed,
                              &ls_pause_control::stop_at_batch, &ls_pause_control::stop_at_sample,
                              &ls_pause_control::run_to_batch, &ls_pause_control::is_holding, &ls_pause_control::stop})
        (*this)[member] = 0;
}

}  // namespace loaderscope::inline sources
