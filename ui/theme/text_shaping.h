#pragma once

#include "ui/theme/theme.h"

#include <QGlyphRun>
#include <QStringList>

/// Shaping text costs far more than drawing it, and most text is the same from one paint to the next, so these remember
/// their answers. Only the GUI thread may call them.
namespace loaderscope::ui {

/// No line shows more, and measuring a dataset's megabyte of text would stall the window.
inline constexpr qsizetype maxLineCharacters = 400;

struct ShapedLine {
    QList<QGlyphRun> glyphs;
    double width = 0;
    double middle = 0;  ///< From the top, to half the height of a capital.
};

ShapedLine shapedLine(const QString& text, Face face);
/// Shortened to fit `width`.
ShapedLine shapedLine(const QString& text, Face face, double width, Qt::TextElideMode elide);
/// The last of `maxLines` holds all the rest.
QStringList wrappedLines(const QString& text, Face face, double width, int maxLines);

}  // namespace loaderscope::ui
