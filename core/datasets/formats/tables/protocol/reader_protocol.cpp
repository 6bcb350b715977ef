#include "core/datasets/formats/tables/protocol/reader_protocol.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <cerrno>
#include <protozero/varint.hpp>
#include <sys/socket.h>

namespace loaderscope::inline datasets {
namespace {

/// A block's rows are small unless a dictionary repeats a large value in many of them.
constexpr std::uint64_t largestBlockBytes = 2 * limits::sampleBytes;
constexpr std::uint64_t errorMark = std::uint64_t{1} << 63;

tl::unexpected<Error> garbledRow() {
    return fail({.cause = "the row does not decode to values of its columns' types",
                 .fix = "download or write this file again",
                 .kind = ErrorKind::Damaged});
}

bool isConsistent(const Field& field) {
    if (field.dtype == DType::None) return field.shape.empty() && field.data.empty() && field.ends.empty();
    if (isNumeric(field.dtype)) return field.ends.empty() && byteCount(field.shape, field.dtype) == field.data.size();
    return (field.dtype == DType::Bytes || field.dtype == DType::String) &&
           elementCount(field.shape) == field.ends.size() && std::is_sorted(field.ends.begin(), field.ends.end()) &&
           (field.ends.empty() ? 0 : field.ends.back()) == field.data.size();
}

bool sendAll(int socket, ByteSpan bytes) {
    while (!bytes.empty()) {
        const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        bytes = bytes.subspan(std::max<ssize_t>(sent, 0));
    }
    return true;
}

bool receiveAll(int socket, std::span<std::byte> into) {
    while (!into.empty()) {
        const ssize_t received = recv(socket, into.data(), into.size(), MSG_WAITALL);
        if (received == 0 || (received < 0 && errno != EINTR)) return false;
        into = into.subspan(std::max<ssize_t>(received, 0));
    }
    return true;
}

}  // namespace

void Packer::addNumber(std::uint64_t number) {
    std::byte encoded[protozero::max_varint_length];
    const int size = protozero::add_varint_to_buffer(reinterpret_cast<char*>(encoded), number);
    for (const std::byte byte : std::span(encoded, size)) bytes_.push_back(byte);
}

void Packer::addBytes(ByteSpan bytes) {
    addNumber(bytes.size());
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void Packer::addError(const Error& error) {
    addBytes(asBytes(error.cause));
    addBytes(asBytes(error.fix));
    addNumber(static_cast<std::uint64_t>(error.kind));
}

void Packer::addStep(const ScanStep& step) {
    addBytes(step.entries);
    addNumber(std::bit_cast<std::uint64_t>(step.fraction));
    addNumber(step.isLast);
    for (const Error& problem : step.problems) addError(problem);
}

void Packer::addFields(const std::vector<Field>& fields) {
    for (const Field& field : fields) {
        addBytes(asBytes(field.name));
        addNumber(static_cast<std::uint64_t>(field.dtype) * 2 + (field.isJson ? 1 : 0));
        addNumber(field.shape.size());
        for (const std::int64_t extent : field.shape) addNumber(extent);
        addNumber(field.ends.size());
        for (const std::uint64_t end : field.ends) addNumber(end);
        addBytes(field.data);
    }
}

void Packer::addRow(const Result<std::vector<Field>>& row) {
    const std::size_t start = bytes_.size();
    const bool isWhole = row && start < largestBlockBytes;
    addNumber(isWhole);
    if (isWhole) {
        addFields(*row);
    } else if (row) {
        addError({.cause = "the rows stored with this one take over " + formatBytes(largestBlockBytes) + " decoded",
                  .fix = "write the file again without dictionary encoding",
                  .kind = ErrorKind::Unsupported});
    } else {
        addError(row.error());
    }
    rows_.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(bytes_.size() - start)});
}

void Packer::endRows() {
    std::reverse(rows_.begin(), rows_.end());
    const ByteSpan extents = std::as_bytes(std::span(rows_));
    bytes_.insert(bytes_.end(), extents.begin(), extents.end());
}

std::uint64_t Unpacker::number() {
    const std::string_view text = asText(rest_);
    const char* next = text.data();
    try {
        const std::uint64_t number = protozero::decode_varint(&next, text.data() + text.size());
        rest_ = rest_.subspan(next - text.data());
        return number;
    } catch (const protozero::exception&) {
        rest_ = {};
        return 0;
    }
}

ByteSpan Unpacker::bytes() {
    const std::uint64_t size = number();
    const ByteSpan bytes = rest_.first(std::min(size, rest_.size()));
    rest_ = rest_.subspan(bytes.size());
    return bytes;
}

Error Unpacker::error() {
    Error error{.cause = std::string(asText(bytes())), .fix = std::string(asText(bytes()))};
    error.kind = static_cast<ErrorKind>(std::min(number(), static_cast<std::uint64_t>(ErrorKind::Cancelled)));
    return error;
}

ScanStep Unpacker::step() {
    const ByteSpan entries = bytes();
    ScanStep step{{entries.begin(), entries.end()}, std::bit_cast<double>(number()), number() != 0};
    while (!rest_.empty()) step.problems.push_back(error());
    return step;
}

std::optional<Field> Unpacker::field() {
    Field field{.name = std::string(asText(bytes()))};
    const std::uint64_t type = number();
    field.dtype = static_cast<DType>(type / 2);
    field.isJson = type % 2 != 0;
    for (std::uint64_t axes = number(); axes > 0 && !rest_.empty(); --axes)
        field.shape.push_back(static_cast<std::int64_t>(number()));
    for (std::uint64_t ends = number(); ends > 0 && !rest_.empty(); --ends) field.ends.push_back(number());
    const ByteSpan data = bytes();
    field.data.assign(data.begin(), data.end());
    if (!isConsistent(field)) return std::nullopt;
    return field;
}

Result<std::vector<Field>> Unpacker::row() {
    if (rest_.empty()) return garbledRow();
    if (number() == 0) return fail(error());
    std::vector<Field> fields;
    while (!rest_.empty()) {
        auto next = field();
        if (!next) return garbledRow();
        fields.push_back(std::move(*next));
    }
    return fields;
}

Result<std::vector<Field>> unpackRow(const ReadFromBlock& read, std::uint64_t blockBytes, std::uint64_t row) {
    RowExtent extent;
    if (row >= blockBytes / sizeof extent) return garbledRow();
    LS_TRY(read(blockBytes - (row + 1) * sizeof extent, std::as_writable_bytes(std::span(&extent, 1))));
    if (std::uint64_t{extent.offsetBytes} + extent.sizeBytes > blockBytes) return garbledRow();
    Bytes bytes(extent.sizeBytes);
    LS_TRY(read(extent.offsetBytes, bytes));
    return Unpacker(bytes).row();
}

Result<std::vector<Field>> unpackRow(ByteSpan block, std::uint64_t row) {
    const auto read = [&](std::uint64_t offsetBytes, std::span<std::byte> into) -> Result<void> {
        std::copy_n(block.data() + offsetBytes, into.size(), into.data());
        return {};
    };
    return unpackRow(read, block.size(), row);
}

bool sendMessage(int socket, bool isError, ByteSpan content) {
    const std::uint64_t header = content.size() | (isError ? errorMark : 0);
    return sendAll(socket, std::as_bytes(std::span(&header, 1))) && sendAll(socket, content);
}

std::optional<ReaderMessage> receiveMessage(int socket) {
    std::uint64_t header = 0;
    if (!receiveAll(socket, std::as_writable_bytes(std::span(&header, 1)))) return std::nullopt;
    if ((header & ~errorMark) > 2 * largestBlockBytes) return std::nullopt;
    ReaderMessage message{(header & errorMark) != 0, Bytes(header & ~errorMark)};
    if (!receiveAll(socket, message.content)) return std::nullopt;
    return message;
}

}  // namespace loaderscope::inline datasets
