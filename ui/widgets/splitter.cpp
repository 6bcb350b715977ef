#include "ui/widgets/splitter.h"

namespace loaderscope::ui {

Splitter::Splitter(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second, double share)
    : QSplitter(orientation), suggestedShare_(share) {
    setObjectName(name);
    setHandleWidth(10);
    setChildrenCollapsible(false);
    addWidget(first);
    addWidget(second);
    handle(1)->setAccessibleName("Divider: " + name);
    connect(this, &QSplitter::splitterMoved, this,
            [this] { chosenShare_ = sizes()[1] / std::max(1.0, 0.0 + sizes()[0] + sizes()[1]); });
}

std::vector<Splitter*> Splitter::allIn(const QWidget& parent) {
    std::vector<Splitter*> all;
    for (QSplitter* child : parent.findChildren<QSplitter*>()) {
        if (auto* splitter = dynamic_cast<Splitter*>(child)) all.push_back(splitter);
    }
    return all;
}

void Splitter::suggestLength(QWidget& part, int pixels) {
    auto* splitter = dynamic_cast<Splitter*>(part.parentWidget());
    if (!splitter) return;
    splitter->isFirstSuggested_ = splitter->widget(0) == &part;
    if (std::exchange(splitter->suggestedPixels_, pixels) != pixels) splitter->shareRoom();
}

void Splitter::chooseShare(std::optional<double> share) {
    chosenShare_ = share;
    shareRoom();
}

void Splitter::resizeEvent(QResizeEvent* event) {
    QSplitter::resizeEvent(event);
    shareRoom();
}

void Splitter::shareRoom() {
    const int room = (orientation() == Qt::Horizontal ? width() : height()) - handleWidth();
    int second = qRound(room * chosenShare_.value_or(suggestedShare_));
    if (suggestedPixels_ && !chosenShare_)
        second = isFirstSuggested_ ? std::max(second, room - *suggestedPixels_) : *suggestedPixels_;
    setSizes({std::max(1, room - second), std::max(1, second)});
}

}  // namespace loaderscope::ui
