#pragma once

#include "support/batch.h"

#include <filesystem>

/// OneFlow's OFRecord, for records with one feature of floats: each is an 8-byte length, then a protobuf message.
namespace example::ofrecord {

struct Record {
    std::filesystem::path file;
    std::int64_t offset = 0;
    std::uint64_t bytes = 0;  ///< Of the message.
};

void writePart(const std::filesystem::path& file, const std::vector<Sample>& samples);
/// False if the file cannot be opened.
bool indexPart(const std::filesystem::path& file, std::vector<Record>& records);
Sample read(const Record& record);

/// A new folder under $TMPDIR that is removed with all it holds.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace example::ofrecord
