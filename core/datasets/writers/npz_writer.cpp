#include "core/datasets/writers/npz_writer.h"

#include "core/datasets/io/name_locale.h"

#include <algorithm>
#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

/// Python refuses a whole archive over one name that is wrongly flagged as UTF-8.
bool isUtf8(const std::string& name) {
    try {
        return !std::filesystem::path(name).u16string().empty();
    } catch (const std::filesystem::filesystem_error&) {
        return false;
    }
}

}  // namespace

std::string npyHeader(DType dtype, const Shape& shape) {
    // NumPy's letter for a kind is the first of its name: bool, int, uint, float or complex.
    const char kind = isNumeric(dtype) ? nameOf(dtype).front() : 'u';
    std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}", kind,
                                   elementBytes(dtype), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    constexpr std::size_t prefixBytes = 10;
    text.append(63 - (prefixBytes + text.size()) % 64, ' ') += '\n';
    const std::string versionAndLength{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
    return "\x93NUMPY" + versionAndLength + text;
}

NpzWriter::NpzWriter(AtomicFile file) : file_(std::move(file)), zip_(archive_write_new()) {
    if (!zip_) throw std::bad_alloc();
    archive_write_set_format_zip(zip_);
    archive_write_zip_set_compression_store(zip_);
    archive_write_set_bytes_per_block(zip_, 0);
    const auto write = [](archive*, void* self, const void* bytes, std::size_t count) -> la_ssize_t {
        auto& writer = *static_cast<NpzWriter*>(self);
        if (writer.written_) writer.written_ = writer.file_.append({static_cast<const std::byte*>(bytes), count});
        return writer.written_ ? static_cast<la_ssize_t>(count) : -1;
    };
    archive_write_open2(zip_, this, nullptr, write, nullptr, nullptr);
}

NpzWriter::~NpzWriter() {
    archive_write_free(zip_);
}

Result<void> NpzWriter::check(std::int64_t status) const {
    if (status >= 0 || !written_) return written_;
    const char* cause = archive_error_string(zip_);
    return fail({.cause = fmt::format("the npz file cannot be written: {}", cause ? cause : "libarchive failed")});
}

Result<void> NpzWriter::add(std::string name, DType dtype, const Shape& shape, ByteSpan values) {
    std::replace(name.begin(), name.end(), '\0', '_');
    name += ".npy";
    if (name.size() > 0xFFFF) return fail({.cause = "a field's name is over the 65,535 bytes that an npz file allows"});
    const std::string header = npyHeader(dtype, shape);
    const NameLocale locale(isUtf8(name));
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(header.size() + values.size()));
    LS_TRY(check(archive_write_header(zip_, entry.get())));
    LS_TRY(check(archive_write_data(zip_, header.data(), header.size())));
    // It takes under 2 GiB at a call.
    while (!values.empty()) {
        const la_ssize_t taken = archive_write_data(zip_, values.data(), values.size());
        LS_TRY(check(taken));
        values = values.subspan(taken);
    }
    return {};
}

Result<void> NpzWriter::commit() {
    LS_TRY(check(archive_write_close(zip_)));
    LS_TRY(file_.commit());
    return {};
}

}  // namespace loaderscope::inline datasets
