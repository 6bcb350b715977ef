#pragma once

#include "ui/theme/theme.h"

#include <QStringList>
#include <map>

namespace loaderscope::ui {

/// What "Record a program" asks for.
struct LaunchForm {
    QString command;
    QString folder;
    QString environment;  ///< A line for each variable.
    bool startsPaused = true;
    bool keepsContents = false;  ///< Never remembered, so that no trace holds contents by oversight.
    bool keepsSource = false;    ///< Likewise.
};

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
    LaunchForm launch;
    std::map<QString, double> shares;  ///< Of the splitters that the user has dragged, by name.
};

}  // namespace loaderscope::ui
