#include "core/datasets/images/jpeg_scan.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <endian.h>
#include <jpeglib.h>

namespace loaderscope::inline datasets {
namespace {

/// How libjpeg's private jpeg_entropy_decoder begins. It has been so since 1995, but only known versions are trusted.
struct EntropyDecoderHead {
    void (*startPass)(j_decompress_ptr);
    boolean (*decodeUnit)(j_decompress_ptr, JBLOCKROW*);
};
constexpr bool isKnownLibjpeg = LIBJPEG_TURBO_VERSION_NUMBER >= 2'000'000 && LIBJPEG_TURBO_VERSION_NUMBER < 4'000'000;

constexpr int endOfBlockAdvance = 64;
constexpr int longestValueBits = 11;
/// A unit that starts within the data reads no further than this beyond it.
constexpr std::size_t overrunBytes = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 16;

/// From a coefficient's place in the zigzag to its place in the block. Past the end, where the end of a block leads,
/// is the last coefficient, as in libjpeg.
constexpr std::array<std::uint8_t, 144> zigzagPlaces = [] {
    std::array<std::uint8_t, 144> places{};
    places.fill(63);
    std::size_t next = 0;
    for (int diagonal = 0; diagonal < 15; ++diagonal) {
        for (int step = 0; step <= diagonal; ++step) {
            const int row = diagonal % 2 == 1 ? step : diagonal - step;
            if (row < 8 && diagonal - row < 8) places[next++] = static_cast<std::uint8_t>(row * 8 + diagonal - row);
        }
    }
    return places;
}();

/// A value whose first bit is 0 is negative.
std::int16_t signedValue(int raw, int bits) {
    const int mask = (1 << bits) - 1;
    return static_cast<std::int16_t>(2 * raw < mask ? raw - mask : raw);
}

}  // namespace

class JpegScan::Bits {
public:
    Bits(const std::uint8_t* data, std::size_t position) : next_(data + position / 8) {
        refill();
        drop(position % 8);
    }

    std::size_t positionIn(const std::uint8_t* data) const {
        return static_cast<std::size_t>(next_ - data) * 8 - count_;
    }
    bool isFlawless() const { return isFlawless_; }

    /// Leaves enough for two steps or strides.
    void refill() {
        std::uint64_t word = 0;
        std::memcpy(&word, next_, sizeof word);
        bits_ |= be64toh(word) >> count_;
        next_ += (63 - count_) / 8;
        count_ |= 56;
    }

    /// Returns the value, and moves `place` on to its coefficient.
    [[gnu::always_inline]] std::int16_t take(const Table& table, std::size_t& place) {
        const Step step = table.quick[bits_ >> (64 - quickBits)].first;
        if (step.bits == 0) [[unlikely]]
            return takeLong(table, place);
        drop(step.bits);
        place += step.advance;
        return step.value;
    }

    /// Takes a block's coefficients after the first.
    [[gnu::always_inline]] void takeRest(std::int16_t* coefficients, const Table& table) {
        // Each stride is stored after the next look. Where a load may not pass a store whose address is unknown, as in
        // many virtual machines, that look would otherwise wait.
        std::size_t place = 0;
        std::size_t first = 0;
        std::int16_t firstValue = coefficients[0];
        std::int16_t value = firstValue;
        const auto store = [&]() __attribute__((always_inline)) {
            const std::size_t firstAt = zigzagPlaces[first];
            coefficients[zigzagPlaces[place]] = value;
            coefficients[firstAt] = firstValue;
        };
        const auto takeStride = [&]() __attribute__((always_inline)) {
            const Stride stride = table.quick[bits_ >> (64 - quickBits)];
            store();
            first = place + stride.first.advance;
            if (stride.both.bits == 0 || first >= DCTSIZE2 - 1) [[unlikely]] {
                firstValue = value = take(table, place);
                first = place;
            } else {
                drop(stride.both.bits);
                place += stride.both.advance;
                firstValue = stride.first.value;
                value = stride.both.value;
            }
            return place < DCTSIZE2 - 1;
        };
        while (takeStride()) {
            refill();
            if (!takeStride()) break;
        }
        store();
    }

private:
    void drop(std::size_t count) {
        bits_ <<= count;
        count_ -= count;
    }

    [[gnu::always_inline]] std::int16_t takeLong(const Table& table, std::size_t& place) {
        const auto code = static_cast<std::uint32_t>(bits_ >> (64 - longestCodeBits));
        int length = table.quick[code >> (longestCodeBits - quickBits)].first.advance;
        while (length <= longestCodeBits && code >= table.codesBelow[length]) ++length;
        if (length > longestCodeBits) {
            isFlawless_ = false;
            place += endOfBlockAdvance;
            return 0;
        }
        const Symbol& symbol =
            table.symbols[table.firstSymbol[length] + static_cast<int>(code >> (longestCodeBits - length))];
        const int bits = length + symbol.valueBits;
        const int raw = static_cast<int>(bits_ >> (64 - bits)) & ((1 << symbol.valueBits) - 1);
        drop(bits);
        place += symbol.advance;
        return signedValue(raw, symbol.valueBits);
    }

    const std::uint8_t* next_;
    std::uint64_t bits_ = 0;
    std::size_t count_ = 0;
    bool isFlawless_ = true;
};

std::unique_ptr<JpegScan> JpegScan::takeOver(jpeg_decompress_struct& codec) {
    if (!isKnownLibjpeg || codec.arith_code || jpeg_has_multiple_scans(&codec) || codec.Ss != 0 ||
        codec.Se != DCTSIZE2 - 1)
        return nullptr;
    auto scan = std::make_unique<JpegScan>();
    const ByteSpan stuffed = std::as_bytes(std::span(codec.src->next_input_byte, codec.src->bytes_in_buffer));
    if (!scan->readTables(codec) || !scan->removeStuffing(stuffed)) return nullptr;
    scan->unitsLeft_ = std::uint64_t{codec.MCUs_per_row} * codec.MCU_rows_in_scan;
    scan->unitsPerInterval_ = codec.restart_interval > 0 ? codec.restart_interval : scan->unitsLeft_;
    if (scan->intervalEnds_.size() != (scan->unitsLeft_ + scan->unitsPerInterval_ - 1) / scan->unitsPerInterval_)
        return nullptr;

    codec.client_data = scan.get();
    reinterpret_cast<EntropyDecoderHead*>(codec.entropy)->decodeUnit = [](j_decompress_ptr from, JBLOCKROW* targets) {
        static_cast<JpegScan*>(from->client_data)->decodeUnit(targets);
        return boolean{TRUE};
    };
    return scan;
}

bool JpegScan::build(Table& table, const std::uint8_t* countByLength, const std::uint8_t* symbols, bool isDc) {
    std::uint32_t code = 0;
    int number = 0;
    for (int length = 1; length <= longestCodeBits; ++length, code *= 2) {
        table.firstSymbol[length] = number - static_cast<int>(code);
        for (int left = countByLength[length]; left > 0; --left, ++code, ++number) {
            if (code >> length != 0 || number == std::ssize(table.symbols)) return false;
            const int valueBits = isDc ? symbols[number] : symbols[number] % 16;
            if (valueBits > longestValueBits) return false;
            const int zeros = isDc ? 0 : symbols[number] / 16;
            const bool endsBlock = !isDc && valueBits == 0 && zeros != 15;
            const auto advance = static_cast<std::uint8_t>(endsBlock ? endOfBlockAdvance : zeros + 1);
            table.symbols[number] = {static_cast<std::uint8_t>(valueBits), advance};
            const int spareBits = quickBits - length - valueBits;
            if (spareBits < 0 && length <= quickBits) {
                std::fill_n(&table.quick[code << (quickBits - length)], 1U << (quickBits - length),
                            Stride{{.advance = static_cast<std::uint8_t>(length)}});
            }
            for (int raw = 0; spareBits >= 0 && raw < 1 << valueBits; ++raw) {
                std::fill_n(
                    &table.quick[(code << valueBits | raw) << spareBits], 1U << spareBits,
                    Stride{{static_cast<std::uint8_t>(length + valueBits), advance, signedValue(raw, valueBits)}});
            }
        }
        table.codesBelow[length] = code << (longestCodeBits - length);
    }
    if (!isDc) pairSteps(table);
    return true;
}

void JpegScan::pairSteps(Table& table) {
    for (std::size_t bits = 0; bits < table.quick.size(); ++bits) {
        auto& [first, both] = table.quick[bits];
        const Step second = table.quick[(bits << first.bits) % table.quick.size()].first;
        const bool fits =
            second.bits > 0 && first.bits + second.bits <= quickBits && first.advance != endOfBlockAdvance;
        both = first.bits > 0 && fits ? Step{static_cast<std::uint8_t>(first.bits + second.bits),
                                             static_cast<std::uint8_t>(first.advance + second.advance), second.value}
                                      : first;
    }
}

bool JpegScan::readTables(const jpeg_decompress_struct& codec) {
    // Two for the first coefficient of a block, and two for the others. Most pictures have the same as the last.
    thread_local std::vector<Table> tables(4);
    const auto tableFor = [&](int number, bool isDc) -> const Table* {
        if (number > 1) return nullptr;
        const JHUFF_TBL& stored = *(isDc ? codec.dc_huff_tbl_ptrs : codec.ac_huff_tbl_ptrs)[number];
        Table& table = tables[number + (isDc ? 0 : 2)];
        std::vector<std::uint8_t> source(std::begin(stored.bits), std::end(stored.bits));
        source.insert(source.end(), std::begin(stored.huffval), std::end(stored.huffval));
        if (source != table.source) {
            table = {};
            if (!build(table, stored.bits, stored.huffval, isDc)) return nullptr;
            table.source = std::move(source);
        }
        return &table;
    };
    for (const int member : std::span(codec.MCU_membership, codec.blocks_in_MCU)) {
        const jpeg_component_info& component = *codec.cur_comp_info[member];
        const Block block{tableFor(component.dc_tbl_no, true), tableFor(component.ac_tbl_no, false), member};
        if (!block.dc || !block.ac) return false;
        blocks_.push_back(block);
    }
    return true;
}

bool JpegScan::removeStuffing(ByteSpan stuffed) {
    data_ = std::make_unique_for_overwrite<std::uint8_t[]>(stuffed.size() + overrunBytes);
    std::size_t size = 0;
    for (std::string_view rest = asText(stuffed);;) {
        const std::size_t plain = rest.find('\xFF');
        if (plain == rest.npos || plain + 1 == rest.size()) return false;
        const auto marker = static_cast<std::uint8_t>(rest[plain + 1]);
        std::memcpy(&data_[size], rest.data(), plain + 1);
        size += plain + (marker == 0 ? 1 : 0);
        rest.remove_prefix(plain + 2);
        if (marker == 0) continue;
        if (marker != JPEG_EOI && marker != JPEG_RST0 + intervalEnds_.size() % 8) return false;
        intervalEnds_.push_back(size);
        if (marker == JPEG_EOI) break;
    }
    std::memset(&data_[size], 0, overrunBytes);
    return true;
}

/// With no `targets` the unit is passed over.
void JpegScan::decodeUnit(std::int16_t (**targets)[64]) {
    isFlawless_ = isFlawless_ && unitsLeft_ > 0;
    if (!isFlawless_) return;
    std::int16_t discarded[DCTSIZE2];
    Bits bits(data_.get(), bitPosition_);
    for (const Block& block : blocks_) {
        std::int16_t* coefficients = targets ? **targets++ : discarded;
        std::size_t place = 0;
        bits.refill();
        coefficients[0] = static_cast<std::int16_t>(lastDc_[block.component] + bits.take(*block.dc, place));
        lastDc_[block.component] = coefficients[0];
        bits.takeRest(coefficients, *block.ac);
    }
    bitPosition_ = bits.positionIn(data_.get());
    isFlawless_ = bits.isFlawless() && bitPosition_ <= intervalEnds_[interval_] * 8;
    if (--unitsLeft_ == 0 || ++unitsInInterval_ == unitsPerInterval_) endInterval();
}

void JpegScan::endInterval() {
    const std::size_t end = intervalEnds_[interval_++] * 8;
    isFlawless_ = isFlawless_ && end - bitPosition_ < 8;
    bitPosition_ = end;
    unitsInInterval_ = 0;
    lastDc_ = {};
}

bool JpegScan::finish() {
    while (isFlawless_ && unitsLeft_ > 0) decodeUnit(nullptr);
    return isFlawless_;
}

}  // namespace loaderscope::inline datasets
