#pragma once

#include "ui/data/sample_pane.h"

class QPlainTextEdit;
class QSyntaxHighlighter;

namespace loaderscope::ui {

/// A field as plain text, or as indented JSON.
class TextPane final : public SamplePane {
public:
    TextPane();

    void present(const ShownField& shown) override;
    QString status() const override;
    QString valueText() const override;

protected:
    double paintBody(QPainter&, const QRectF&) override { return 0; }
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    bool showsRecord() const { return shown_.view == FieldView::Json && !shown_.details().json; }

    ShownField shown_;
    QPlainTextEdit* text_;
    QSyntaxHighlighter* jsonColours_;
};

}  // namespace loaderscope::ui
