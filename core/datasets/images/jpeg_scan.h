#pragma once

#include "core/base/bytes.h"

#include <array>
#include <memory>
#include <vector>

struct jpeg_decompress_struct;

namespace loaderscope::inline datasets {

/// Decodes the Huffman codes of a baseline JPEG in libjpeg's place, for the loader's crops. They are two thirds of the
/// work of a decode, and this is quicker, since it holds the whole scan with its stuffing removed and never has to
/// suspend.
///
/// It only ever says that a scan is flawless. Anything else is left to libjpeg, which knows what is harmless. A
/// thread may use one at a time.
class JpegScan {
public:
    /// Call just after jpeg_start_decompress(). Null if the picture is not one plain scan that ends in its end marker.
    static std::unique_ptr<JpegScan> takeOver(jpeg_decompress_struct& codec);

    /// Decodes whatever libjpeg has not asked for. False if the pixels so far must not be used.
    bool finish();

private:
    static constexpr int quickBits = 11;
    static constexpr int longestCodeBits = 16;

    /// A code and the value that follows it.
    struct Step {
        std::uint8_t bits = 0;  ///< 0 where it is too long for a table. `advance` is then the least length of its code.
        std::uint8_t advance = quickBits + 1;  ///< Along the zigzag: the zeros that come first, and 1.
        std::int16_t value = 0;
    };
    /// Two steps at one look, since each look must wait for the one before. Where only one fits, it comes twice.
    struct Stride {
        Step first;
        Step both;  ///< The bits and advance of the two together, and the second's value.
    };
    struct Symbol {
        std::uint8_t valueBits = 0;
        std::uint8_t advance = 0;
    };
    struct Table {
        std::array<Stride, 1U << quickBits> quick{};                  ///< By the next bits.
        std::array<std::uint32_t, longestCodeBits + 1> codesBelow{};  ///< By length, aligned as the longest are.
        std::array<int, longestCodeBits + 1> firstSymbol{};           ///< Less the first code of that length.
        std::array<Symbol, 256> symbols{};
        std::vector<std::uint8_t> source;  ///< As the picture stores it.
    };
    struct Block {
        const Table* dc = nullptr;
        const Table* ac = nullptr;
        int component = 0;
    };
    class Bits;

    static bool build(Table& table, const std::uint8_t* countByLength, const std::uint8_t* symbols, bool isDc);
    static void pairSteps(Table& table);
    bool readTables(const jpeg_decompress_struct& codec);
    bool removeStuffing(ByteSpan stuffed);
    void decodeUnit(std::int16_t (**targets)[64]);
    void endInterval();

    std::vector<Block> blocks_;  ///< Of one minimum coded unit.
    std::array<int, 4> lastDc_{};
    std::unique_ptr<std::uint8_t[]> data_;
    std::vector<std::size_t> intervalEnds_;  ///< The places of restart markers, and of the end.
    std::size_t interval_ = 0;
    std::uint64_t unitsPerInterval_ = 0;
    std::uint64_t unitsInInterval_ = 0;
    std::uint64_t unitsLeft_ = 0;
    std::size_t bitPosition_ = 0;
    bool isFlawless_ = true;
};

}  // namespace loaderscope::inline datasets
