#pragma once

#include <QObject>

#include <functional>

class QAction;
class QActionGroup;
class QWidget;

namespace loaderscope::ui {

/// Which of the views that share a place is wanted. `Page` is an enum in the order of the names.
class PageChoice final : public QObject {
public:
    /// `keys` has a character for each page, which with Alt chooses it.
    PageChoice(QObject* parent, const QStringList& names, const QString& keys, std::function<void()> onChanged);

    template <class Page> Page chosen() const { return static_cast<Page>(chosenIndex()); }
    template <class Page> void choose(Page page) { chooseIndex(static_cast<int>(page)); }
    template <class Page> QAction& actionOf(Page page) const { return *actions().at(static_cast<int>(page)); }
    /// A row of chips for a view's header.
    QWidget* makeChips() const;
    /// Stands in for that row where there is no room.
    QWidget* makeMenuChip(const QString& label) const;
    QList<QAction*> actions() const;

private:
    qsizetype chosenIndex() const;
    void chooseIndex(int index);

    QActionGroup* group_;
};

}  // namespace loaderscope::ui
