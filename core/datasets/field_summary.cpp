#include "core/datasets/field_summary.h"

#include "core/base/units.h"
#include "core/datasets/io/digest.h"
#include "core/datasets/media.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

bool continuesCharacter(char byte) {
    return (byte & 0xC0) == 0x80;
}

bool isControlCharacter(char byte) {
    return static_cast<unsigned char>(byte) < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
}

bool hasUtf8Structure(std::string_view bytes) {
    int awaited = 0;
    for (const char byte : bytes) {
        const int leadingOnes = std::countl_one(static_cast<unsigned char>(byte));
        if (leadingOnes > 4 || continuesCharacter(byte) != (awaited > 0)) return false;
        awaited = awaited > 0 ? awaited - 1 : std::max(leadingOnes - 1, 0);
    }
    return awaited == 0;
}

std::string previewOfString(DType dtype, ByteSpan bytes, std::size_t mostBytes) {
    if (auto media = dtype == DType::Bytes ? describeMedia(bytes) : std::nullopt) return *media;
    const std::string_view text = asText(bytes);
    std::size_t shown = std::min(text.size(), mostBytes);
    while (shown < std::min(text.size(), mostBytes + 3) && continuesCharacter(text[shown])) ++shown;
    if (showsAsText(dtype, text.substr(0, shown)))
        return fmt::format("{:?}{}", text.substr(0, shown), shown < text.size() ? "…" : "");

    std::string hex;
    for (const std::byte byte : bytes.first(std::min(bytes.size(), mostBytes / 4)))
        hex += fmt::format("{}{:02x}", hex.empty() ? "" : " ", std::to_integer<int>(byte));
    return bytes.size() > mostBytes / 4 ? hex + " …" : hex;
}

}  // namespace

std::string previewOfNumber(DType dtype, const std::byte* element) {
    switch (dtype) {
    case DType::Bool: return *element == std::byte{0} ? "false" : "true";
    // A double would round these.
    case DType::Int64: return fmt::to_string(loadUnaligned<std::int64_t>(element));
    case DType::UInt64: return fmt::to_string(loadUnaligned<std::uint64_t>(element));
    case DType::Complex64:
    case DType::Complex128:
        return fmt::format("{:g}{:+g}j", elementAsDouble(dtype, element),
                           elementAsDouble(dtype, element + elementBytes(dtype) / 2));
    default:
        return isFloating(dtype) ? fmt::format("{:g}", elementAsDouble(dtype, element))
                                 : fmt::to_string(elementAsDouble(dtype, element));
    }
}

bool readsAsText(std::string_view bytes) {
    return std::none_of(bytes.begin(), bytes.end(), isControlCharacter) && hasUtf8Structure(bytes);
}

bool showsAsText(DType dtype, std::string_view bytes) {
    constexpr std::ptrdiff_t leastLettersPerControl = 10;
    const std::ptrdiff_t controls =
        dtype == DType::String ? 0 : std::count_if(bytes.begin(), bytes.end(), isControlCharacter);
    return controls * leastLettersPerControl <= std::ssize(bytes) && hasUtf8Structure(bytes);
}

std::string sha256Of(const Field& field) {
    Digest hash("sha256");
    if (isNumeric(field.dtype) || field.shape.empty()) {
        hash.add(field.data);
        return hash.finish();
    }
    for (std::size_t position = 0; position < field.ends.size(); ++position) {
        const std::uint64_t length = field.stringAt(position).size();
        hash.add(std::as_bytes(std::span(&length, 1)));
        hash.add(field.stringAt(position));
    }
    return hash.finish();
}

std::string previewOf(const Field& field, std::size_t mostValues) {
    const bool holdsNumbers = isNumeric(field.dtype);
    const std::size_t count = holdsNumbers ? field.data.size() / elementBytes(field.dtype) : field.ends.size();
    const std::size_t shown = std::min(count, holdsNumbers ? mostValues : (mostValues + 1) / 2);
    std::vector<std::string> values;
    values.reserve(shown + 1);
    for (std::size_t at = 0; at < shown; ++at) {
        values.push_back(holdsNumbers
                             ? previewOfNumber(field.dtype, &field.data[at * elementBytes(field.dtype)])
                             : previewOfString(field.dtype, field.stringAt(at), count == 1 ? mostValues * 8 : 24));
    }
    if (shown < count) values.push_back(fmt::format("… {} more", formatCount(count - shown)));
    const std::string joined = fmt::to_string(fmt::join(values, ", "));
    return field.shape.empty() ? joined : "[" + joined + "]";
}

}  // namespace loaderscope::inline datasets
