#pragma once

#include "core/base/file.h"
#include "core/base/wire/log.h"

#include <array>
#include <functional>
#include <memory>
#include <unordered_map>

namespace loaderscope::inline sources {

struct PythonFunction {
    /// Of the instruction at that offset, or 0.
    std::uint32_t lineAt(std::int64_t offsetBytes) const;

    std::string file;
    std::string name;
    std::uint32_t minorVersion = 0;
    std::uint32_t firstLine = 0;
    std::string lineTable;
};

struct PythonCall {
    std::shared_ptr<const PythonFunction> function;
    std::uint32_t line = 0;
};

/// Reads another process's Python stacks through /proc/PID/mem, which neither stops nor signals it. The process runs on
/// meanwhile, so whatever is read may be torn: nothing is trusted, and a stack that does not fit together is dropped.
class PythonStackReader {
public:
    explicit PythonStackReader(std::uint32_t process);

    /// False where the system forbids it, as Yama's ptrace_scope of 2 or 3 does.
    bool isOpen() const { return static_cast<bool>(memory_); }
    /// Innermost first, up to and without the first call that `isLast` picks. Empty if it cannot be read.
    std::vector<PythonCall> read(const ls_log_thread& thread, const std::function<bool(const PythonFunction&)>& isLast);

private:
    static constexpr std::size_t pieceBytes = 2048;
    struct Piece {
        std::uint64_t address = 0;
        std::array<char, pieceBytes> bytes{};
    };
    struct KnownCode {
        std::array<std::uint64_t, 3>
            parts{};  ///< The addresses of its file, name and lines, which tell it from another.
        std::shared_ptr<const PythonFunction> function;
    };

    /// 0 if it cannot be read. What lies close together, as frames do, is read once for each stack.
    template <class Value> Value valueAt(std::uint64_t address);
    std::string bytesAt(std::uint64_t address, std::uint64_t count) const;
    std::string textAt(std::uint64_t string, const ls_log_thread& thread);
    std::shared_ptr<const PythonFunction> functionAt(std::uint64_t code, const ls_log_thread& thread);

    Descriptor memory_;
    std::vector<Piece> pieces_;
    std::unordered_map<std::uint64_t, KnownCode> codes_;
};

}  // namespace loaderscope::inline sources
