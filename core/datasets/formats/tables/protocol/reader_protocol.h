#pragma once

#include "core/base/result.h"
#include "core/datasets/sample.h"

#include <functional>

// Arrow, HDF5 and LMDB can crash or spin on a damaged file, so each runs in a reader: a program of its own that answers
// requests on a socket. This is what the two sides say to each other.

namespace loaderscope::inline datasets {

enum class ReaderTask : std::uint64_t {
    Describe,  ///< Answered with the schema's Hugging Face metadata, then each HDF5 dataset's name and rows.
    Scan,      ///< Answered with a ScanStep of up to `count` entries, from entry `first`.
    ReadRows,  ///< Answered with `count` rows of a group, from its row `first`.
};

/// The file's path follows it, then the names of datasets to leave out, each after a zero byte.
struct ReaderRequest {
    ReaderTask task = ReaderTask::Describe;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t locator = 0;  ///< The RowGroup's.
};

/// The entry that scanning a table gives: rows that are stored together.
struct RowGroup {
    std::uint64_t rows = 0;
    std::uint64_t blockRows = 0;  ///< How many to ask for at once.
    std::uint64_t isDirect = 0;   ///< Whether any block is as quick to read as the next one is.
    std::uint64_t locator = 0;    ///< Whatever lets the reader find the group again.
    std::uint64_t storedBytes = 0;
};

/// The entry that scanning an LMDB file gives. Sizes and offsets are in bytes.
struct LmdbRecord {
    std::uint64_t keyOffset : 48;
    std::uint64_t keySize : 16;
    std::uint64_t valueOffset;
    std::uint64_t valueSize;
};

struct ScanStep {
    Bytes entries;
    double fraction = 1;
    bool isLast = true;
    std::vector<Error> problems;

    template <class Entry> void add(const Entry& entry) {
        const ByteSpan bytes = std::as_bytes(std::span(&entry, 1));
        entries.insert(entries.end(), bytes.begin(), bytes.end());
    }
};

/// Where a row lies in a block of rows. The block ends with one for each row, the first row's last.
struct RowExtent {
    std::uint32_t offsetBytes = 0;
    std::uint32_t sizeBytes = 0;
};

class Packer {
public:
    void addNumber(std::uint64_t number);
    void addBytes(ByteSpan bytes);
    void addError(const Error& error);
    void addStep(const ScanStep& step);
    void addRow(const Result<std::vector<Field>>& row);
    /// Makes a block of the rows.
    void endRows();

    const Bytes& bytes() const { return bytes_; }

private:
    void addFields(const std::vector<Field>& fields);

    Bytes bytes_;
    std::vector<RowExtent> rows_;
};

/// Trusts nothing: a reader may have overwritten its own memory. What is past the end reads as zeros.
class Unpacker {
public:
    explicit Unpacker(ByteSpan bytes) : rest_(bytes) {}

    bool isAtEnd() const { return rest_.empty(); }
    std::uint64_t number();
    ByteSpan bytes();
    Error error();
    ScanStep step();
    /// Takes all that is left.
    Result<std::vector<Field>> row();

private:
    std::optional<Field> field();

    ByteSpan rest_;
};

/// One row of a block of `blockBytes`, wherever that is kept.
using ReadFromBlock = std::function<Result<void>(std::uint64_t offsetBytes, std::span<std::byte> into)>;
Result<std::vector<Field>> unpackRow(const ReadFromBlock& read, std::uint64_t blockBytes, std::uint64_t row);
Result<std::vector<Field>> unpackRow(ByteSpan block, std::uint64_t row);

/// Both return false or nothing once the other side has gone.
bool sendMessage(int socket, bool isError, ByteSpan content);
struct ReaderMessage {
    bool isError = false;
    Bytes content;
};
std::optional<ReaderMessage> receiveMessage(int socket);

}  // namespace loaderscope::inline datasets
