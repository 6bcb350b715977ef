#pragma once

#include <QScrollBar>

namespace loaderscope::ui {

/// Scrolls a canvas sideways, a column at a time. It shows itself only when some columns do not fit.
class ColumnScroll final : public QScrollBar {
public:
    static constexpr int thickness = 10;

    explicit ColumnScroll(QWidget& canvas);

    /// For a paint to call. `hidden` is the first column of the last page.
    void fit(const QRectF& body, std::int64_t hidden, std::int64_t shown);
    void reveal(std::int64_t column);
    /// Takes a sideways turn, or any with Shift. Returns whether it did.
    bool takeWheel(QWheelEvent& event);

private:
    int turned_ = 0;
};

}  // namespace loaderscope::ui
