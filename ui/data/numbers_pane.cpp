#include "ui/data/numbers_pane.h"

#include <cmath>
#include <fmt/format.h>

namespace loaderscope::ui {

void NumbersPane::present(const ShownField& shown) {
    constexpr std::int64_t longestTailCounted = 1'000'000;
    const bool samePlace = shown_.contents == shown.contents && shown_.position == shown.position &&
                           shown_.slice.rows() == shown.slice.rows() && shown_.slice.columns() == shown.slice.columns();
    shown_ = shown;
    const std::int64_t last = shown_.slice.columns() - 1;
    std::int64_t tail = 1;
    while (showsTokens() && tail <= std::min(last, longestTailCounted) && valueOf(last - tail) == valueOf(last)) ++tail;
    repeatedTail_ = tail > 2 && tail <= longestTailCounted ? tail : 0;
    if (samePlace)
        update();
    else
        startAt(0);
}

std::int64_t NumbersPane::offsetOf(std::int64_t cell) const {
    return shown_.slice.offsetOf(cell / shown_.slice.columns(), cell % shown_.slice.columns());
}

double NumbersPane::valueOf(std::int64_t cell) const {
    const Field& array = *shown_.numbers();
    return elementAsDouble(array.dtype, &array.data[offsetOf(cell) * elementBytes(array.dtype)]);
}

QString NumbersPane::textOf(std::int64_t cell) const {
    const DType dtype = shown_.numbers()->dtype;
    const bool rounds = isFloating(dtype) && dtype < DType::Complex64 && layout().cells > 1;
    return rounds ? qs(fmt::format("{:.4g}", valueOf(cell))) : shown_.exactValue(offsetOf(cell));
}

CellGrid::Layout NumbersPane::layoutFor(double width) const {
    if (!shown_.numbers()) return {};
    const TensorSlice& slice = shown_.slice;
    const ValueRange& range = shown_.details().range;
    const DType dtype = shown_.numbers()->dtype;
    const auto widthOf = [](std::size_t characters) {
        return std::ceil(static_cast<double>(characters) * textWidth("0", Face::MonoSmall)) + 12;
    };
    const std::size_t lastColumn = fmt::formatted_size("{}", slice.firstColumn() + slice.columns());
    std::size_t digits =
        std::max(fmt::formatted_size("{:.0f}", range.lowest), fmt::formatted_size("{:.0f}", range.highest));
    if (dtype == DType::Bool) digits = 5;
    if (isFloating(dtype)) digits = dtype >= DType::Complex64 || slice.rows() * slice.columns() == 1 ? 24 : 10;
    if (slice.rank() == 2) {
        return {slice.rows() * slice.columns(), slice.columns(), widthOf(std::max(digits, lastColumn)),
                widthOf(fmt::formatted_size("{}", slice.firstRow() + slice.rows()))};
    }
    Layout wrapped{slice.columns(), 1, widthOf(std::max<std::size_t>(digits, 3)), widthOf(lastColumn)};
    for (const std::int64_t columns : {2, 4, 5, 8, 10, 16, 20, 32, 40, 50}) {
        if (wrapped.gutterWidth + static_cast<double>(columns) * wrapped.cellWidth <= width)
            wrapped.columns = std::min(columns, wrapped.cells);
    }
    return wrapped;
}

void NumbersPane::paintHead(QPainter& painter, const QRectF& row, std::int64_t firstColumn, std::int64_t endColumn) {
    const bool plane = shown_.slice.rank() == 2;
    for (std::int64_t column = firstColumn; column < endColumn && shown_.slice.rank() > 0; ++column) {
        const QString number =
            plane ? QString::number(shown_.slice.firstColumn() + column) : QString("+%1").arg(column);
        drawText(painter, cellIn(row, column - firstColumn).adjusted(0, 0, -5, 0), number, Face::MonoSmall,
                 theme().muted, Qt::AlignRight);
    }
}

void NumbersPane::paintRow(QPainter& painter, const QRectF& row, std::int64_t first, std::int64_t end) {
    const TensorSlice& slice = shown_.slice;
    const std::int64_t number =
        slice.rank() == 2 ? slice.firstRow() + first / slice.columns() : slice.firstColumn() + first;
    if (slice.rank() > 0)
        drawText(painter, {row.topLeft(), QSizeF(layout().gutterWidth - 10, rowHeight)}, QString::number(number),
                 Face::MonoSmall, theme().muted, Qt::AlignRight);
    for (std::int64_t cell = first; cell < end; ++cell) {
        const QRectF box = cellIn(row, cell - first);
        const double value = valueOf(cell);
        if (!std::isfinite(value)) {
            fillHatched(painter, box, withAlpha(theme().fault, 0.45));
        } else if (!showsTokens()) {
            painter.fillRect(box, withAlpha(theme().accent, 0.06 + 0.4 * shown_.details().range.fractionOf(value)));
        } else if (cell >= layout().cells - repeatedTail_) {
            fillHatched(painter, box, withAlpha(theme().warning, 0.3));
        } else {
            fillRounded(painter, box,
                        withAlpha(theme().category(static_cast<std::uint64_t>(std::fmod(std::abs(value), 8))), 0.25),
                        4);
        }
        if (showsTokens() && chosenCell() && value == valueOf(*chosenCell()))
            strokeRounded(painter, box, theme().accent, 4, 1.5);
        drawText(painter, box.adjusted(0, 0, -5, 0), textOf(cell), Face::MonoSmall, theme().text, Qt::AlignRight);
    }
}

QString NumbersPane::summary() const {
    if (!shown_.numbers()) return {};
    if (!showsTokens()) return shown_.summary();
    const ValueRange& range = shown_.details().range;
    const std::int64_t count = shown_.slice.columns();
    const std::string tail =
        repeatedTail_ > 0 ? fmt::format("; the last {} are all {:.0f}", formatCount(repeatedTail_), valueOf(count - 1))
                          : "";
    return qs(
        fmt::format("{}, ids {:.0f} to {:.0f}{}", formatCount(count, "token"), range.lowest, range.highest, tail));
}

QString NumbersPane::describeCell(std::int64_t cell) const {
    const TensorSlice& slice = shown_.slice;
    const std::string index =
        slice.shape().empty() ? "value" : slice.indexOf(cell / slice.columns(), cell % slice.columns());
    return qs(index) + " = " + shown_.exactValue(offsetOf(cell));
}

QString NumbersPane::copyCell(std::int64_t cell, bool first) const {
    const char* before = shown_.slice.rank() < 2 ? ", " : cell % shown_.slice.columns() == 0 ? "\n" : "\t";
    return (first ? "" : before) + shown_.exactValue(offsetOf(cell));
}

}  // namespace loaderscope::ui
