#pragma once

#include "ui/theme/icons.h"

#include <QAbstractButton>
#include <functional>

class QMenu;

namespace loaderscope::ui {

/// A rounded button with a label or a glyph. It may toggle, open a menu or stand for an action.
class Chip : public QAbstractButton {
public:
    /// `name` is the accessible name, and the first label.
    explicit Chip(const QString& name, std::function<void()> onClick = {});
    Chip(QAction& action, Glyph glyph);

    void setLabel(const QString& label);
    void setGlyph(Glyph glyph);
    void setMenu(QMenu* menu);
    /// Fills it with the accent colour, as the chosen one of a group or the main thing to do.
    void setProminent(bool prominent);
    /// Tints it, as a setting that is switched on.
    void setActive(bool active);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString label_;
    Glyph glyph_ = Glyph::None;
    QMenu* menu_ = nullptr;
    bool prominent_ = false;
    bool active_ = false;
};

/// Keeps a button enabled, checked and described like its action.
void bindToAction(QAbstractButton& button, QAction& action);

}  // namespace loaderscope::ui
