#include "ui/batches/output_card.h"

#include "ui/widgets/page_choice.h"

#include <QBoxLayout>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QStackedWidget>

namespace loaderscope::ui {

OutputCard::OutputCard(const PageChoice& pages) : ToolCard("Output card"), text_(new QPlainTextEdit) {
    auto* heading = new TextLine("Output heading", Face::Heading);
    heading->setText("OUTPUT");
    header_->addWidget(heading);
    header_->addStretch();
    header_->addWidget(pages.makeChips());
    text_->setAccessibleName("The program's output");
    text_->setPlaceholderText("The program has printed nothing yet.");
    text_->setReadOnly(true);
    text_->setUndoRedoEnabled(false);
    text_->setFont(fontOf(Face::MonoSmall));
    views_->setContentsMargins(12, 0, 4, 0);
    views_->addWidget(text_);
}

void OutputCard::present(const ViewStatePointer& viewState) {
    const ProgramStatus& status = viewState->run->status;
    status_->setText(qs("All of it is in " + status.outputPath));
    const std::shared_ptr<const std::string> before = std::exchange(shown_, status.output);
    if (before == shown_) return;
    QScrollBar& bar = *text_->verticalScrollBar();
    const bool isAtEnd = bar.value() == bar.maximum();
    const std::string_view now = shown_ ? std::string_view(*shown_) : "";
    // Only the last line can have been written over.
    const std::size_t settled = before ? before->rfind('\n') + 1 : 0;
    if (settled > 0 && now.starts_with(std::string_view(*before).substr(0, settled))) {
        QTextCursor lastLine(text_->document());
        lastLine.movePosition(QTextCursor::End);
        lastLine.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
        lastLine.insertText(qs(now.substr(settled)));
    } else {
        text_->setPlainText(qs(now));
    }
    if (isAtEnd) bar.setValue(bar.maximum());
}

}  // namespace loaderscope::ui
