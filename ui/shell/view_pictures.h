#pragma once

#include "core/base/result.h"

#include <QString>
#include <filesystem>
#include <functional>
#include <vector>

class QWidget;

namespace loaderscope::ui {

struct NamedView {
    QString name;
    QWidget* widget = nullptr;
};

/// The window, its workspace, and each painted view on show.
std::vector<NamedView> viewsOnShow(QWidget& window);

/// Draws the view now, as SVG if the name ends so and otherwise as PNG. The function returned compresses the picture
/// and writes the file, and any thread may call it.
std::function<Result<void>()> preparePicture(QWidget& view, const std::filesystem::path& path);

}  // namespace loaderscope::ui
