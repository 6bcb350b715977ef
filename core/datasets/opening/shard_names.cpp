#include "core/datasets/opening/shard_names.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <map>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view decimalDigits = "0123456789";
constexpr std::string_view usualPartPrefix = "part-";
constexpr std::string_view cifarBatchPrefix = "data_batch_";
constexpr std::string_view shardCountMark = "-of-";

std::string_view leadingDigits(std::string_view text) {
    return text.substr(0, text.find_first_not_of(decimalDigits));
}

std::string_view trailingDigits(std::string_view text) {
    return text.substr(text.find_last_not_of(decimalDigits) + 1);
}

/// Nothing unless all of the text is a number, and one small enough to count up to.
std::optional<std::uint64_t> shardNumber(std::string_view digits) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error != std::errc{} || end != digits.end() || digits.size() > 18) return std::nullopt;
    return number;
}

bool isPadded(std::string_view digits) {
    return digits.size() > 1 && digits.starts_with('0');
}

/// Files named PREFIX, a number, SUFFIX.
struct Series {
    std::string prefix;
    std::string suffix;
    std::size_t width = 0;  ///< To which numbers are padded.
    std::set<std::uint64_t> numbers;

    void add(std::string_view digits) {
        numbers.insert(*shardNumber(digits));
        if (isPadded(digits)) width = digits.size();
    }
    std::string nameOf(std::uint64_t number) const { return fmt::format("{}{:0>{}}{}", prefix, number, width, suffix); }
};

void addMissing(const fs::path& folder, const Series& series, std::uint64_t first, std::uint64_t end,
                std::string_view reason, std::vector<Error>& missing) {
    for (std::uint64_t number = first; number < end && missing.size() <= limits::namedMissingShards; ++number) {
        if (series.numbers.contains(number)) continue;
        missing.push_back(missingShard(folder / series.nameOf(number), reason));
        if (missing.size() <= limits::namedMissingShards) continue;
        const auto presentLater = std::distance(series.numbers.lower_bound(number), series.numbers.lower_bound(end));
        missing.back().cause += fmt::format(", and so are {} more", formatCount(end - number - 1 - presentLater));
    }
}

void addSkippedParts(const fs::path& folder, const Series& parts, std::vector<Error>& missing) {
    const std::uint64_t last = *parts.numbers.rbegin();
    addMissing(folder, parts, parts.prefix == cifarBatchPrefix ? 1 : 0, last,
               "the numbering goes on to " + parts.nameOf(last), missing);
}

/// What one pair of braces stands for; nothing if it is neither a range nor a list.
std::vector<std::string> braceChoices(std::string_view inside) {
    std::vector<std::string> choices;
    if (const std::size_t dots = inside.find(".."); dots != inside.npos && inside.find(',') == inside.npos) {
        const std::string_view from = inside.substr(0, dots);
        const std::string_view to = inside.substr(dots + 2);
        const auto first = shardNumber(from);
        const auto last = shardNumber(to);
        if (!first || !last) return {};
        const Series range{.width = isPadded(from) || isPadded(to) ? std::max(from.size(), to.size()) : 0};
        // Stopping one past the limit is enough for the caller to refuse.
        for (std::uint64_t number = *first; choices.size() <= limits::patternPaths; number += *first < *last ? 1 : -1) {
            choices.push_back(range.nameOf(number));
            if (number == *last) break;
        }
    } else if (inside.find(',') != inside.npos) {
        for (std::size_t start = 0; start <= inside.size(); start += choices.back().size() + 1)
            choices.emplace_back(inside.substr(start, inside.find(',', start) - start));
    }
    return choices;
}

/// The numbered files that have `prefix`; failing those, the largest such series.
Series partsPresent(const std::vector<std::string>& names, const std::string& prefix) {
    std::map<std::string, Series> byPrefix;
    for (const std::string_view name : names) {
        const bool fits = name.starts_with(prefix) && shardNumber(name.substr(prefix.size()));
        const std::string_view digits = fits ? name.substr(prefix.size()) : trailingDigits(name);
        if (!shardNumber(digits)) continue;
        const std::string own(name.substr(0, name.size() - digits.size()));
        byPrefix.try_emplace(own, Series{.prefix = own}).first->second.add(digits);
    }
    if (byPrefix.contains(prefix)) return byPrefix[prefix];
    Series largest{.prefix = prefix};
    for (const auto& [own, series] : byPrefix)
        if (series.numbers.size() > largest.numbers.size()) largest = series;
    return largest;
}

Error missingPart(const fs::path& folder, const Series& named, std::uint64_t number, const Series& present) {
    Error error{.cause = fmt::format("part {} is not found, and the folder has no numbered files", number),
                .fix = "write the parts there, or name the folder that holds them",
                .kind = ErrorKind::NotFound,
                .file = folder / named.nameOf(number)};
    if (present.numbers.empty()) return error;
    const std::uint64_t first = *present.numbers.begin();
    const std::uint64_t last = *present.numbers.rbegin();
    const int length = present.width == 0 ? -1 : static_cast<int>(present.width);
    error.cause = fmt::format("part {} is not found; the folder has {} with prefix \"{}\" and suffix length {} ({}{})",
                              number, formatCount(present.numbers.size(), "file"), present.prefix, length,
                              present.nameOf(first), first == last ? "" : " to " + present.nameOf(last));
    if (present.nameOf(number) != named.nameOf(number))
        error.fix = fmt::format("use --part-prefix {} --part-suffix-length {}", present.prefix, length);
    else if (number > last)
        error.fix = fmt::format("restore the part, or use --part-count {}", number);
    else
        error.fix = "restore the part, or leave out the part options to read the others";
    return error;
}

}  // namespace

bool naturalLess(std::string_view left, std::string_view right) {
    const bool lessByBytes = left < right;
    while (!left.empty() && !right.empty()) {
        std::string_view leftRun = leadingDigits(left);
        std::string_view rightRun = leadingDigits(right);
        const bool areNumbers = !leftRun.empty() && !rightRun.empty();
        if (!areNumbers) {
            leftRun = left.substr(0, 1);
            rightRun = right.substr(0, 1);
        }
        left.remove_prefix(leftRun.size());
        right.remove_prefix(rightRun.size());
        while (areNumbers && leftRun.starts_with('0')) leftRun.remove_prefix(1);
        while (areNumbers && rightRun.starts_with('0')) rightRun.remove_prefix(1);
        if (leftRun != rightRun) return std::pair(leftRun.size(), leftRun) < std::pair(rightRun.size(), rightRun);
    }
    return left.empty() && right.empty() ? lessByBytes : left.empty();
}

std::string namePattern(std::string_view name) {
    std::string pattern;
    while (!name.empty()) {
        const std::size_t digits = leadingDigits(name).size();
        pattern += digits == 0 ? name.front() : '#';
        name.remove_prefix(std::max<std::size_t>(digits, 1));
    }
    return pattern;
}

Result<std::vector<std::string>> expandBraces(const std::string& pattern) {
    std::vector<std::string> paths{""};
    for (std::string_view rest = pattern; !rest.empty();) {
        const std::size_t close = rest.find('}');
        const std::string_view piece = rest.substr(0, close == rest.npos ? close : close + 1);
        rest.remove_prefix(piece.size());
        const std::size_t open = close == rest.npos ? close : piece.rfind('{');
        std::vector<std::string> choices;
        if (open != piece.npos) choices = braceChoices(piece.substr(open + 1, close - open - 1));
        const std::string_view literal = choices.empty() ? piece : piece.substr(0, open);
        if (choices.empty()) choices.emplace_back();
        if (paths.size() * choices.size() > limits::patternPaths) {
            return fail(
                {.cause = fmt::format("the pattern stands for over {}", formatCount(limits::patternPaths, "path")),
                 .fix = "narrow its ranges, or name the folder",
                 .kind = ErrorKind::Unsupported,
                 .file = pattern});
        }
        std::vector<std::string> longer;
        for (const std::string& path : paths)
            for (const std::string& choice : choices) longer.push_back(fmt::format("{}{}{}", path, literal, choice));
        paths = std::move(longer);
    }
    return paths;
}

bool isPartName(std::string_view name) {
    return name.starts_with(usualPartPrefix) && shardNumber(name.substr(usualPartPrefix.size()));
}

bool endsInShardCount(std::string_view name) {
    return namePattern(name).ends_with("#-of-#");
}

Error missingShard(const fs::path& path, std::string_view reason) {
    return {.cause = fmt::format("the shard is missing, though {}", reason),
            .fix = "download or write it again; until then its samples are left out",
            .kind = ErrorKind::NotFound,
            .file = path};
}

std::vector<Error> findMissingShards(const fs::path& folder, const std::vector<std::string>& names) {
    std::map<std::pair<std::string, std::string>, Series> sets;
    const auto add = [&](std::string_view name, std::string_view digits) {
        const std::string prefix(name.begin(), digits.begin());
        const std::string suffix(digits.end(), name.end());
        sets.try_emplace({prefix, suffix}, Series{prefix, suffix}).first->second.add(digits);
    };
    for (const std::string_view name : names) {
        if (const std::size_t mark = name.rfind(shardCountMark); mark != name.npos) {
            const std::string_view digits = trailingDigits(name.substr(0, mark));
            if (shardNumber(digits) && shardNumber(leadingDigits(name.substr(mark + shardCountMark.size()))))
                add(name, digits);
        } else if (const std::string_view stem = name.substr(0, name.find('.')); isPartName(stem)) {
            add(name, stem.substr(usualPartPrefix.size()));
        } else if (stem.starts_with(cifarBatchPrefix) && shardNumber(stem.substr(cifarBatchPrefix.size()))) {
            add(name, stem.substr(cifarBatchPrefix.size()));
        }
    }

    std::vector<Error> missing;
    for (const auto& [key, series] : sets) {
        if (!series.suffix.starts_with(shardCountMark)) {
            addSkippedParts(folder, series, missing);
            continue;
        }
        const std::uint64_t count =
            *shardNumber(leadingDigits(std::string_view(series.suffix).substr(shardCountMark.size())));
        // Some writers count from 1.
        const std::uint64_t first = series.numbers.contains(count) && !series.numbers.contains(0) ? 1 : 0;
        addMissing(folder, series, first, first + count, "the other names promise " + formatCount(count, "shard"),
                   missing);
    }
    return missing;
}

Result<NamedParts> selectParts(const fs::path& folder, const std::vector<std::string>& present,
                               const PartNaming& naming) {
    constexpr int longestName = 255;
    if (naming.count == 0U || naming.suffixLength > longestName) {
        return fail(
            {.cause = "the part options name no possible file",
             .fix = fmt::format("use a part count of 1 or more, and a suffix length of at most {}", longestName),
             .file = folder});
    }
    const Series found = partsPresent(present, naming.prefix.value_or(std::string(usualPartPrefix)));
    Series named{.prefix = naming.prefix.value_or(found.prefix),
                 .width =
                     naming.suffixLength ? static_cast<std::size_t>(std::max(*naming.suffixLength, 0)) : found.width};
    const std::set<std::string_view> exists(present.begin(), present.end());
    for (std::uint64_t number = 0; number < naming.count.value_or(1); ++number) {
        if (!exists.contains(named.nameOf(number))) return fail(missingPart(folder, named, number, found));
        named.numbers.insert(number);
    }
    NamedParts parts;
    if (!naming.count) {
        for (const std::uint64_t number : found.numbers)
            if (exists.contains(named.nameOf(number))) named.numbers.insert(number);
        addSkippedParts(folder, named, parts.missing);
    }
    for (const std::uint64_t number : named.numbers) parts.names.push_back(named.nameOf(number));
    return parts;
}

}  // namespace loaderscope::inline datasets
