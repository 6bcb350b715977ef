#include "core/findings/tally_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Clips of different rates reach the model with no resampling between.
struct ClipRates {
    static constexpr std::string_view whyUndecided = "no dataset was seen to read sound";
    static constexpr std::size_t maxRates = 16;

    struct Rate {
        /// Its values are found in the samples, or it gives as many values for each frame as the other, whatever a
        /// clip's length. The second shows through a spectrogram.
        bool isTreatedLike(const Rate& other) const {
            if (2 * asRead > checked && 2 * other.asRead > other.checked) return true;
            const auto [least, most] =
                std::pair(std::min(leastRatio, other.leastRatio), std::max(mostRatio, other.mostRatio));
            return passed + other.passed == 0 && hasVariedLengths && other.checked > 1 && least > 0 &&
                   most < 1.05 * least;
        }

        FlawTally clips;
        std::uint64_t checked = 0;
        std::uint64_t asRead = 0;
        std::uint64_t passed = 0;
        std::uint64_t firstValues = 0;
        bool hasVariedLengths = false;
        double leastRatio = std::numeric_limits<double>::infinity();
        double mostRatio = 0;
    };

    void add(const event::ClipRead& read, const RunSoFar& run) {
        flaws.addSample(true, read.batch, std::nullopt, run);
        if (rates.size() == maxRates && !rates.contains(read.rate)) return;
        Rate& rate = rates[read.rate];
        rate.clips.addSample(true, read.batch, read.sample, run);
        if (!read.isChecked || read.frames == 0) return;
        if (rate.checked++ == 0) rate.firstValues = read.deliveredValues;
        rate.asRead += read.fate == ClipFate::AsRead;
        rate.passed += read.fate == ClipFate::RatePassed;
        rate.hasVariedLengths |= read.deliveredValues != rate.firstValues;
        const double ratio = static_cast<double>(read.deliveredValues) / static_cast<double>(read.frames);
        rate.leastRatio = std::min(rate.leastRatio, ratio);
        rate.mostRatio = std::max(rate.mostRatio, ratio);
    }

    void noteDelivery(const RunSoFar& run) {
        for (auto& [hertz, rate] : rates) rate.clips.noteDelivery(run);
    }

    std::optional<Finding> finding(const RunSoFar& run, LoaderId loader) const {
        const auto& [usualHertz, usual] =
            *std::ranges::max_element(rates, {}, [](const auto& entry) { return entry.second.clips.flawed(); });
        for (const auto& [hertz, odd] : rates) {
            if (hertz == usualHertz || !usual.isTreatedLike(odd)) continue;
            return odd.clips.pointAt(
                {.title = "Clips of different rates are not resampled",
                 .message = fmt::format("{} of {} were read at {} Hz, and most at {} Hz. Both reach the model "
                                        "unresampled, so to it those run at {:.2g} times their pitch and speed.",
                                        formatCount(odd.clips.flawed()), formatCount(flaws.judged(), "clip"),
                                        formatCount(hertz), formatCount(usualHertz),
                                        static_cast<double>(usualHertz) / static_cast<double>(hertz)),
                 .fix = "resample each clip to one rate, as with torchaudio.functional.resample or "
                        "scipy.signal.resample_poly"},
                run, loader, "Read");
        }
        return std::nullopt;
    }

    FlawTally flaws;  ///< All clips.
    std::map<std::uint64_t, Rate> rates;
};

}  // namespace

extern const FindingKind mixedSampleRatesKind{.name = "mixed-sample-rates",
                                              .makeRule = makeRule<TallyRule<event::ClipRead, ClipRates>>,
                                              .needs = Evidence::Inputs,
                                              .shownIn = ShownIn::Sample};

}  // namespace loaderscope::inline findings
