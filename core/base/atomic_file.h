#pragma once

#include "core/base/file.h"

namespace loaderscope::inline base {

/// Builds a file under a temporary name. The destination changes only at commit(), and all at once.
class AtomicFile {
public:
    static Result<AtomicFile> create(const std::filesystem::path& destination);
    AtomicFile(AtomicFile&& other) noexcept;
    AtomicFile& operator=(AtomicFile&&) = delete;
    ~AtomicFile();

    /// For a library that writes a file by its name, in the place of append().
    const std::filesystem::path& temporaryPath() const { return temporary_; }
    Result<void> append(ByteSpan bytes);
    /// Returns the file, still open, for writers that go on appending to it.
    Result<File> commit();
    /// For a file that can be made again, and that has a checksum to show whether a power cut has damaged it.
    Result<File> commitWithoutSync();

private:
    AtomicFile(File file, std::filesystem::path temporary);

    File file_;
    std::filesystem::path temporary_;
    std::uint64_t sizeBytes_ = 0;
};

Result<void> writeFileAtomically(const std::filesystem::path& destination, ByteSpan bytes);

}  // namespace loaderscope::inline base
