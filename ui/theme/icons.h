#pragma once

#include <QIcon>
#include <QPainter>

namespace loaderscope::ui {

enum class Glyph { None, First, Back, Play, Pause, Forward, Newest, Data, Batches, Memory, Ownership, Logo };

/// Drawn as paths, so it is sharp at any scale.
void drawGlyph(QPainter& painter, const QRectF& square, Glyph glyph, const QColor& colour);

QIcon applicationIcon();

}  // namespace loaderscope::ui
