#include "core/record/gate.h"

#include <fcntl.h>
#include <sys/file.h>

namespace loaderscope {

Result<Gate> Gate::open(const std::filesystem::path& logFolder, std::uint64_t token) {
    LS_ASSIGN(ControlFile control, ControlFile::open(logFolder));
    Gate gate(std::move(control));
    if (token == 0 || gate[&ls_gate::token] != token) return fail(foreignLogFolder(logFolder));
    return gate;
}

bool Gate::setLock(short kind) {
    struct flock lock{.l_type = kind, .l_whence = SEEK_SET};
    return ::fcntl(control_.descriptor(), F_OFD_SETLK, &lock) == 0;
}

bool Gate::tryLock() {
    return setLock(F_WRLCK);
}

void Gate::unlock() {
    setLock(F_UNLCK);
}

bool Gate::isRecording() const {
    if (std::atomic_ref(control_->stopped) != 0) return false;
    if (::flock(control_.descriptor(), LOCK_SH | LOCK_NB) != 0) return true;
    ::flock(control_.descriptor(), LOCK_UN);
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
