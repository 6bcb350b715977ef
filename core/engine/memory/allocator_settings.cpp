#include "core/engine/memory/allocator_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <vector>

namespace loaderscope::inline engine {
namespace {

constexpr std::uint64_t ownSegmentFromBytes = 10 * MiB;
constexpr std::uint64_t ownSegmentStepBytes = 2 * MiB;
constexpr std::uint64_t mostOptionMebibytes = 1 << 24;

struct ConfOption {
    std::string_view name;
    std::string_view value;

    tl::unexpected<Error> refuse(std::string fix) const {
        return fail({.cause = fmt::format("the allocator option {:?} cannot have the value {:?}", name, value),
                     .fix = std::move(fix)});
    }
};

std::string withoutSpaces(std::string_view text) {
    std::string packed(text);
    std::erase(packed, ' ');
    return packed;
}

/// At the commas outside brackets.
std::vector<ConfOption> splitOptions(std::string_view text) {
    std::vector<ConfOption> options;
    while (!text.empty()) {
        const std::size_t comma = text.find(',');
        const bool listed = text.substr(0, comma).find('[') != std::string_view::npos;
        const std::string_view entry = text.substr(0, listed ? text.find(',', text.find(']')) : comma);
        text.remove_prefix(std::min(entry.size() + 1, text.size()));
        const std::string_view name = entry.substr(0, entry.find(':'));
        if (!entry.empty()) options.push_back({name, entry.substr(std::min(name.size() + 1, entry.size()))});
    }
    return options;
}

std::optional<std::uint64_t> optionNumber(std::string_view text) {
    std::uint64_t number = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    return problem == std::errc() && end == text.data() + text.size() && number <= mostOptionMebibytes
               ? std::optional(number)
               : std::nullopt;
}

Result<std::uint64_t> mebibytesOf(const ConfOption& option, std::uint64_t least) {
    if (const auto number = optionNumber(option.value); number && *number >= least) return *number * MiB;
    return option.refuse(fmt::format("give a whole number of MiB from {} to {}", least, mostOptionMebibytes));
}

std::size_t divisionsIndex(std::uint64_t mebibytes) {
    return std::min<std::size_t>(std::bit_width(mebibytes | 1U) - 1, AllocatorSettings().divisions.size() - 1);
}

Result<void> parseDivisions(const ConfOption& option, decltype(AllocatorSettings::divisions)& divisions) {
    const bool listed = option.value.starts_with('[') && option.value.ends_with(']');
    const std::vector<ConfOption> steps = listed ? splitOptions(option.value.substr(1, option.value.size() - 2))
                                                 : std::vector<ConfOption>{{">", option.value}};
    std::size_t next = 0;
    for (const ConfOption& step : steps) {
        const auto count = optionNumber(step.value);
        const auto from = optionNumber(step.name);
        if (!count || std::popcount(*count) > 1 || (step.name != ">" && !std::has_single_bit(from.value_or(0))))
            return option.refuse("give a power of two, or a list of them by MiB such as [256:2,1024:4,>:8]");
        const std::size_t end = from ? divisionsIndex(*from) + 1 : divisions.size();
        // The first entry also covers the sizes below its own.
        const std::size_t first = from && next > 0 ? end - 1 : next;
        std::fill(divisions.begin() + first, divisions.begin() + end, static_cast<std::uint32_t>(*count));
        next = end;
    }
    return {};
}

bool leavesPlacementAlone(const ConfOption& option) {
    constexpr std::string_view names[] = {"garbage_collection_threshold", "graph_capture_record_stream_reuse",
                                          "per_process_memory_fraction",  "release_lock_on_cudamalloc",
                                          "release_lock_on_hipmalloc",    "throw_on_cudamalloc_oom"};
    return option.name.starts_with("pinned_") || std::ranges::count(names, option.name) > 0;
}

Result<void> applyOption(const ConfOption& option, AllocatorSettings& settings) {
    if (option.name == "max_split_size_mb") {
        LS_ASSIGN(settings.maxSplitBytes, mebibytesOf(option, 20));
    } else if (option.name == "max_non_split_rounding_mb") {
        LS_ASSIGN(settings.maxNonSplitRoundingBytes, mebibytesOf(option, 20));
    } else if (option.name == "large_segment_size_mb") {
        LS_ASSIGN(settings.largeSegmentBytes, mebibytesOf(option, ownSegmentFromBytes / MiB + 1));
    } else if (option.name == "roundup_power2_divisions") {
        return parseDivisions(option, settings.divisions);
    } else if (option.name == "expandable_segments") {
        if (option.value != "True" && option.value != "False") return option.refuse("write True or False");
        settings.expandable = option.value == "True";
    } else if (option.name == "backend") {
        if (option.value != "native") return option.refuse("only the native backend is modelled");
    } else if (!leavesPlacementAlone(option)) {
        return fail({.cause = fmt::format("there is no allocator option {:?}", option.name),
                     .fix = "use max_split_size_mb, roundup_power2_divisions or expandable_segments, each as "
                            "NAME:VALUE, with commas between them"});
    }
    return {};
}

}  // namespace

Result<AllocatorSettings> AllocatorSettings::parse(std::string_view text) {
    const std::string packed = withoutSpaces(text);
    AllocatorSettings settings;
    for (const ConfOption& option : splitOptions(packed)) LS_TRY(applyOption(option, settings));
    if (settings.maxSplitBytes.value_or(settings.largeSegmentBytes) < settings.largeSegmentBytes)
        return fail({.cause = "max_split_size_mb is below large_segment_size_mb", .fix = "raise it"});
    return settings;
}

AllocatorSettings AllocatorSettings::changedBy(std::string_view text) const {
    const std::string packed = withoutSpaces(text);
    AllocatorSettings settings{.expandable = expandable};
    for (const ConfOption& option : splitOptions(packed)) {
        if (AllocatorSettings changed = settings; applyOption(option, changed)) settings = changed;
    }
    return settings;
}

std::string AllocatorSettings::text() const {
    const AllocatorSettings usual;
    std::vector<std::string> options;
    if (expandable) options.emplace_back("expandable_segments:True");
    if (largeSegmentBytes != usual.largeSegmentBytes)
        options.push_back(fmt::format("large_segment_size_mb:{}", largeSegmentBytes / MiB));
    if (maxSplitBytes) options.push_back(fmt::format("max_split_size_mb:{}", *maxSplitBytes / MiB));
    if (maxNonSplitRoundingBytes != usual.maxNonSplitRoundingBytes)
        options.push_back(fmt::format("max_non_split_rounding_mb:{}", maxNonSplitRoundingBytes / MiB));
    if (std::ranges::min(divisions) != std::ranges::max(divisions)) {
        std::vector<std::string> steps;
        steps.reserve(divisions.size());
        for (const std::uint32_t count : divisions) steps.push_back(fmt::format("{}:{}", 1U << steps.size(), count));
        options.push_back(fmt::format("roundup_power2_divisions:[{}]", fmt::join(steps, ",")));
    } else if (divisions.front() != 0) {
        options.push_back(fmt::format("roundup_power2_divisions:{}", divisions.front()));
    }
    return fmt::to_string(fmt::join(options, ","));
}

std::string describeSettings(const AllocatorSettings& settings) {
    return settings == AllocatorSettings() ? "default settings" : settings.text();
}

std::uint64_t AllocatorSettings::roundedSize(std::uint64_t bytes) const {
    const std::uint64_t steps = divisions[divisionsIndex(bytes / MiB)];
    const bool divided = steps > 1 && bytes > minBlockBytes * steps;
    return roundUpTo(bytes, divided ? std::bit_floor(bytes) / steps : minBlockBytes);
}

std::uint64_t AllocatorSettings::segmentSize(std::uint64_t bytes) const {
    const std::uint64_t rounded = roundedSize(bytes);
    if (rounded <= maxSmallBytes) return smallSegmentBytes;
    return rounded < ownSegmentFromBytes ? largeSegmentBytes : roundUpTo(rounded, ownSegmentStepBytes);
}

std::uint64_t AllocatorSettings::blockSize(std::uint64_t roundedBytes, std::uint64_t gapBytes) const {
    const std::uint64_t rest = gapBytes - std::min(gapBytes, roundedBytes);
    const bool splits = roundedBytes <= maxSmallBytes || expandable
                            ? rest >= minBlockBytes
                            : rest > maxSmallBytes && (!maxSplitBytes || roundedBytes < *maxSplitBytes);
    return splits ? roundedBytes : gapBytes;
}

}  // namespace loaderscope::inline engine
