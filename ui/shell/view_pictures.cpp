#include "ui/shell/view_pictures.h"

#include "core/base/atomic_file.h"
#include "ui/widgets/canvas.h"
#include "ui/widgets/workspace_page.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

namespace loaderscope::ui {

std::vector<NamedView> viewsOnShow(QWidget& window) {
    std::vector<NamedView> views{{"Window", &window}};
    for (QWidget* child : window.findChildren<QWidget*>()) {
        if (!child->isVisible() || child->size().isEmpty()) continue;
        if (dynamic_cast<Canvas*>(child)) views.push_back({child->accessibleName(), child});
        if (dynamic_cast<WorkspacePage*>(child) && views.size() == 1) views.push_back({"Workspace", child});
    }
    return views;
}

Result<void> savePicture(QWidget& view, const std::filesystem::path& path) {
    QBuffer bytes;
    if (QString::fromStdString(path.extension()).toLower() == ".svg") {
        QSvgGenerator drawing;
        drawing.setOutputDevice(&bytes);
        drawing.setSize(view.size());
        drawing.setViewBox(view.rect());
        drawing.setResolution(view.logicalDpiX());
        drawing.setTitle("Loaderscope");
        drawing.setDescription("A view of a data loader's run");
        QPainter painter(&drawing);
        view.render(&painter);
    } else {
        view.grab().save(&bytes, "PNG");
    }
    return writeFileAtomically(path, std::as_bytes(std::span(bytes.data().data(), bytes.data().size())));
}

}  // namespace loaderscope::ui
