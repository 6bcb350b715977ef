#pragma once

#include "core/base/bytes.h"
#include "core/base/result.h"

#include <deque>
#include <memory>

namespace loaderscope::inline datasets {

enum class PickleKind : std::uint8_t {
    None,
    Bool,
    Integer,
    BigInteger,  ///< Past 64 bits. text() gives its bytes: little-endian, two's complement.
    Real,
    Text,
    Bytes,  ///< Python 2's `str` too.
    Tuple,
    List,
    Set,
    Dict,    ///< Its keys and values alternate.
    Global,  ///< Its items are the names of a module and of something in it.
    Object,  ///< Its items are what would be called, the arguments, the state, then any items added to it.
};

/// A value in a Pickle, which must outlive it. Asking for what a value does not have gives nothing, never an error, so
/// that a path can be followed without a check at each step. Values may be shared, and may hold themselves.
class PickleValue {
public:
    PickleValue() = default;

    PickleKind kind() const { return kind_; }
    bool isNone() const { return kind_ == PickleKind::None; }
    /// Of a Bool too.
    std::optional<std::int64_t> integer() const;
    /// Of an Integer too.
    std::optional<double> real() const;
    /// Of Text, which is UTF-8, or Bytes. It points into the pickle's input.
    std::optional<std::string_view> text() const;

    std::span<const PickleValue> items() const;
    PickleValue at(std::size_t position) const;
    /// A Dict's last value for a key of text or bytes. It looks at each key.
    PickleValue find(std::string_view key) const;
    /// For an Object, the name of what would be called to make it, without the module.
    std::string_view calledName() const { return at(0).at(1).text().value_or(""); }

private:
    friend class PickleMachine;

    PickleKind kind_ = PickleKind::None;
    std::uint32_t textBytes_ = 0;
    union {
        std::int64_t integer_ = 0;
        double real_;
        const char* text_;
        std::vector<PickleValue>* items_;
    };
};

/// The data in a Python pickle of protocol 2 to 5. Nothing is imported, called or constructed: what Python would call
/// is only described.
class Pickle {
public:
    /// `input` must outlive the result. `mostValues` bounds the memory, at about 64 bytes for each. Errors have an
    /// offset but no file.
    static Result<Pickle> parse(ByteSpan input, std::uint64_t mostValues);

    PickleValue root() const { return root_; }

private:
    friend class PickleMachine;

    /// Flat, so that neither depth nor cycles matter when it is freed.
    std::unique_ptr<std::deque<std::vector<PickleValue>>> containers_;
    PickleValue root_;
};

/// By a file's first bytes.
bool startsWithPickle(ByteSpan head);

}  // namespace loaderscope::inline datasets
