#include "ui/shell/view_pictures.h"

#include "core/base/atomic_file.h"
#include "ui/widgets/canvas.h"
#include "ui/widgets/workspace_page.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

namespace loaderscope::ui {
namespace {

QByteArray svgOf(QWidget& view) {
    QBuffer bytes;
    QSvgGenerator drawing;
    drawing.setOutputDevice(&bytes);
    drawing.setSize(view.size());
    drawing.setViewBox(view.rect());
    drawing.setResolution(view.logicalDpiX());
    drawing.setTitle("Loaderscope");
    drawing.setDescription("A view of a data loader's run");
    QPainter painter(&drawing);
    view.render(&painter);
    painter.end();
    return bytes.data();
}

}  // namespace

std::vector<NamedView> viewsOnShow(QWidget& window) {
    std::vector<NamedView> views{{"Window", &window}};
    for (QWidget* child : window.findChildren<QWidget*>()) {
        if (!child->isVisible() || child->size().isEmpty()) continue;
        if (dynamic_cast<PaintsSamples*>(child)) views.push_back({child->accessibleName(), child});
        if (dynamic_cast<WorkspacePage*>(child) && views.size() == 1) views.push_back({"Workspace", child});
    }
    return views;
}

std::function<Result<void>()> preparePicture(QWidget& view, const std::filesystem::path& path) {
    const auto write = [path](const QByteArray& bytes) {
        return writeFileAtomically(path, std::as_bytes(std::span(bytes.data(), bytes.size())));
    };
    if (QString::fromStdString(path.extension()).toLower() == ".svg")
        return [write, drawing = svgOf(view)] { return write(drawing); };
    return [write, image = view.grab().toImage()] {
        QBuffer bytes;
        image.save(&bytes, "PNG");
        return write(bytes.data());
    };
}

}  // namespace loaderscope::ui
