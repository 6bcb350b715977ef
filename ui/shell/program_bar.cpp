#include "ui/shell/program_bar.h"

#include "ui/data/tool_card.h"
#include "ui/widgets/chip.h"

#include <QBoxLayout>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>

namespace loaderscope::ui {
namespace {

constexpr int stateMarkWidth = 20;

QString lastLineOf(std::string_view text) {
    constexpr std::size_t longest = 400;
    text = text.substr(0, text.find_last_not_of(" \t\n") + 1);
    return qs(text.substr(text.rfind('\n') + 1).substr(0, longest)).simplified();
}

QColor colourOfPhase(ProgramStatus::Phase phase) {
    using Phase = ProgramStatus::Phase;
    if (phase == Phase::Failed) return theme().fault;
    if (phase == Phase::Paused) return theme().warning;
    return phase == Phase::Ended ? theme().muted : theme().teal;
}

QMessageBox* makeQuestion(QWidget& parent, const QString& title, const QString& text) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Cancel, &parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setDefaultButton(QMessageBox::Cancel);
    box->button(QMessageBox::Cancel)->setAccessibleName("Cancel");
    return box;
}

void addAnswer(QMessageBox& box, const QString& words, std::function<void()> act) {
    QPushButton* button = box.addButton(words, QMessageBox::AcceptRole);
    button->setAccessibleName(words);
    // It is queued, so that the box has gone before the window closes or asks again.
    QObject::connect(button, &QPushButton::clicked, box.parent(), std::move(act), Qt::QueuedConnection);
}

}  // namespace

ProgramBar::ProgramBar(Workbench& workbench, QMenu& runMenu, std::function<void()> showOutput)
    : workbench_(workbench),
      end_(runMenu.addAction("End the program…", QKeySequence("Shift+F5"), this, [this] { confirmEnd(); })),
      state_(new QWidget), lastLine_(new TextLine("Last line of output", Face::MonoSmall)),
      outputChip_(new Chip("Show the output", std::move(showOutput))), endChip_(new Chip(*end_, Glyph::None)),
      warning_(new FaultNote("Warning about ranks", 0, Severity::Error)) {
    state_->setAccessibleName("Program");
    lastLine_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* row = new QHBoxLayout;
    row->setSpacing(8);
    row->addWidget(state_);
    row->addWidget(lastLine_, 1);
    row->addWidget(outputChip_);
    row->addWidget(endChip_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(16, 4, 14, 5);
    column->setSpacing(2);
    column->addLayout(row);
    column->addWidget(warning_);
    hide();
}

void ProgramBar::present(const ViewStatePointer& viewState) {
    const bool isSameSession = std::exchange(session_, viewState->run->sessionNumber) == viewState->run->sessionNumber;
    if (std::exchange(status_, viewState->run->status) == viewState->run->status && isSameSession) return;
    end_->setEnabled(status_.isControlled);
    endChip_->setVisible(status_.isControlled);
    outputChip_->setVisible(status_.output != nullptr);
    state_->setAccessibleDescription(qs(status_.text));
    state_->setFixedSize(stateMarkWidth + qRound(textWidth(qs(status_.text), Face::Strong)) + 14, 26);
    lastLine_->setText(status_.output && status_.isLive() ? lastLineOf(*status_.output) : "");
    warning_->setText(qs(status_.warning));
    setVisible(status_.phase != ProgramStatus::Phase::NotFollowed);
    update();
    if (waitForEnd_ && waitForEnd_->isVisible() && !status_.isControlled) {
        waitForEnd_->close();
        QMetaObject::invokeMethod(this, std::exchange(afterEnd_, nullptr), Qt::QueuedConnection);
    }
}

void ProgramBar::askBeforeLeaving(const std::function<void()>& leave) {
    QMessageBox* box = makeQuestion(*this, "The program is paused",
                                    "Only this window keeps the program paused. What shall become of it?");
    box->setInformativeText("If it runs on, it trains and is recorded with nobody watching. If it ends, what it has "
                            "not saved is lost. The trace is kept either way.");
    addAnswer(*box, "End it", [this, leave] { endAndThen(leave); });
    addAnswer(*box, "Let it run on", leave);
    box->open();
}

void ProgramBar::requestEnd() {
    sessionAskedToEnd_ = session_;
    workbench_.endProgram();
}

/// A program may ignore the request and train on, so the window stays until it has seen the end.
void ProgramBar::endAndThen(const std::function<void()>& leave) {
    if (!status_.isControlled) return leave();
    requestEnd();
    afterEnd_ = leave;
    waitForEnd_ = makeQuestion(*this, "End the program", "The program has been asked to end. Waiting for it to do so…");
    addAnswer(*waitForEnd_, "Kill it", [this, leave] { endAndThen(leave); });
    waitForEnd_->open();
}

void ProgramBar::confirmEnd() {
    const bool wasAsked = sessionAskedToEnd_ == session_;
    QMessageBox* box =
        makeQuestion(*this, "End the program",
                     wasAsked ? "The program has been asked to end, and has not. Kill it?"
                              : "Ask the program to end? What it has not saved is lost. The trace is kept.");
    addAnswer(*box, wasAsked ? "Kill it" : "End it", [this] { requestEnd(); });
    box->open();
}

void ProgramBar::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const QColor colour = colourOfPhase(status_.phase);
    painter.fillRect(rect(), theme().panel);
    painter.fillRect(rect(), withAlpha(colour, 0.1));
    painter.fillRect(0, height() - 1, width(), 1, theme().background);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF state = state_->geometry();
    fillRounded(painter, {state.left(), state.center().y() - 5, 10, 10}, colour, 5);
    drawText(painter, state.adjusted(stateMarkWidth, 0, 0, 0), qs(status_.text), Face::Strong, theme().text);
}

}  // namespace loaderscope::ui
