#include "core/datasets/io/archive_reader.h"

#include "core/base/units.h"
#include "core/datasets/io/name_locale.h"

#include <archive.h>
#include <archive_entry.h>

namespace loaderscope::inline datasets {
namespace {

/// libarchive tells a member's method only in the name that it gives the format.
std::optional<Compression> zipCompressionOf(std::string_view formatName) {
    if (formatName.ends_with("(uncompressed)")) return Compression::None;
    if (formatName.ends_with("(deflation)")) return Compression::Deflate;
    return std::nullopt;
}

}  // namespace

ArchiveReader::ArchiveReader(ReadAt input)
    : input_(std::move(input)), archive_(archive_read_new(), archive_read_free), buffer_(8 * KiB) {
    if (!archive_) throw std::bad_alloc();
}

ArchiveReader::ArchiveReader(ReadAt input, std::uint64_t zipBytes) : ArchiveReader(std::move(input)) {
    zipBytes_ = zipBytes;
    buffer_.resize(64 * KiB);
}

ArchiveReader::~ArchiveReader() = default;

std::ptrdiff_t ArchiveReader::fill(std::size_t mostBytes) {
    // No exception may pass through C.
    Result<std::size_t> count;
    try {
        count = input_(nextOffset_, std::span(buffer_).first(mostBytes));
    } catch (const std::bad_alloc&) {
        count = fail({.cause = "out of memory", .fix = "free some", .kind = ErrorKind::OutOfMemory});
    }
    if (!count || *count == 0) hasRunOut_ = true;
    if (!count) {
        inputFailure_ = std::move(count.error());
        return ARCHIVE_FATAL;
    }
    nextOffset_ += *count;
    return static_cast<std::ptrdiff_t>(*count);
}

Result<void> ArchiveReader::open() {
    archive* handle = archive_.get();
    archive_read_set_callback_data(handle, this);
    archive_read_set_read_callback(handle, [](archive*, void* reader, const void** block) -> la_ssize_t {
        auto& self = *static_cast<ArchiveReader*>(reader);
        *block = self.buffer_.data();
        return self.fill(self.buffer_.size());
    });
    archive_read_set_skip_callback(handle, [](archive*, void* reader, la_int64_t count) -> la_int64_t {
        auto& self = *static_cast<ArchiveReader*>(reader);
        // The last byte is read, so that a skip past the end does not succeed. libarchive then reads on, and
        // meets the end itself; a negative count would send it round in circles.
        self.nextOffset_ += static_cast<std::uint64_t>(count) - 1;
        return self.fill(1) == 1 ? count : 0;
    });
    if (zipBytes_) {
        archive_read_set_seek_callback(handle, [](archive*, void* reader, la_int64_t by, int whence) -> la_int64_t {
            auto& self = *static_cast<ArchiveReader*>(reader);
            const std::uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.nextOffset_ : *self.zipBytes_;
            self.nextOffset_ = from + static_cast<std::uint64_t>(by);
            return self.nextOffset_ <= *self.zipBytes_ ? static_cast<la_int64_t>(self.nextOffset_) : ARCHIVE_FATAL;
        });
    }
    (zipBytes_ ? archive_read_support_format_zip_seekable : archive_read_support_format_tar)(handle);
    isOpen_ = true;
    if (archive_read_open1(handle) != ARCHIVE_OK) return fail(lastError());
    return {};
}

Error ArchiveReader::lastError() const {
    if (inputFailure_) return *inputFailure_;
    const char* text = archive_error_string(archive_.get());
    const std::string_view detail = text ? text : "it does not parse";
    return {.cause = std::string(detail.substr(0, detail.find('\n'))),
            .fix = "download or write this file again",
            .kind = ErrorKind::Damaged};
}

Result<std::optional<ArchiveMember>> ArchiveReader::next() {
    const NameLocale locale(zipBytes_.has_value());
    if (!isOpen_) LS_TRY(open());
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF && !inputFailure_) return std::nullopt;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return fail(lastError());

    const char* name = archive_entry_pathname(entry);
    ArchiveMember member{.name = name ? name : "",
                         .isRegular = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry),
                         .isEncrypted = archive_entry_is_encrypted(entry) != 0,
                         .dataOffsetBytes = position(),
                         .sizeBytes = static_cast<std::uint64_t>(archive_entry_size(entry))};
    if (zipBytes_)
        member.compression = zipCompressionOf(archive_format_name(archive_.get()));
    else if (archive_entry_sparse_count(entry) == 0)
        member.compression = Compression::None;
    return member;
}

Result<void> ArchiveReader::skipData() {
    if (archive_read_data_skip(archive_.get()) != ARCHIVE_OK) return fail(lastError());
    return {};
}

Result<void> ArchiveReader::verifyData(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        const void* block = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        const int status = archive_read_data_block(archive_.get(), &block, &size, &offset);
        if (status == ARCHIVE_EOF) break;
        if (status != ARCHIVE_OK) return fail(lastError());
        LS_TRY(requireLikelyInflation(position(), static_cast<std::uint64_t>(offset)));
    }
    return {};
}

std::uint64_t ArchiveReader::position() const {
    return isOpen_ ? static_cast<std::uint64_t>(std::max<la_int64_t>(archive_filter_bytes(archive_.get(), 0), 0)) : 0;
}

}  // namespace loaderscope::inline datasets
