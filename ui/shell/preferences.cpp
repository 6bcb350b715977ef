#include "ui/shell/preferences.h"

#include <QSettings>

namespace loaderscope::ui {
namespace {

constexpr qsizetype mostRecentPaths = 8;

QSettings settingsFile() {
    return {QSettings::IniFormat, QSettings::UserScope, "loaderscope", "window"};
}

/// In the order of ThemeChoice.
QStringList themeNames() {
    return {"desktop", "light", "dark"};
}

}  // namespace

Preferences Preferences::load() {
    QSettings file = settingsFile();
    std::map<QString, double> shares;
    file.beginGroup("layout");
    for (const QString& name : file.childKeys()) {
        if (const double share = file.value(name).toDouble(); share > 0 && share < 1) shares[name] = share;
    }
    file.endGroup();
    return {.theme =
                static_cast<ThemeChoice>(std::max<qsizetype>(0, themeNames().indexOf(file.value("theme").toString()))),
            .recentPaths = file.value("recent").toStringList(),
            .editor = file.value("editor").toString(),
            .geometry = file.value("geometry").toByteArray(),
            .showInspector = file.value("inspector", true).toBool(),
            .showTimeline = file.value("timeline", true).toBool(),
            .launch = {file.value("launch/command").toString(), file.value("launch/folder").toString(),
                       file.value("launch/environment").toString(), file.value("launch/paused", true).toBool()},
            .shares = std::move(shares)};
}

void Preferences::save() const {
    QSettings file = settingsFile();
    file.setValue("version", 1);
    file.setValue("theme", themeNames().at(static_cast<int>(theme)));
    file.setValue("recent", recentPaths);
    file.setValue("editor", editor);
    file.setValue("geometry", geometry);
    file.setValue("inspector", showInspector);
    file.setValue("timeline", showTimeline);
    file.setValue("launch/command", launch.command);
    file.setValue("launch/folder", launch.folder);
    file.setValue("launch/environment", launch.environment);
    file.setValue("launch/paused", launch.startsPaused);
    file.remove("layout");
    for (const auto& [name, share] : shares) file.setValue("layout/" + name, share);
}

void Preferences::noteOpened(const QString& path) {
    recentPaths.removeAll(path);
    recentPaths.prepend(path);
    recentPaths = recentPaths.mid(0, mostRecentPaths);
}

}  // namespace loaderscope::ui
