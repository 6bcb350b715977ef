#include "core/engine/loader/transforms/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

// Highway compiles this file once per instruction set. These would add build time and no speed.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/engine/loader/transforms/resample.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef LOADERSCOPE_RESAMPLE_FILTER
#define LOADERSCOPE_RESAMPLE_FILTER
namespace loaderscope::inline engine {
namespace {

constexpr int fractionBits = 22;
constexpr std::int32_t oneHalf = 1 << (fractionBits - 1);
constexpr std::size_t rgb = 3;

/// The arithmetic keeps the order of Pillow's precompute_coeffs, since any other rounds differently.
struct Triangle {
    explicit Triangle(const Resampling& axis)
        : inputs(axis.inputs), scale(static_cast<double>(inputs) / static_cast<double>(axis.outputs)) {}

    double centreOf(std::int64_t output) const { return (static_cast<double>(output) + 0.5) * scale; }
    std::int64_t inputNear(double position) const {
        return std::min(static_cast<std::int64_t>(std::max(position + 0.5, 0.0)), inputs);
    }
    std::int64_t begin(std::int64_t output) const { return inputNear(centreOf(output) - support); }
    std::int64_t end(std::int64_t output) const { return inputNear(centreOf(output) + support); }
    double height(std::int64_t output, std::int64_t input) const {
        return std::max(1.0 - std::abs((static_cast<double>(input) - centreOf(output) + 0.5) * slope), 0.0);
    }

    std::int64_t inputs;
    double scale;
    double support = std::max(scale, 1.0);
    double slope = 1.0 / support;
};

/// The filter along one axis. Every output has the same number of taps, so that inner loops are predictable.
struct AxisFilter {
    explicit AxisFilter(const Resampling& axis);

    std::size_t taps = 0;
    std::vector<std::size_t> firstInput;  ///< Among those held.
    std::vector<std::int32_t> weights;    ///< `taps` for each output, in fixed point.
};

AxisFilter::AxisFilter(const Resampling& axis) {
    const Triangle triangle(axis);
    const std::int64_t endMade = axis.firstMade + axis.made;
    std::int64_t widest = 0;
    for (std::int64_t output = axis.firstMade; output < endMade; ++output)
        widest = std::max(widest, triangle.end(output) - triangle.begin(output));
    taps = static_cast<std::size_t>(widest);
    weights.resize(taps * static_cast<std::size_t>(axis.made));
    for (std::int64_t output = axis.firstMade; output < endMade; ++output) {
        const std::int64_t begin = triangle.begin(output);
        const std::int64_t end = triangle.end(output);
        double total = 0;
        for (std::int64_t input = begin; input < end; ++input) total += triangle.height(output, input);
        const std::int64_t first = std::min(begin, axis.firstHeld + axis.held - widest);
        std::int32_t* own = &weights[firstInput.size() * taps];
        firstInput.push_back(static_cast<std::size_t>(first - axis.firstHeld));
        for (std::int64_t input = begin; input < end; ++input) {
            // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and this is how Pillow rounds
            own[input - first] =
                static_cast<std::int32_t>(triangle.height(output, input) / total * (1 << fractionBits) + 0.5);
        }
    }
}

}  // namespace
}  // namespace loaderscope::inline engine
#endif

HWY_BEFORE_NAMESPACE();
namespace loaderscope::inline engine::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<std::int32_t, 8>;
using Narrow = hn::Rebind<std::uint8_t, Wide>;

/// Both rows' pixels side by side in one vector, each with a spare lane, where vectors are that wide.
constexpr std::size_t pairLanes = 8;

HWY_INLINE void interleaveRows(const std::uint8_t* HWY_RESTRICT upper, const std::uint8_t* HWY_RESTRICT lower,
                               std::size_t pixels, std::int32_t* HWY_RESTRICT pairs) {
    const auto widen = [&](std::size_t pixel, std::size_t bytes) HWY_ATTR {
        std::uint8_t pair[pairLanes] = {};
        std::memcpy(pair, upper + pixel * rgb, bytes);
        std::memcpy(pair + pairLanes / 2, lower + pixel * rgb, bytes);
        for (std::size_t lane = 0; lane < pairLanes; lane += hn::Lanes(Wide()))
            hn::StoreU(hn::PromoteTo(Wide(), hn::LoadU(Narrow(), pair + lane)), Wide(),
                       pairs + pixel * pairLanes + lane);
    };
#pragma GCC unroll 4
    for (std::size_t pixel = 0; pixel + 1 < pixels; ++pixel) widen(pixel, rgb + 1);
    widen(pixels - 1, rgb);
}

/// Both rows that it makes need one value of slack.
HWY_INLINE void filterAcross(const std::int32_t* HWY_RESTRICT pairs, const AxisFilter& filter, std::size_t taps,
                             std::int32_t* HWY_RESTRICT upper, std::int32_t* HWY_RESTRICT lower) {
    const std::int32_t* weights = filter.weights.data();
    for (const std::size_t first : filter.firstInput) {
        HWY_ALIGN std::int32_t pair[pairLanes];
        for (std::size_t lane = 0; lane < pairLanes; lane += hn::Lanes(Wide())) {
            auto sum = hn::Set(Wide(), oneHalf);
#pragma GCC unroll 4
            for (std::size_t tap = 0; tap < taps; ++tap) {
                const auto input = hn::LoadU(Wide(), pairs + (first + tap) * pairLanes + lane);
                sum = hn::Add(sum, hn::Mul(input, hn::Set(Wide(), weights[tap])));
            }
            hn::Store(hn::Min(hn::ShiftRight<fractionBits>(sum), hn::Set(Wide(), 255)), Wide(), pair + lane);
        }
        std::memcpy(upper, pair, sizeof pair / 2);
        std::memcpy(lower, pair + pairLanes / 2, sizeof pair / 2);
        weights += taps;
        upper += rgb;
        lower += rgb;
    }
}

HWY_INLINE void filterDown(const std::int32_t* const* rows, const std::int32_t* weights, std::size_t taps,
                           std::size_t values, std::uint8_t* HWY_RESTRICT target) {
    std::size_t at = 0;
    for (; at + hn::Lanes(Wide()) <= values; at += hn::Lanes(Wide())) {
        auto sum = hn::Set(Wide(), oneHalf);
#pragma GCC unroll 4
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

/// Constant counts of taps unroll. These cover enlarging, and shrinking by up to a half.
template <class Use> HWY_INLINE void withConstantIfSmall(std::size_t taps, const Use& use) {
    switch (taps) {
    case 2: return use(std::integral_constant<std::size_t, 2>());
    case 3: return use(std::integral_constant<std::size_t, 3>());
    case 4: return use(std::integral_constant<std::size_t, 4>());
    default: return use(taps);
    }
}

/// Rows filtered across wait in a ring that is only as tall as the filter, and so stays in the cache.
void resampleRows(const std::uint8_t* source, const Resampling& vertical, const Resampling& horizontal,
                  std::uint8_t* target) {
    const AxisFilter across(horizontal);
    const AxisFilter down(vertical);
    const std::size_t sourceValues = static_cast<std::size_t>(horizontal.held) * rgb;
    const std::size_t targetValues = across.firstInput.size() * rgb;
    const std::size_t lastInput = static_cast<std::size_t>(vertical.held) - 1;
    const std::size_t ringRows = down.taps + 1;
    // Vectors that straddle cache lines take twice as long.
    const std::size_t ringPitch = (targetValues / pairLanes + 1) * pairLanes;
    const auto room = hwy::AllocateAligned<std::int32_t>(ringRows * ringPitch + sourceValues / rgb * pairLanes);
    if (!room) throw std::bad_alloc();
    std::int32_t* const pairs = room.get() + ringRows * ringPitch;
    const auto ringRow = [&](std::size_t row) { return room.get() + row % ringRows * ringPitch; };
    std::vector<const std::int32_t*> rows(down.taps);

    std::size_t nextInput = down.firstInput.front();
    for (std::size_t output = 0; output < down.firstInput.size(); ++output) {
        const std::size_t first = down.firstInput[output];
        for (; nextInput < first + down.taps; nextInput += 2) {
            interleaveRows(source + nextInput * sourceValues,
                           source + std::min(nextInput + 1, lastInput) * sourceValues, sourceValues / rgb, pairs);
            withConstantIfSmall(across.taps, [&](auto taps) HWY_ATTR {
                filterAcross(pairs, across, taps, ringRow(nextInput), ringRow(nextInput + 1));
            });
        }
        for (std::size_t tap = 0; tap < down.taps; ++tap) rows[tap] = ringRow(first + tap);
        withConstantIfSmall(down.taps, [&](auto taps) HWY_ATTR {
            filterDown(rows.data(), &down.weights[output * taps], taps, targetValues, target + output * targetValues);
        });
    }
}

}  // namespace loaderscope::inline engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loaderscope::inline engine {

HWY_EXPORT(resampleRows);

std::pair<std::int64_t, std::int64_t> inputsOf(const Resampling& axis) {
    const Triangle triangle(axis);
    return {triangle.begin(axis.firstMade), triangle.end(axis.firstMade + axis.made - 1)};
}

void resampleRgb(const std::uint8_t* source, const Resampling& down, const Resampling& across, std::uint8_t* target) {
    HWY_DYNAMIC_DISPATCH(resampleRows)(source, down, across, target);
}

}  // namespace loaderscope::inline engine
#endif
