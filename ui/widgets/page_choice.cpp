#include "ui/widgets/page_choice.h"

#include "ui/widgets/chip.h"

#include <QAction>
#include <QActionGroup>
#include <QBoxLayout>
#include <QMenu>

namespace loaderscope::ui {

PageChoice::PageChoice(QObject* parent, const QStringList& names, const QString& keys, std::function<void()> onChanged)
    : QObject(parent), group_(new QActionGroup(this)) {
    for (const QString& name : names) {
        QAction* action = group_->addAction(name);
        action->setCheckable(true);
        action->setShortcut(QKeySequence(QString("Alt+") + keys.at(group_->actions().size() - 1)));
    }
    chooseIndex(0);
    connect(group_, &QActionGroup::triggered, this, std::move(onChanged));
}

QList<QAction*> PageChoice::actions() const {
    return group_->actions();
}

qsizetype PageChoice::chosenIndex() const {
    return actions().indexOf(group_->checkedAction());
}

void PageChoice::chooseIndex(int index) {
    actions().at(index)->setChecked(true);
}

QWidget* PageChoice::makeChips() const {
    auto* chips = new QWidget;
    auto* row = new QHBoxLayout(chips);
    row->setContentsMargins(10, 0, 0, 0);
    row->setSpacing(4);
    for (QAction* action : actions()) {
        auto* chip = new Chip(*action, Glyph::None);
        chip->setProminent(action->isChecked());
        connect(action, &QAction::toggled, chip, &Chip::setProminent);
        row->addWidget(chip);
        if (!action->isVisible()) chip->hide();
        connect(action, &QAction::visibleChanged, chip, [=] { chip->setVisible(action->isVisible()); });
    }
    return chips;
}

QWidget* PageChoice::makeMenuChip(const QString& label) const {
    auto* chip = new Chip("Choose a page");
    auto* menu = new QMenu(chip);
    menu->addActions(actions());
    chip->setLabel(label);
    chip->setMenu(menu);
    chip->setProminent(true);
    return chip;
}

}  // namespace loaderscope::ui
