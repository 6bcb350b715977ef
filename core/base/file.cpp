#include "core/base/file.h"

#include "core/base/units.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace loaderscope::inline base {

Result<void> DescriptorTraits::free(Raw descriptor) noexcept {
    if (::close(descriptor) != 0 && errno != EINTR) return fail(systemError("close a file", {}, errno));
    return {};
}

File::File(Descriptor descriptor, std::filesystem::path path)
    : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

Result<File> File::openForReading(const std::filesystem::path& path) {
    Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!descriptor || ::fstat(descriptor.get(), &status) != 0) return fail(systemError("open it", path, errno));
    if (S_ISDIR(status.st_mode)) return fail(systemError("read it", path, EISDIR));
    if (!S_ISREG(status.st_mode)) {
        return fail({.cause = "it is a pipe, socket or device, which cannot be read by position",
                     .fix = "save the data to a file and open that",
                     .kind = ErrorKind::Unsupported,
                     .file = path});
    }
    return File(std::move(descriptor), path);
}

Result<File> File::createScratch(const std::filesystem::path& folder) {
    std::string name = folder / "loaderscope-XXXXXX";
    Descriptor descriptor(::mkostemp(name.data(), O_CLOEXEC));
    if (!descriptor) return fail(systemError("create a scratch file there", folder, errno));
    ::unlink(name.c_str());
    return File(std::move(descriptor), name);
}

Result<File> File::duplicate() const {
    Descriptor copy(::fcntl(descriptor(), F_DUPFD_CLOEXEC, 0));
    if (!copy) return fail(systemError("open it again", path_, errno));
    return File(std::move(copy), path_);
}

Result<std::uint64_t> File::size() const {
    struct stat status{};
    if (::fstat(descriptor(), &status) != 0) return fail(systemError("read its size", path_, errno));
    return static_cast<std::uint64_t>(status.st_size);
}

Result<std::size_t> File::readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into) const {
    std::size_t done = 0;
    while (done < into.size()) {
        const ssize_t count =
            ::pread(descriptor(), into.data() + done, into.size() - done, static_cast<off_t>(offsetBytes + done));
        if (count == 0) break;
        if (count > 0) {
            done += static_cast<std::size_t>(count);
        } else if (errno != EINTR) {
            Error error = systemError("read it", path_, errno);
            error.offsetBytes = offsetBytes + done;
            return fail(std::move(error));
        }
    }
    return done;
}

Result<void> File::readExactly(std::uint64_t offsetBytes, std::span<std::byte> into) const {
    LS_ASSIGN(const std::size_t count, readUpTo(offsetBytes, into));
    if (count == into.size()) return {};
    return fail({.cause = fmt::format("only {} of the {} bytes expected here are left: the file has shrunk",
                                      formatCount(count), formatCount(into.size())),
                 .fix = "wait until nothing else is writing the file, then open it again",
                 .kind = ErrorKind::Damaged,
                 .file = path_,
                 .offsetBytes = offsetBytes});
}

Result<void> File::write(std::uint64_t offsetBytes, ByteSpan bytes) {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t count =
            ::pwrite(descriptor(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(offsetBytes + done));
        if (count >= 0) {
            done += static_cast<std::size_t>(count);
        } else if (errno != EINTR) {
            return fail(systemError("write it", path_, errno));
        }
    }
    return {};
}

Result<Bytes> readWholeFile(const std::filesystem::path& path, std::uint64_t limitBytes) {
    LS_ASSIGN(const File file, File::openForReading(path));
    LS_ASSIGN(const std::uint64_t size, file.size());
    if (size > limitBytes) {
        return fail(
            {.cause = fmt::format("it holds {}, over the limit of {}", formatBytes(size), formatBytes(limitBytes)),
             .fix = "check that this is the file you meant",
             .kind = ErrorKind::Unsupported,
             .file = path});
    }
    Bytes bytes(size);
    LS_TRY(file.readExactly(0, bytes));
    return bytes;
}

}  // namespace loaderscope::inline base
