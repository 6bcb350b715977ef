#pragma once

#include "core/workbench/dataset/picture_marks.h"

#include <QPainter>

namespace loaderscope::ui {

/// How the user wants boxes read, in the place of a guess. Like the theme, it holds for every view.
std::optional<BoxFormat>& chosenBoxFormat();
BoxFormat shownFormatOf(const PictureMarks& marks);

/// `target` is where the whole picture lies.
void drawMarks(QPainter& painter, const QRectF& target, const PictureMarks& marks);
/// A line for each box, with its label and its corners in pixels, for tooltips and screen readers.
QString describeMarks(const PictureMarks& marks);

}  // namespace loaderscope::ui
