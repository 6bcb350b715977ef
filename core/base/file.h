#pragma once

#include "core/base/bytes.h"
#include "core/base/handle.h"

#include <filesystem>

namespace loaderscope::inline base {

struct DescriptorTraits {
    using Raw = int;
    static constexpr Raw none = -1;
    static Result<void> free(Raw descriptor) noexcept;
};
using Descriptor = Handle<DescriptorTraits>;

/// A regular file accessed by position, so that any thread may use it. It is never mapped: a mapped file that shrinks
/// kills the program.
class File {
public:
    /// Refuses pipes and devices, whose reads could block for ever.
    static Result<File> openForReading(const std::filesystem::path& path);
    /// A nameless file in `folder` that vanishes when closed.
    static Result<File> createScratch(const std::filesystem::path& folder);
    File(Descriptor descriptor, std::filesystem::path path);

    const std::filesystem::path& path() const { return path_; }
    void noteRenamed(std::filesystem::path path) { path_ = std::move(path); }
    int descriptor() const { return descriptor_.get(); }
    Result<std::uint64_t> size() const;
    /// The same file through a descriptor of its own, even if its path has since gone.
    Result<File> duplicate() const;

    /// Returns the count read, which is short only at the end of the file.
    Result<std::size_t> readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into) const;
    /// Fails if the file ends first.
    Result<void> readExactly(std::uint64_t offsetBytes, std::span<std::byte> into) const;
    Result<void> write(std::uint64_t offsetBytes, ByteSpan bytes);

private:
    Descriptor descriptor_;
    std::filesystem::path path_;
};

/// Refuses a file larger than `limitBytes` before reading any of it.
Result<Bytes> readWholeFile(const std::filesystem::path& path, std::uint64_t limitBytes);

}  // namespace loaderscope::inline base
