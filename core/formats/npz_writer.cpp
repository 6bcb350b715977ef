#include "core/formats/npz_writer.h"

#include <algorithm>
#include <fmt/format.h>
#include <zlib.h>

namespace loaderscope {
namespace {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr U16 zip64Version = 45;
constexpr U16 zip64Tag = 1;
constexpr U32 seeZip64 = 0xFFFFFFFF;

std::string pack(auto... numbers) {
    std::string packed;
    (packed.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
    return packed;
}

/// Python refuses a whole archive over one name that is wrongly flagged as UTF-8.
bool isUtf8(const std::string& name) {
    try {
        return !std::filesystem::path(name).u16string().empty();
    } catch (const std::filesystem::filesystem_error&) {
        return false;
    }
}

U32 extendCrc(U32 crc, ByteSpan bytes) {
    return bytes.empty() ? crc
                         : static_cast<U32>(crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

std::string npyHeader(DType dtype, const Shape& shape) {
    // NumPy's letter for a kind is the first of its name: bool, int, uint, float or complex.
    const char kind = isNumeric(dtype) ? nameOf(dtype).front() : 'u';
    std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}", kind,
                                   elementBytes(dtype), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    constexpr std::size_t prefixBytes = 10;
    text.append(63 - (prefixBytes + text.size()) % 64, ' ') += '\n';
    return "\x93NUMPY" + pack(U16{1}, static_cast<U16>(text.size())) + text;
}

Result<void> NpzWriter::add(std::string name, DType dtype, const Shape& shape, ByteSpan values) {
    std::replace(name.begin(), name.end(), '\0', '_');
    name += ".npy";
    if (name.size() > 0xFFFF) return fail({.cause = "a field's name is over the 65,535 bytes that an npz file allows"});
    const std::string header = npyHeader(dtype, shape);
    const U64 memberBytes = header.size() + values.size();
    const U16 flags = isUtf8(name) ? 1 << 11 : 0;
    constexpr U16 stored = 0;
    constexpr U32 startOf1980 = 0x00210000;
    const std::string common =
        pack(zip64Version, flags, stored, startOf1980, extendCrc(extendCrc(0, asBytes(header)), values), seeZip64,
             seeZip64, static_cast<U16>(name.size()));

    const std::string localExtra = pack(zip64Tag, U16{16}, memberBytes, memberBytes);
    const std::string local =
        "PK\3\4" + common + pack(static_cast<U16>(localExtra.size())) + name + localExtra + header;
    LS_TRY(file_.append(asBytes(local)));
    LS_TRY(file_.append(values));

    const std::string extra = pack(zip64Tag, U16{24}, memberBytes, memberBytes, sizeBytes_);
    const std::string noCommentDiskOrAttributes(10, '\0');
    directory_ += "PK\1\2" + pack(zip64Version) + common + pack(static_cast<U16>(extra.size())) +
                  noCommentDiskOrAttributes + pack(seeZip64) + name + extra;
    sizeBytes_ += local.size() + values.size();
    ++members_;
    return {};
}

Result<void> NpzWriter::commit() {
    // NumPy knows an empty archive only if it starts with the plain end record.
    std::string tail = "PK\5\6" + std::string(18, '\0');
    if (members_ > 0) {
        const U64 directoryBytes = directory_.size();
        constexpr U32 disk = 0;
        const std::string end64 =
            pack(zip64Version, zip64Version, disk, disk, members_, members_, directoryBytes, sizeBytes_);
        tail = directory_ + "PK\6\6" + pack(U64{end64.size()}) + end64;
        tail += "PK\6\7" + pack(disk, sizeBytes_ + directoryBytes, U32{1});
        tail += "PK\5\6" + pack(disk, seeZip64, seeZip64, seeZip64, U16{0});
    }
    LS_TRY(file_.append(asBytes(tail)));
    LS_TRY(file_.commit());
    return {};
}

}  // namespace loaderscope
