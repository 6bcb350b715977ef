#pragma once

#include "core/datasets/formats/tables/protocol/reader_protocol.h"

#include <memory>
#include <set>

namespace loaderscope::inline datasets {

/// A file as a reader's library has opened it. See ReaderTask.
class ReaderFile {
public:
    virtual ~ReaderFile() = default;

    virtual void describe(Packer& /*description*/) const {}
    virtual Result<ScanStep> scan(std::uint64_t first, std::uint64_t count) = 0;
    /// An error means that no later row of the group can be read either. One row's own goes in `rows`.
    virtual Result<void> readRows(const ReaderRequest& /*request*/, Packer& /*rows*/) { return {}; }
};

using OpenedFile = Result<std::unique_ptr<ReaderFile>>;

/// Each reader defines this; the rest of the program is common to all.
OpenedFile openReaderFile(const std::string& path, const std::set<std::string>& leftOut);

/// Restarts the clock that ends a reader which is stuck, with time to decode this much.
void allowWork(std::uint64_t bytes = 0);

/// How many rows of about this size to send at once.
std::uint64_t rowsPerBlock(std::uint64_t rowBytes, std::uint64_t columns, bool isDirect);

Error damagedFile(std::string cause);

}  // namespace loaderscope::inline datasets
