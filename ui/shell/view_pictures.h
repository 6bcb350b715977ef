#pragma once

#include "core/base/result.h"

#include <QString>
#include <filesystem>
#include <vector>

class QWidget;

namespace loaderscope::ui {

struct NamedView {
    QString name;
    QWidget* widget = nullptr;
};

/// The window, its workspace, and each painted view on show.
std::vector<NamedView> viewsOnShow(QWidget& window);

/// As SVG if the name ends so, and otherwise as PNG.
Result<void> savePicture(QWidget& view, const std::filesystem::path& path);

}  // namespace loaderscope::ui
