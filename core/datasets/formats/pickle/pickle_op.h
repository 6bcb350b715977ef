#pragma once

#include <cstdint>

namespace loaderscope::inline datasets {

/// As in Python's pickletools.
enum class PickleOp : std::uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    Pop = '0',
    PopMark = '1',
    Dup = '2',
    BinBytes = 'B',
    ShortBinBytes = 'C',
    BinFloat = 'G',
    Int = 'I',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    PersId = 'P',
    BinPersId = 'Q',
    Reduce = 'R',
    BinString = 'T',
    ShortBinString = 'U',
    BinUnicode = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Dict = 'd',
    Appends = 'e',
    BinGet = 'h',
    Inst = 'i',
    LongBinGet = 'j',
    List = 'l',
    Obj = 'o',
    BinPut = 'q',
    LongBinPut = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Proto = 0x80,
    NewObj = 0x81,
    Ext1 = 0x82,
    Ext2 = 0x83,
    Ext4 = 0x84,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    NewTrue = 0x88,
    NewFalse = 0x89,
    Long1 = 0x8A,
    Long4 = 0x8B,
    ShortBinUnicode = 0x8C,
    BinUnicode8 = 0x8D,
    BinBytes8 = 0x8E,
    EmptySet = 0x8F,
    AddItems = 0x90,
    FrozenSet = 0x91,
    NewObjEx = 0x92,
    StackGlobal = 0x93,
    Memoize = 0x94,
    Frame = 0x95,
    ByteArray8 = 0x96,
};

/// An operation with its argument. Operations that differ only in the width of their argument have one `op`.
struct PickleInstruction {
    PickleOp op;
    /// BinGet and BinPut: the memo's slot. BinInt and BinFloat: the value's 64 bits. Tuple1: the number of items, from
    /// 0 to 3. Long1, BinUnicode and BinBytes: the number of bytes that follow, which the caller must take.
    std::uint64_t argument = 0;
};

/// `input.number<T>()` takes the next little-endian value. The lines that follow Int and Global are left unread.
template <class Input> [[gnu::always_inline]] inline PickleInstruction readInstruction(Input& input) {
    using enum PickleOp;
    const auto next = [&]<class T>(T) { return static_cast<std::uint64_t>(input.template number<T>()); };
    switch (const auto op = input.template number<PickleOp>()) {
    case Proto: return {Proto, next(std::uint8_t{})};
    case Frame: return {Frame, next(std::uint64_t{})};
    case BinGet:
    case BinPut:
    case Long1: return {op, next(std::uint8_t{})};
    case LongBinGet: return {BinGet, next(std::uint32_t{})};
    case LongBinPut: return {BinPut, next(std::uint32_t{})};
    case Long4: return {Long1, next(std::uint32_t{})};
    case BinInt1: return {BinInt, next(std::uint8_t{})};
    case BinInt2: return {BinInt, next(std::uint16_t{})};
    case BinInt: return {BinInt, next(std::int32_t{})};
    case BinFloat: return {BinFloat, __builtin_bswap64(next(std::uint64_t{}))};
    case ShortBinUnicode: return {BinUnicode, next(std::uint8_t{})};
    case BinUnicode: return {BinUnicode, next(std::uint32_t{})};
    case BinUnicode8: return {BinUnicode, next(std::uint64_t{})};
    case ShortBinString:
    case ShortBinBytes: return {BinBytes, next(std::uint8_t{})};
    case BinString:
    case BinBytes: return {BinBytes, next(std::uint32_t{})};
    case BinBytes8:
    case ByteArray8: return {BinBytes, next(std::uint64_t{})};
    case EmptyTuple: return {Tuple1, 0};
    case Tuple1: return {Tuple1, 1};
    case Tuple2: return {Tuple1, 2};
    case Tuple3: return {Tuple1, 3};
    default: return {op};
    }
}

}  // namespace loaderscope::inline datasets
