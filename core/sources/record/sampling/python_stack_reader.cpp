#include "core/sources/record/sampling/python_stack_reader.h"

#include "core/base/utf8.h"
#include "core/base/wire/python_layouts.h"

#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

/// Up to Python 3.10: pairs of a step in the offset and a signed step in the line.
std::int64_t lineInPairs(std::string_view table, std::int64_t line, std::int64_t offset, bool endsRanges) {
    constexpr std::int8_t noLine = -128;
    for (std::int64_t at = 0; table.size() >= 2; table.remove_prefix(2)) {
        const auto step = static_cast<std::int8_t>(table[1]);
        at += static_cast<std::uint8_t>(table[0]);
        if (!endsRanges && at > offset) break;
        if (!endsRanges || step != noLine) line += step;
        if (endsRanges && at > offset) break;
    }
    return line;
}

/// From 3.11: each entry begins with a byte that has its top bit set, its form and the instructions that it covers.
std::int64_t lineInLocations(std::string_view table, std::int64_t line, std::int64_t offset) {
    constexpr unsigned firstOneLineForm = 10;
    constexpr unsigned noColumnsForm = 13;
    constexpr unsigned longForm = 14;
    std::int64_t end = 0;
    for (std::size_t at = 0; at < table.size() && end <= offset; ++at) {
        const auto head = static_cast<std::uint8_t>(table[at]);
        if ((head & 0x80U) == 0) continue;
        const unsigned form = head >> 3U & 15U;
        end += std::int64_t{2} * ((head & 7U) + 1);
        if (form >= firstOneLineForm && form < noColumnsForm) line += form - firstOneLineForm;
        if (form != noColumnsForm && form != longForm) continue;
        std::uint64_t coded = 0;
        for (std::size_t next = at + 1, shift = 0; next < table.size() && shift < 32; ++next, shift += 6) {
            coded |= (static_cast<std::uint8_t>(table[next]) & std::uint64_t{63}) << shift;
            if ((table[next] & 64) == 0) break;
        }
        line += static_cast<std::int64_t>(coded >> 1U) * ((coded & 1U) != 0 ? -1 : 1);
    }
    return line;
}

const ls_python_layout& layoutOf(const ls_log_thread& thread) {
    return std::span(ls_python_layouts)[thread.python_minor - LS_PYTHON_FIRST_MINOR];
}

}  // namespace

std::uint32_t PythonFunction::lineAt(std::int64_t offsetBytes) const {
    const std::int64_t line = offsetBytes < 0      ? firstLine
                              : minorVersion <= 10 ? lineInPairs(lineTable, firstLine, offsetBytes, minorVersion == 10)
                                                   : lineInLocations(lineTable, firstLine, offsetBytes);
    return static_cast<std::uint32_t>(std::max<std::int64_t>(line, 0));
}

PythonStackReader::PythonStackReader(std::uint32_t process)
    : memory_(::open(fmt::format("/proc/{}/mem", process).c_str(), O_RDONLY | O_CLOEXEC)) {}

template <class Value> Value PythonStackReader::valueAt(std::uint64_t address) {
    const std::uint64_t start = address - address % pieceBytes;
    if (address - start + sizeof(Value) > pieceBytes) return 0;
    auto piece = std::ranges::find(pieces_, start, &Piece::address);
    if (piece == pieces_.end()) {
        piece = pieces_.insert(piece, {start});
        if (::pread(memory_.get(), piece->bytes.data(), pieceBytes, static_cast<off_t>(start)) < 0) piece->bytes = {};
    }
    Value value{};
    std::memcpy(&value, piece->bytes.data() + (address - start), sizeof value);
    return value;
}

std::string PythonStackReader::bytesAt(std::uint64_t address, std::uint64_t count) const {
    constexpr std::uint64_t mostBytes = 1 << 20;
    std::string bytes(count <= mostBytes ? count : 0, '\0');
    const ssize_t read = ::pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
    bytes.resize(read > 0 ? static_cast<std::size_t>(read) : 0);
    return bytes;
}

std::string PythonStackReader::textAt(std::uint64_t string, const ls_log_thread& thread) {
    constexpr std::uint64_t mostCharacters = 4096;
    const auto state = valueAt<std::uint8_t>(string + LS_PYTHON_STRING_STATE_OFFSET);
    const auto length = valueAt<std::uint64_t>(string + LS_PYTHON_LENGTH_OFFSET);
    const unsigned width = state >> 2U & 7U;
    const bool isCompact = (state & 0x20U) != 0;
    const bool isAscii = (state & 0x40U) != 0;
    if (!isCompact || length > mostCharacters || width == 0 || width > 4) return {};
    if (isAscii) return bytesAt(string + layoutOf(thread).ascii_text, length);
    const std::string wide = bytesAt(string + layoutOf(thread).wide_text, length * width);
    std::string text;
    for (std::size_t at = 0; at + width <= wide.size(); at += width) {
        std::uint32_t character = 0;
        std::memcpy(&character, wide.data() + at, width);
        // Python keeps a file name's undecodable bytes as these surrogates.
        if (character >= 0xdc80 && character <= 0xdcff)
            text.push_back(static_cast<char>(character));
        else
            appendUtf8(text, character);
    }
    return text;
}

std::shared_ptr<const PythonFunction> PythonStackReader::functionAt(std::uint64_t code, const ls_log_thread& thread) {
    constexpr std::size_t mostKnownCodes = 1 << 13;
    const ls_python_layout& layout = layoutOf(thread);
    const std::array parts{valueAt<std::uint64_t>(code + layout.code_file),
                           valueAt<std::uint64_t>(code + layout.code_name),
                           valueAt<std::uint64_t>(code + layout.code_lines)};
    if (codes_.size() == mostKnownCodes) codes_.clear();
    KnownCode& known = codes_[code];
    if (known.function && known.parts == parts) return known.function;
    known = {parts, std::make_shared<const PythonFunction>(
                        PythonFunction{textAt(parts[0], thread), textAt(parts[1], thread), thread.python_minor,
                                       valueAt<std::uint32_t>(code + layout.code_first_line),
                                       bytesAt(parts[2] + LS_PYTHON_BYTES_OFFSET,
                                               valueAt<std::uint64_t>(parts[2] + LS_PYTHON_LENGTH_OFFSET))})};
    return known.function;
}

std::vector<PythonCall> PythonStackReader::read(const ls_log_thread& thread,
                                                const std::function<bool(const PythonFunction&)>& isLast) {
    constexpr int mostFrames = 128;
    std::vector<PythonCall> calls;
    if (thread.python_minor - LS_PYTHON_FIRST_MINOR >= LS_PYTHON_VERSIONS) return calls;
    pieces_.clear();
    const ls_python_layout& layout = layoutOf(thread);
    auto frame = valueAt<std::uint64_t>(thread.python_state + layout.thread_frame);
    if (frame != 0 && layout.c_frame_frame >= 0) frame = valueAt<std::uint64_t>(frame + layout.c_frame_frame);
    for (int frames = 0; frames < mostFrames; ++frames, frame = valueAt<std::uint64_t>(frame + layout.frame_caller)) {
        if (frame == 0) return isLast ? std::vector<PythonCall>() : calls;
        // From 3.14 the pointer is tagged. Frames that only enter the interpreter have no code.
        const std::uint64_t code = valueAt<std::uint64_t>(frame + layout.frame_code) & ~std::uint64_t{7};
        if (code == 0 || valueAt<std::uint64_t>(code + LS_PYTHON_TYPE_OFFSET) != thread.python_code_type) continue;
        const std::int64_t offset =
            layout.instruction_bytes > 0
                ? std::int64_t{valueAt<std::int32_t>(frame + layout.frame_instruction)} * layout.instruction_bytes
                : static_cast<std::int64_t>(valueAt<std::uint64_t>(frame + layout.frame_instruction) - code -
                                            layout.code_bytes);
        std::shared_ptr<const PythonFunction> function = functionAt(code, thread);
        if (isLast && isLast(*function)) break;
        const std::uint32_t line = function->lineAt(offset);
        calls.push_back({std::move(function), line});
    }
    return calls;
}

}  // namespace loaderscope::inline sources
