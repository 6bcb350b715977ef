#pragma once

#include "ui/widgets/canvas.h"

#include <QStringList>

namespace loaderscope::inline workbench {
class Workbench;
}

namespace loaderscope::ui {

/// What the window shows while nothing is open: ways to open data, recent items and the examples.
class StartScreen final : public Canvas {
public:
    struct Commands {
        std::function<void()> chooseFolder;
        std::function<void()> chooseFile;
        std::function<void(const QString&)> openPath;
        std::function<void()> chooseProgram;
    };

    StartScreen(Workbench& workbench, Commands commands);
    void setRecentPaths(const QStringList& paths);

protected:
    double paintBody(QPainter& painter, const QRectF& area) override;
    void endHover() override;

private:
    struct Entry {
        QString title;
        QString detail;
        std::function<void()> open;
        bool prominent = false;
    };

    void paintEntry(QPainter& painter, const QRectF& box, const Entry& entry);
    double paintOpening(QPainter& painter, QRectF column);
    double paintExamples(QPainter& painter, QRectF column);

    Workbench& workbench_;
    Commands commands_;
    QStringList recentPaths_;
    QRectF hovered_;
};

}  // namespace loaderscope::ui
