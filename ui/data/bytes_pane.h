#pragma once

#include "ui/data/cell_grid.h"

namespace loaderscope::ui {

/// A record as hex and characters, with its framing marked; or a field's own bytes where the format has no records.
class BytesPane final : public CellGrid {
public:
    BytesPane() : CellGrid("Bytes of the sample") {}

    void present(const ShownField& shown) override;

protected:
    Layout layoutFor(double width) const override;
    void paintRow(QPainter& painter, const QRectF& row, std::int64_t first, std::int64_t end) override;
    void paintHead(QPainter& painter, const QRectF& row, std::int64_t firstColumn, std::int64_t endColumn) override;
    QString summary() const override;
    QString describeCell(std::int64_t cell) const override;
    QString copyCell(std::int64_t cell, bool first) const override;

private:
    const StoredRange* rangeAt(std::uint64_t offset) const;
    QColor colourFor(const StoredRange* range) const;
    QString offsetText(std::uint64_t offset) const;

    ShownField shown_;
    ByteSpan bytes_;
    std::span<const StoredRange> framing_;
    std::optional<std::uint64_t> fileOffset_;
    std::optional<std::int64_t> faultyByte_;
};

}  // namespace loaderscope::ui
