#include "core/datasets/survey/charts.h"

#include "core/base/units.h"
#include "core/datasets/field_summary.h"
#include "core/datasets/survey/filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t mostCharts = 12;
constexpr std::size_t mostRangeBars = 32;
constexpr std::size_t mostClassBars = 48;
constexpr std::size_t mostClasses = 32'768;
constexpr std::size_t mostRangeBins = 2'048;
constexpr std::size_t longestClassName = 80;
/// Beyond it, the edges of bins could overflow.
constexpr double largestCharted = 1e300;

// Cells that hold no value are NaNs.
constexpr std::uint64_t absentCellBits = 0x7ff8'0000'0000'0001;
constexpr double absentCell = std::bit_cast<double>(absentCellBits);
constexpr double unknownCell = std::numeric_limits<double>::quiet_NaN();

}  // namespace

bool Bar::holds(const Value& value) const {
    if (text) return std::holds_alternative<std::string_view>(value) && std::get<std::string_view>(value) == *text;
    const std::optional<Number> number = numberIn(value);
    return number && (number->value == bin.low || (number->value > bin.low && number->value < bin.high));
}

Chart::Chart(Measure measure, Kind kind, std::string unit)
    : measure_(std::move(measure)), kind_(kind), unit_(std::move(unit)),
      tally_(kind == Kind::Ranges ? mostRangeBins : mostClasses) {}

double Chart::cellOf(const Value& value) {
    if (std::holds_alternative<std::monostate>(value)) return absentCell;
    const auto* text = std::get_if<std::string_view>(&value);
    if (kind_ == Kind::NamedClasses) {
        if (!text) return unknownCell;
        if (const auto known = namePositions_.find(*text); known != namePositions_.end())
            return static_cast<double>(known->second);
        if (names_.size() == mostClasses || text->size() > longestClassName) {
            namesLeftOut_ = true;
            return unknownCell;
        }
        namePositions_.emplace(*text, names_.size());
        names_.emplace_back(*text);
        return static_cast<double>(names_.size() - 1);
    }
    const std::optional<Number> number = numberIn(value);
    if (!number || !(std::abs(number->value) < largestCharted)) return unknownCell;
    // A large integer is rounded down, which keeps it in its own bin.
    const auto nearest = static_cast<double>(number->value);
    const double cell = nearest > number->value ? std::nextafter(nearest, -largestCharted) : nearest;
    if (!single_) single_ = number->single;
    cellsAreExact_ = cellsAreExact_ && !text && cell == number->value && *single_ == number->single;
    return cell;
}

std::optional<Value> Chart::recall(double cell) const {
    if (std::bit_cast<std::uint64_t>(cell) == absentCellBits) return Value();
    if (std::isnan(cell) || !cellsAreExact_) return std::nullopt;
    if (kind_ == Kind::NamedClasses) return std::string_view(names_[static_cast<std::size_t>(cell)]);
    return Number{cell, *single_};
}

void Chart::add(double cell) {
    if (!std::isnan(cell)) tally_.add(cell);
}

void Chart::addMatch(double cell) {
    if (!std::isnan(cell)) tally_.addMatch(cell);
}

std::string Chart::quantity(double value) const {
    if (unit_ == "B") return formatBytes(static_cast<std::uint64_t>(std::max(value, 0.0)));
    const bool countable = value == std::floor(value) && std::abs(value) < 1e15;
    const std::string number = countable
                                   ? (value < 0 ? "-" : "") + formatCount(static_cast<std::uint64_t>(std::abs(value)))
                                   : fmt::format("{:.4g}", value);
    return unit_.empty() ? number : number + " " + unit_;
}

std::string Chart::literal(double value) const {
    if (unit_ == "B" && value > 0 && std::fmod(value, MiB) == 0) return fmt::format("{} MiB", value / MiB);
    if (unit_ == "B" && value > 0 && std::fmod(value, KiB) == 0) return fmt::format("{} KiB", value / KiB);
    return value == std::floor(value) && std::abs(value) < 1e20 ? fmt::format("{:.0f}", value) : fmt::to_string(value);
}

void Chart::addRanges(Histogram& histogram, const std::string& name) const {
    for (const Bin& bin : tally_.evenBins(mostRangeBars)) {
        Bar& bar = histogram.bars.emplace_back(Bar{.bin = bin});
        if (std::isinf(bin.low)) {
            bar.label = "under " + quantity(bin.high);
            bar.filter = fmt::format("{} < {}", name, literal(bin.high));
        } else if (std::isinf(bin.high)) {
            bar.label = quantity(bin.low) + " and over";
            bar.filter = fmt::format("{} >= {}", name, literal(bin.low));
        } else if (bin.low == bin.high || (tally_.whole() && bin.high - bin.low == 1)) {
            bar.label = quantity(bin.low);
            bar.filter = fmt::format("{} == {}", name, literal(bin.low));
        } else {
            bar.label = fmt::format("{} to {}", quantity(bin.low),
                                    quantity(tally_.whole() && unit_ != "B" ? bin.high - 1 : bin.high));
            bar.filter = fmt::format("{} <= {} < {}", literal(bin.low), name, literal(bin.high));
        }
    }
    histogram.lowLabel = quantity(tally_.lowest());
    histogram.highLabel = quantity(tally_.highest());
    if (unit_ != "B") histogram.lowLabel.resize(std::min(histogram.lowLabel.size(), histogram.lowLabel.find(' ')));
    histogram.summary = fmt::format("{} to {}", histogram.lowLabel, histogram.highLabel);
}

void Chart::addClasses(Histogram& histogram, const std::string& name,
                       const std::vector<std::string>& classNames) const {
    const bool named = kind_ == Kind::NamedClasses;
    const auto textOf = [&](const Bin& bin) -> const std::string& { return names_[static_cast<std::size_t>(bin.low)]; };
    const auto sizeOf = [](const Bin& bin) { return bin.counts.all; };
    std::vector<Bin> bins = tally_.bins();
    const auto [rarest, commonest] = std::ranges::minmax(bins, {}, sizeOf);
    const std::string each = sizeOf(rarest) == sizeOf(commonest)
                                 ? formatCount(sizeOf(rarest))
                                 : fmt::format("{}–{}", formatCount(sizeOf(rarest)), formatCount(sizeOf(commonest)));
    histogram.summary =
        fmt::format("{}{}, {} each", namesLeftOut_ ? "over " : "", formatCount(bins.size(), "class", "classes"), each);
    histogram.classes = true;

    // Of many classes, an even selection by size shows the balance, with both extremes.
    const bool many = bins.size() > mostClassBars;
    const auto numericOrder = [&](const Bin& bin) {
        return std::pair(numberIn(std::string_view(textOf(bin))).value_or(Number{}).value,
                         std::string_view(textOf(bin)));
    };
    if (many)
        std::ranges::stable_sort(bins, std::greater(), sizeOf);
    else if (named)
        std::ranges::stable_sort(bins, {}, numericOrder);
    const std::size_t shown = std::min(bins.size(), mostClassBars);
    for (std::size_t position = 0; position < shown; ++position) {
        const Bin& bin = bins[many ? position * (bins.size() - 1) / (shown - 1) : position];
        Bar& bar = histogram.bars.emplace_back(Bar{.bin = bin});
        if (named) bar.text = textOf(bin);
        const std::string value = named ? spellText(textOf(bin)) : literal(bin.low);
        const bool hasName =
            !named && measure_.field == "label" && bin.low >= 0 && bin.low < static_cast<double>(classNames.size());
        bar.label = hasName ? fmt::format("{} ({})", value, classNames[static_cast<std::size_t>(bin.low)]) : value;
        bar.filter = fmt::format("{} == {}", name, value);
    }
    histogram.lowLabel = many ? "commonest" : histogram.bars.front().label;
    histogram.highLabel = many ? "rarest" : histogram.bars.back().label;
}

std::optional<Histogram> Chart::histogram(const Schema& schema, const std::vector<std::string>& classNames) const {
    if (tally_.empty() || (tally_.lowest() == tally_.highest() && kind_ == Kind::Ranges)) return std::nullopt;
    const std::string name = spellMeasure(measure_, schema);
    Histogram histogram{measure_, measure_.property == Property::RecordSize ? "record size" : name};
    if (kind_ != Kind::Ranges && tally_.exact() && tally_.whole() && cellsAreExact_)
        addClasses(histogram, name, classNames);
    else
        addRanges(histogram, name);
    return histogram;
}

void ChartPlanner::add(const SampleFacts& facts) {
    schema_.add(facts);
    for (const Field& field : facts.sample.fields) {
        if (isNumeric(field.dtype) || valueCount(field) != 1 || !schema_.find(field.name)) continue;
        Texts& texts = texts_[field.name];
        const std::string_view text = asText(field.data);
        texts.allShort = texts.allShort && text.size() <= longestClassName;
        texts.allNumbers = texts.allNumbers && (text.empty() || numberIn(text));
        texts.allReadable = texts.allReadable && readsAsText(text);
        if (texts.allShort && std::ranges::count(texts.distinct, text) == 0) texts.distinct.emplace_back(text);
    }
}

std::vector<Chart> ChartPlanner::plan() const {
    std::vector<Chart> labels;
    std::vector<Chart> shapes;
    std::vector<Chart> values;
    const auto ranges = [](std::vector<Chart>& into, Measure measure, const char* unit) {
        into.emplace_back(std::move(measure), Chart::Kind::Ranges, unit);
    };
    ranges(shapes, {Property::RecordSize}, "B");
    for (const FieldSchema& field : schema_.fields()) {
        const bool label = namesLabel(field.name);
        const Measure value{Property::Value, field.name};
        if (field.picture) {
            ranges(shapes, {Property::Width, field.name}, "px");
            ranges(shapes, {Property::Height, field.name}, "px");
        } else if (field.planar()) {
            for (std::int64_t axis = 0; axis < std::min<std::int64_t>(std::ssize(field.largest), 3); ++axis)
                ranges(shapes, {Property::Extent, field.name, axis}, "");
        } else if (!field.single) {
            ranges(shapes, {Property::Length, field.name}, "values");
        } else if (field.numbers) {
            const bool classes = (label && !field.fractions) || field.types.front() == nameOf(DType::Bool);
            (label ? labels : values).emplace_back(value, classes ? Chart::Kind::NumberedClasses : Chart::Kind::Ranges);
        } else if (const Texts& texts = texts_.at(field.name);
                   texts.allShort && texts.allReadable && (label || 2 * texts.distinct.size() <= field.samples)) {
            (label ? labels : values).emplace_back(value, Chart::Kind::NamedClasses);
        } else if (texts.allNumbers) {
            ranges(values, value, "");
        } else {
            ranges(shapes, {Property::Length, field.name},
                   field.types.front() == nameOf(DType::String) ? "characters" : "B");
        }
    }
    std::vector<Chart> charts;
    for (std::vector<Chart>* group : {&labels, &shapes, &values}) {
        for (Chart& chart : *group) {
            if (charts.size() < mostCharts) charts.push_back(std::move(chart));
        }
    }
    return charts;
}

}  // namespace loaderscope::inline datasets
