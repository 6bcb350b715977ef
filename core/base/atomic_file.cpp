#include "core/base/atomic_file.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <fmt/format.h>
#include <random>
#include <unistd.h>

namespace loaderscope::inline base {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(File file, fs::path temporary) : file_(std::move(file)), temporary_(std::move(temporary)) {}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : file_(std::move(other.file_)), temporary_(std::exchange(other.temporary_, {})), sizeBytes_(other.sizeBytes_) {}

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

Result<AtomicFile> AtomicFile::create(const fs::path& destination) {
    std::error_code ignored;
    if (const fs::file_status old = fs::status(destination, ignored); fs::exists(old) && !fs::is_regular_file(old)) {
        return fail({.cause = "cannot write it: it is a folder, pipe or device",
                     .fix = "name an ordinary file",
                     .file = destination});
    }
    fs::path temporary = destination.parent_path() / fmt::format(".loaderscope-{:08x}.tmp", std::random_device{}());
    Descriptor descriptor(::open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!descriptor) return fail(systemError("create it", destination, errno));
    return AtomicFile(File(std::move(descriptor), destination), std::move(temporary));
}

Result<void> AtomicFile::append(ByteSpan bytes) {
    LS_TRY(file_.write(sizeBytes_, bytes));
    sizeBytes_ += bytes.size();
    return {};
}

Result<File> AtomicFile::commit() {
    if (::fdatasync(file_.descriptor()) != 0) return fail(systemError("write it", file_.path(), errno));
    return commitWithoutSync();
}

Result<File> AtomicFile::commitWithoutSync() {
    if (std::rename(temporary_.c_str(), file_.path().c_str()) != 0)
        return fail(systemError("write it", file_.path(), errno));
    temporary_.clear();
    return std::move(file_);
}

Result<void> writeFileAtomically(const fs::path& destination, ByteSpan bytes) {
    LS_ASSIGN(AtomicFile file, AtomicFile::create(destination));
    LS_TRY(file.append(bytes));
    LS_TRY(file.commit());
    return {};
}

}  // namespace loaderscope::inline base
