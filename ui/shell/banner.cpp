#include "ui/shell/banner.h"

#include "core/views/naming.h"
#include "ui/data/reading_dialog.h"
#include "ui/theme/painting.h"
#include "ui/widgets/chip.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>

namespace loaderscope::ui {
namespace {

constexpr int patienceMs = 400;
constexpr int progressSteps = 1000;

QString wordsFor(const Error& error) {
    const std::string message = error.file.empty() ? asSentence(error.message()) : error.message() + ".";
    return qs(error.fix.empty() ? message : message + "\nFix: " + error.fix + ".");
}

}  // namespace

Banner::Banner(Workbench& workbench)
    : workbench_(workbench), label_(new QLabel), bar_(new QProgressBar),
      readDifferently_(new Chip("Read differently…", [this] { askToReadDifferently(); })),
      button_(new Chip("Dismiss", [this] { dismiss(); })) {
    setAccessibleName("Messages");
    label_->setTextFormat(Qt::PlainText);
    label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    label_->setWordWrap(true);
    bar_->setAccessibleName("Progress");
    bar_->setTextVisible(false);
    bar_->setFixedSize(220, 8);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(42, 6, 14, 6);
    row->addWidget(label_, 1);
    row->addWidget(bar_);
    row->addWidget(readDifferently_);
    row->addWidget(button_);
    patience_.setSingleShot(true);
    connect(&patience_, &QTimer::timeout, this, &Banner::refresh);
    hide();
}

void Banner::present(const std::shared_ptr<const ViewState>& viewState) {
    if (viewState->progress && !(viewState_ && viewState_->progress)) patience_.start(patienceMs);
    viewState_ = viewState;
    refresh();
}

void Banner::refresh() {
    const ViewState& viewState = *viewState_;
    QString text;
    if (viewState.error) {
        std::tie(kind_, text) = std::pair(Kind::Error, wordsFor(*viewState.error));
    } else if (viewState.progress && !patience_.isActive()) {
        std::tie(kind_, text) = std::pair(Kind::Job, qs(viewState.progress->label) + "…");
        bar_->setMaximum(viewState.progress->fraction ? progressSteps : 0);
        bar_->setValue(qRound(viewState.progress->fraction.value_or(0) * progressSteps));
    } else if (!viewState.confirmation.empty()) {
        std::tie(kind_, text) = std::pair(Kind::Notice, qs(viewState.confirmation));
    } else if (viewState.run && viewState.run->failure) {
        std::tie(kind_, text) = std::pair(Kind::Error, wordsFor(*viewState.run->failure));
    } else if (viewState.run) {
        std::tie(kind_, text) = std::pair(Kind::Notice, qs(viewState.run->transport.notice));
    }
    if (text != dismissed_) dismissed_.clear();
    label_->setText(text);
    bar_->setVisible(kind_ == Kind::Job);
    readDifferently_->setVisible(viewState.refused != nullptr);
    button_->setLabel(kind_ == Kind::Job ? "Cancel" : "Dismiss");
    button_->setAccessibleName(kind_ == Kind::Job ? "Cancel" : "Dismiss");
    setVisible(text != dismissed_);
    update();
}

void Banner::askToReadDifferently() {
    askHowToRead(*window(), viewState_->refused->options,
                 [this, refused = viewState_->refused](const OpenOptions& options) {
                     OpenRequest request = *refused;
                     request.options = options;
                     workbench_.open(request);
                 });
}

void Banner::dismiss() {
    if (viewState_ && viewState_->error) return workbench_.dismissError();
    if (viewState_ && viewState_->progress) return workbench_.cancel();
    dismissed_ = label_->text();
    hide();
}

void Banner::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    painter.fillRect(rect(), withAlpha(kind_ == Kind::Error ? theme().fault : theme().accent, 0.16));
    painter.setRenderHint(QPainter::Antialiasing);
    drawSeverity(painter, {23, height() / 2.0}, kind_ == Kind::Error ? Severity::Error : Severity::Note);
}

}  // namespace loaderscope::ui
