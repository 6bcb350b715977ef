#pragma once

#include "ui/theme/theme.h"

#include <QStringList>

namespace loaderscope::ui {

/// What the window remembers between launches.
struct Preferences {
    static Preferences load();
    void save() const;
    void noteOpened(const QString& path);

    ThemeChoice theme = ThemeChoice::Desktop;
    QStringList recentPaths;  ///< Newest first.
    QString editor;           ///< See Editor.
    QByteArray geometry;
    bool showInspector = true;
    bool showTimeline = true;
};

}  // namespace loaderscope::ui
