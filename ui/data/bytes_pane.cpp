#include "ui/data/bytes_pane.h"

#include <cmath>
#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

constexpr double narrowestByteCell = 17;
constexpr double widestByteCell = 26;
constexpr double gapBeforeCharacters = 8;

double characterWidth() {
    return textWidth("0", Face::MonoSmall);
}

}  // namespace

void BytesPane::present(const ShownField& shown) {
    const bool otherField = shown_.contents == shown.contents && shown_.position != shown.position;
    shown_ = shown;
    const SampleContents& contents = *shown_.contents;
    const bool record = !contents.stored.empty() || !shown_.stored();
    const std::optional<Error>& error = contents.facts.error;
    bytes_ = record ? contents.stored : shown_.stored()->data;
    framing_ = std::span(contents.framing).first(record ? contents.framing.size() : 0);
    fileOffset_ = record ? contents.facts.sample.origin.offsetBytes : std::nullopt;
    faultyByte_.reset();
    // A sample's error gives the start of its record, which singles out no byte.
    if (error && error->offsetBytes && fileOffset_ &&
        *error->offsetBytes >= *fileOffset_ + (contents.isSample ? 1 : 0)) {
        faultyByte_ = static_cast<std::int64_t>(*error->offsetBytes - *fileOffset_);
    }
    std::int64_t top = std::max<std::int64_t>(faultyByte_.value_or(0) - 32, 0);
    if (otherField) {
        const auto range = std::ranges::find(framing_, shown_.stored()->name, &StoredRange::label);
        if (range != framing_.end()) top = static_cast<std::int64_t>(range->offsetBytes);
    }
    startAt(top < std::ssize(bytes_) ? top : 0);
}

const StoredRange* BytesPane::rangeAt(std::uint64_t offset) const {
    const auto after = std::ranges::upper_bound(framing_, offset, {}, &StoredRange::offsetBytes);
    const StoredRange* range = after == framing_.begin() ? nullptr : &*std::prev(after);
    return range && offset - range->offsetBytes < range->sizeBytes ? range : nullptr;
}

QColor BytesPane::colourFor(const StoredRange* range) const {
    if (!range) return theme().muted;
    switch (range->role) {
    case RangeRole::Length: return theme().category(2);
    case RangeRole::Checksum: return theme().category(0);
    case RangeRole::Key: return theme().category(1);
    case RangeRole::Header: return theme().category(7);
    case RangeRole::Padding: return theme().muted;
    default: return theme().category(!shown_.stored() || shown_.stored()->name == range->label ? 3 : 5);
    }
}

QString BytesPane::offsetText(std::uint64_t offset) const {
    const std::uint64_t start = fileOffset_.value_or(0);
    return qs(fmt::format("{:0{}x}", start + offset,
                          std::max<std::size_t>(6, fmt::formatted_size("{:x}", start + bytes_.size()))));
}

CellGrid::Layout BytesPane::layoutFor(double width) const {
    Layout fitted{std::ssize(bytes_), 4, narrowestByteCell, std::ceil(textWidth(offsetText(0), Face::MonoSmall)) + 8};
    for (const std::int64_t columns : {8, 16, 32}) {
        const double room =
            (width - fitted.gutterWidth - gapBeforeCharacters) / static_cast<double>(columns) - characterWidth();
        if (room < narrowestByteCell) break;
        fitted.columns = columns;
        fitted.cellWidth = std::min(std::floor(room), widestByteCell);
    }
    return fitted;
}

void BytesPane::paintHead(QPainter& painter, const QRectF& row, std::int64_t, std::int64_t) {
    constexpr std::size_t mostRangesNamed = 400;
    std::vector<LegendEntry> legend;
    if (faultyByte_) legend.push_back({"the problem", theme().fault, LegendEntry::Swatch::Outline});
    for (const StoredRange& range : framing_.first(std::min(framing_.size(), mostRangesNamed))) {
        const QColor colour = colourFor(&range);
        const bool otherField = colour == theme().category(5) && shown_.contents->fields.size() > 2;
        const QString label = otherField ? "other fields" : range.role == RangeRole::Key ? "key" : qs(range.label);
        if (std::ranges::count(legend, colour, &LegendEntry::colour) > 0) continue;
        legend.push_back(
            {label, colour,
             range.role == RangeRole::Padding ? LegendEntry::Swatch::Hatched : LegendEntry::Swatch::Solid});
    }
    // Entries that do not fit are dropped from the end.
    std::ranges::stable_partition(legend, [](const LegendEntry& entry) {
        return entry.colour != theme().category(5) && entry.colour != theme().muted;
    });
    const double taken = drawLegend(painter, row.adjusted(0, 0, 0, -2), std::move(legend));
    const bool record = !shown_.contents->stored.empty();
    drawTextIfItFits(painter, row.adjusted(0, 0, -taken, -2),
                     fileOffset_ ? "file offset"
                     : record    ? "record offset"
                                 : "field offset",
                     Face::Small, theme().muted);
}

void BytesPane::paintRow(QPainter& painter, const QRectF& row, std::int64_t first, std::int64_t end) {
    drawText(painter, row, offsetText(first), Face::MonoSmall, theme().muted);
    QString characters;
    QStringList starting;
    for (std::int64_t cell = first; cell < end; ++cell) {
        const QRectF box = cellIn(row, cell - first);
        const StoredRange* range = rangeAt(cell);
        const QColor colour = colourFor(range);
        if (range && range->role == RangeRole::Padding)
            fillHatched(painter, box, withAlpha(colour, 0.25));
        else
            painter.fillRect(box, withAlpha(colour, range ? 0.26 : 0.1));
        if (range && std::cmp_equal(range->offsetBytes, cell)) {
            painter.fillRect(QRectF(box.topLeft(), QSizeF(2, box.height())), colour);
            starting << qs(range->label);
        }
        if (cell == faultyByte_) strokeRounded(painter, box, theme().fault, 2, 2);
        drawText(painter, box, copyCell(cell, true), Face::MonoSmall, theme().text, Qt::AlignHCenter);
        const auto code = std::to_integer<char16_t>(bytes_[cell]);
        characters += code >= ' ' && code <= '~' ? QChar(code) : QChar(u'·');
    }
    QRectF rest = row;
    rest.setLeft(cellIn(row, layout().columns).left() + gapBeforeCharacters);
    drawText(painter, rest.adjusted(0, 0, 8, 0), characters, Face::MonoSmall, theme().muted);
    rest.setLeft(rest.left() + static_cast<double>(layout().columns) * characterWidth() + gutter);
    if (rest.width() > 50) drawText(painter, rest, starting.join(", "), Face::Small, theme().muted);
}

QString BytesPane::summary() const {
    if (!shown_.contents) return {};
    const SampleOrigin& origin = shown_.contents->facts.sample.origin;
    if (bytes_.empty()) return shown_.stored() ? "This field is empty." : "There are no bytes to show.";
    if (shown_.contents->stored.empty())
        return qs(formatBytes(bytes_.size()) + " of this field. The format has no records.");
    const bool cut = bytes_.size() == SampleContents::mostStoredBytes && origin.sizeBytes > bytes_.size();
    const std::string size =
        cut ? fmt::format("The first {} of {}", formatBytes(bytes_.size()), formatBytes(origin.sizeBytes))
            : formatBytes(bytes_.size());
    const std::string place = fileOffset_ ? "from byte " + formatCount(*fileOffset_) + " of" : "in";
    return qs(fmt::format("{} {} {}", size, place, std::filesystem::path(origin.file).filename().string()));
}

QString BytesPane::describeCell(std::int64_t cell) const {
    const StoredRange* range = rangeAt(cell);
    const std::string part = range ? fmt::format(", in {} ({})", range->label, formatBytes(range->sizeBytes)) : "";
    return qs(fmt::format("Byte {} = {}{}", formatCount(fileOffset_.value_or(0) + cell),
                          std::to_integer<int>(bytes_[cell]), part));
}

QString BytesPane::copyCell(std::int64_t cell, bool first) const {
    return qs(fmt::format("{}{:02x}", first ? "" : " ", std::to_integer<int>(bytes_[cell])));
}

}  // namespace loaderscope::ui
