#pragma once

#include "core/datasets/io/inflater.h"

#include <stop_token>

struct archive;

namespace loaderscope::inline datasets {

struct ArchiveMember {
    std::string name;
    bool isRegular = false;
    bool isEncrypted = false;
    /// How its bytes lie from `dataOffsetBytes` on. Nothing if they are sparse, or compressed in an unknown way.
    std::optional<Compression> compression;
    std::uint64_t dataOffsetBytes = 0;
    std::uint64_t sizeBytes = 0;  ///< Once inflated.
};

/// Lists the members of a tar or zip archive, and where their data lies, with libarchive.
class ArchiveReader {
public:
    /// Of a tar archive, which is read forwards only.
    explicit ArchiveReader(ReadAt input);
    /// Of a zip archive, through the directory at its end.
    ArchiveReader(ReadAt input, std::uint64_t zipBytes);
    ArchiveReader(const ArchiveReader&) = delete;
    ~ArchiveReader();

    /// Nothing at the end.
    Result<std::optional<ArchiveMember>> next();
    /// Moves past the member's data and padding, which must all be there.
    Result<void> skipData();
    /// Reads the member's data, for the sake of its checksum.
    Result<void> verifyData(const std::stop_token& stop);

    std::uint64_t position() const;
    /// Whether a read has met the end of the input.
    bool hasRunOut() const { return hasRunOut_; }
    /// Whether an error comes from the input, and not from the archive in it.
    bool hasInputFailed() const { return inputFailure_.has_value(); }

private:
    /// Returns the count read into the buffer, or libarchive's code for a failure.
    std::ptrdiff_t fill(std::size_t mostBytes);
    Result<void> open();
    Error lastError() const;

    ReadAt input_;
    std::optional<std::uint64_t> zipBytes_;
    std::unique_ptr<archive, int (*)(archive*)> archive_;
    Bytes buffer_;
    std::uint64_t nextOffset_ = 0;
    bool isOpen_ = false;
    bool hasRunOut_ = false;
    std::optional<Error> inputFailure_;
};

}  // namespace loaderscope::inline datasets
