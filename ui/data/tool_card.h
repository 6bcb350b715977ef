#pragma once

#include "ui/theme/painting.h"

#include <QWidget>

class QBoxLayout;
class QStackedWidget;

namespace loaderscope::ui {

/// One line of plain text that gives way to its neighbours. Its tooltip has all of it.
class TextLine final : public QWidget {
public:
    TextLine(const QString& name, Face face);

    void setText(const QString& text);
    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Face face_;
};

/// A few lines on what is amiss, after the mark of its severity. It is hidden while empty.
class FaultNote final : public QWidget {
public:
    FaultNote(const QString& name, int margin, Severity severity);

    void setText(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitHeight();
    double textRoom() const;

    int margin_;
    Severity severity_;
};

/// A card that shows one of several views between two rows of controls.
class ToolCard : public QWidget {
protected:
    explicit ToolCard(const QString& name);

    void paintEvent(QPaintEvent* event) override;

    QBoxLayout* column_;
    QBoxLayout* header_;
    QStackedWidget* views_;
    QBoxLayout* footer_;
    TextLine* status_;  ///< At the start of the footer.
};

}  // namespace loaderscope::ui
