#include "core/loader/transforms/resample.h"

#include <algorithm>
#include <cmath>
#include <vector>

// Highway compiles this file once per instruction set. These would add build time and no speed.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/loader/transforms/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef LOADERSCOPE_RESAMPLE_FILTER
#define LOADERSCOPE_RESAMPLE_FILTER
namespace loaderscope {
namespace {

constexpr int fractionBits = 22;
constexpr std::int32_t oneHalf = 1 << (fractionBits - 1);
constexpr std::size_t rgb = 3;

/// The triangle filter along one axis. Every output has the same number of taps, so that inner loops are predictable.
struct AxisFilter {
    AxisFilter(std::size_t inputs, std::size_t outputs);

    std::size_t taps = 0;
    std::vector<std::size_t> firstInput;
    std::vector<std::int32_t> weights;  ///< `taps` for each output, in fixed point.
};

// The arithmetic keeps the order of Pillow's precompute_coeffs, since any other rounds differently.
AxisFilter::AxisFilter(std::size_t inputs, std::size_t outputs) : firstInput(outputs) {
    const double scale = static_cast<double>(inputs) / static_cast<double>(outputs);
    const double support = std::max(scale, 1.0);
    const double slope = 1.0 / support;
    const auto centreOf = [&](std::size_t output) { return (static_cast<double>(output) + 0.5) * scale; };
    const auto inputNear = [&](double position) {
        return std::min(static_cast<std::size_t>(std::max(position + 0.5, 0.0)), inputs);
    };
    for (std::size_t output = 0; output < outputs; ++output) {
        taps = std::max(taps, inputNear(centreOf(output) + support) - inputNear(centreOf(output) - support));
    }
    weights.resize(taps * outputs);
    for (std::size_t output = 0; output < outputs; ++output) {
        const double centre = centreOf(output);
        const std::size_t begin = inputNear(centre - support);
        const std::size_t end = inputNear(centre + support);
        const auto heightAt = [&](std::size_t input) {
            return std::max(1.0 - std::abs((static_cast<double>(input) - centre + 0.5) * slope), 0.0);
        };
        double total = 0;
        for (std::size_t input = begin; input < end; ++input) total += heightAt(input);
        firstInput[output] = std::min(begin, inputs - taps);
        for (std::size_t input = begin; input < end; ++input) {
            weights[output * taps + input - firstInput[output]] =
                static_cast<std::int32_t>(std::lround(heightAt(input) / total * (1 << fractionBits)));
        }
    }
}

}  // namespace
}  // namespace loaderscope
#endif

HWY_BEFORE_NAMESPACE();
namespace loaderscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<std::int32_t, 8>;
using Narrow = hn::Rebind<std::uint8_t, Wide>;

HWY_INLINE void widenRow(const std::uint8_t* HWY_RESTRICT row, std::size_t values, std::int32_t* HWY_RESTRICT wide) {
    std::size_t at = 0;
    for (; at + hn::Lanes(Wide()) <= values; at += hn::Lanes(Wide())) {
        hn::StoreU(hn::PromoteTo(Wide(), hn::LoadU(Narrow(), row + at)), Wide(), wide + at);
    }
    for (; at < values; ++at) wide[at] = row[at];
}

/// A vector holds one pixel and a spare lane, so both rows need one value of slack.
HWY_INLINE void filterAcross(const std::int32_t* HWY_RESTRICT row, const AxisFilter& filter, std::size_t taps,
                             std::int32_t* HWY_RESTRICT filtered) {
    const hn::CappedTag<std::int32_t, 4> pixel;
    const std::int32_t* weights = filter.weights.data();
    for (const std::size_t first : filter.firstInput) {
        for (std::size_t channel = 0; channel < rgb; channel += hn::Lanes(pixel)) {
            auto sum = hn::Set(pixel, oneHalf);
#pragma GCC unroll 4
            for (std::size_t tap = 0; tap < taps; ++tap) {
                const auto input = hn::LoadU(pixel, row + (first + tap) * rgb + channel);
                sum = hn::Add(sum, hn::Mul(input, hn::Set(pixel, weights[tap])));
            }
            hn::StoreU(hn::Min(hn::ShiftRight<fractionBits>(sum), hn::Set(pixel, 255)), pixel, filtered + channel);
        }
        weights += taps;
        filtered += rgb;
    }
}

HWY_INLINE void filterDown(const std::int32_t* const* rows, const std::int32_t* weights, std::size_t taps,
                           std::size_t values, std::uint8_t* HWY_RESTRICT target) {
    std::size_t at = 0;
    for (; at + hn::Lanes(Wide()) <= values; at += hn::Lanes(Wide())) {
        auto sum = hn::Set(Wide(), oneHalf);
        for (std::size_t tap = 0; tap < taps; ++tap) {
            sum = hn::Add(sum, hn::Mul(hn::LoadU(Wide(), rows[tap] + at), hn::Set(Wide(), weights[tap])));
        }
        hn::StoreU(hn::DemoteTo(Narrow(), hn::ShiftRight<fractionBits>(sum)), Narrow(), target + at);
    }
    for (; at < values; ++at) {
        std::int32_t sum = oneHalf;
        for (std::size_t tap = 0; tap < taps; ++tap) sum += rows[tap][at] * weights[tap];
        target[at] = static_cast<std::uint8_t>(std::min(sum >> fractionBits, 255));
    }
}

/// Rows filtered across wait in a ring that is only as tall as the filter, and so stays in the cache.
void resampleRows(const std::uint8_t* source, PictureSize from, std::uint8_t* target, PictureSize to) {
    const AxisFilter across(from.width, to.width);
    const AxisFilter down(from.height, to.height);
    const std::size_t sourceValues = from.width * rgb;
    const std::size_t targetValues = to.width * rgb;
    std::vector<std::int32_t> wide(sourceValues + 1);
    std::vector<std::int32_t> ring(down.taps * (targetValues + 1));
    const auto ringRow = [&](std::size_t row) { return ring.data() + row % down.taps * (targetValues + 1); };
    std::vector<const std::int32_t*> rows(down.taps);

    std::size_t nextInput = 0;
    for (std::size_t output = 0; output < to.height; ++output) {
        const std::size_t first = down.firstInput[output];
        for (; nextInput < first + down.taps; ++nextInput) {
            widenRow(source + nextInput * sourceValues, sourceValues, wide.data());
            // Constant counts unroll. These cover enlarging, and shrinking by up to a half.
            switch (across.taps) {
            case 2: filterAcross(wide.data(), across, 2, ringRow(nextInput)); break;
            case 3: filterAcross(wide.data(), across, 3, ringRow(nextInput)); break;
            case 4: filterAcross(wide.data(), across, 4, ringRow(nextInput)); break;
            default: filterAcross(wide.data(), across, across.taps, ringRow(nextInput));
            }
        }
        for (std::size_t tap = 0; tap < down.taps; ++tap) rows[tap] = ringRow(first + tap);
        filterDown(rows.data(), &down.weights[output * down.taps], down.taps, targetValues,
                   target + output * targetValues);
    }
}

}  // namespace loaderscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loaderscope {

HWY_EXPORT(resampleRows);

void resampleRgb(const std::uint8_t* source, PictureSize from, std::uint8_t* target, PictureSize to) {
    HWY_DYNAMIC_DISPATCH(resampleRows)(source, from, target, to);
}

}  // namespace loaderscope
#endif
