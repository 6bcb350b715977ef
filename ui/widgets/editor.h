#pragma once

#include "core/views/selection.h"
#include "ui/widgets/canvas.h"

#include <filesystem>

namespace loaderscope::ui {

/// Opens source files with the user's own command, such as `code --goto {file}:{line}`. Paths come from traces, which
/// anyone may have written: so there is no shell, a path is always absolute and within one argument, and only a file
/// that exists is passed on.
class Editor final : public QObject {
public:
    /// It belongs to `window`. `command` is the setting, which is asked for while it is empty.
    Editor(QWidget& window, QString& command, std::function<void()> onChosen);
    /// That of the widget's window.
    static Editor& of(const QWidget& widget);

    /// A relative path starts from `folder`, or else from the current one.
    void open(const SourcePlace& place, const std::filesystem::path& folder);
    void choose();

private:
    void ask(const QString& problem, const std::function<void()>& then);
    void launch(const QString& file, std::uint32_t line);
    void complain(const QString& text);

    QWidget& window_;
    QString& command_;
    std::function<void()> onChosen_;
};

inline constexpr double editorGlyphWidth = 20;
/// An arrow out of a box, against the right edge.
void drawEditorGlyph(QPainter& painter, const QRectF& area);
Hotspot editorHotspot(const QWidget& view, const QRectF& area, const SourcePlace& place,
                      const std::filesystem::path& folder);

}  // namespace loaderscope::ui
