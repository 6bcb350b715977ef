#pragma once

#include "core/workbench/frame.h"

#include <QObject>

#include <functional>

class QActionGroup;
class QMenu;
class QWidget;

namespace loaderscope::ui {

/// Which of the Memory workspace's three large views is wanted.
class PageChoice final : public QObject {
public:
    PageChoice(QObject* parent, std::function<void()> onChanged);

    MemoryPage chosen() const;
    void choose(MemoryPage page);
    /// A row of chips for a view's header.
    QWidget* makeChips() const;
    QList<QAction*> actions() const;

private:
    QActionGroup* group_;
};

}  // namespace loaderscope::ui
