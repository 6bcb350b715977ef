#include "ui/widgets/menu_fields.h"

#include "core/base/units.h"
#include "ui/theme/painting.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QStyle>
#include <QToolTip>
#include <QWidgetAction>

namespace loaderscope::ui {
namespace {

void setInvalid(QLineEdit& field, bool invalid) {
    field.setProperty("invalid", invalid);
    field.style()->polish(&field);
}

}  // namespace

std::optional<std::uint64_t> parseCount(QString text, NumberRange range) {
    bool ok = false;
    const std::uint64_t value = text.remove(',').remove('#').remove('_').trimmed().toULongLong(&ok);
    return ok && value >= range.lowest && value <= range.highest ? std::optional(value) : std::nullopt;
}

void markInvalid(QLineEdit& field, const QString& reason) {
    setInvalid(field, true);
    QToolTip::showText(field.mapToGlobal(QPoint(0, field.height() / 2)), literalToolTip(reason), &field);
    QObject::connect(
        &field, &QLineEdit::textChanged, &field, [&field] { setInvalid(field, false); }, Qt::SingleShotConnection);
}

void addChoice(QMenu& menu, const QString& label, bool chosen, std::function<void()> choose) {
    QAction* action = menu.addAction(QString(label).replace('&', "&&"), &menu, std::move(choose));
    action->setCheckable(true);
    action->setChecked(chosen);
}

QLineEdit& addNumberField(QMenu& menu, const QString& label, std::optional<std::uint64_t> value, NumberRange range,
                          std::function<void(std::uint64_t)> take) {
    auto* row = new QWidget;
    auto* field = new QLineEdit(value ? QString::number(*value) : QString());
    field->setAccessibleName(label);
    field->setFixedWidth(96);
    field->setFont(fontOf(Face::Mono));
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins(10, 3, 6, 3);
    layout->addWidget(new QLabel(label), 1);
    layout->addWidget(field);
    row->setFocusProxy(field);
    row->setFocusPolicy(Qt::StrongFocus);
    auto* action = new QWidgetAction(&menu);
    action->setDefaultWidget(row);
    menu.addAction(action);
    QObject::connect(field, &QLineEdit::returnPressed, field, [field, range, take = std::move(take)] {
        const std::optional<std::uint64_t> number = parseCount(field->text(), range);
        if (!number)
            return markInvalid(*field, qs("Enter a whole number from " + formatCount(range.lowest) + " to " +
                                          formatCount(range.highest)));
        while (QWidget* popup = QApplication::activePopupWidget()) popup->close();
        take(*number);
    });
    return *field;
}

void fillWhenShown(QMenu& menu, std::function<void(QMenu&)> fill) {
    QObject::connect(&menu, &QMenu::aboutToShow, &menu, [&menu, fill = std::move(fill)] {
        menu.clear();
        qDeleteAll(menu.findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        fill(menu);
    });
}

}  // namespace loaderscope::ui
