#include "ui/data/text_pane.h"

#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QSyntaxHighlighter>

namespace loaderscope::ui {
namespace {

class JsonColours final : public QSyntaxHighlighter {
public:
    explicit JsonColours(QObject* parent) : QSyntaxHighlighter(parent) {}

protected:
    void highlightBlock(const QString& line) override {
        static const QRegularExpression tokens(R"(("(?:[^"\\]++|\\.)*+"?)(:)?|[-+.\w]+)");
        for (const QRegularExpressionMatch& token : tokens.globalMatch(line)) {
            const QColor& colour = token.hasCaptured(2)   ? theme().accent
                                   : token.hasCaptured(1) ? theme().teal
                                                          : theme().warning;
            setFormat(static_cast<int>(token.capturedStart()), static_cast<int>(token.capturedLength()), colour);
        }
    }
};

void writeConversation(QPlainTextEdit& page, const std::vector<ChatTurn>& turns) {
    QTextCursor cursor(page.document());
    QTextCharFormat speaker;
    speaker.setFont(fontOf(Face::Strong));
    for (const auto& [role, content] : turns) {
        speaker.setForeground(role == "assistant" || role == "gpt" ? theme().teal
                              : role == "system"                   ? theme().muted
                                                                   : theme().accent);
        cursor.insertText((cursor.atStart() ? "" : "\n\n") + qs(role) + '\n', speaker);
        cursor.insertText(qs(content), {});
    }
}

}  // namespace

TextPane::TextPane() : SamplePane("Text view"), text_(new QPlainTextEdit(this)), jsonColours_(new JsonColours(this)) {
    setFocusPolicy(Qt::NoFocus);
    setFocusProxy(text_);
    text_->setAccessibleName("Text of the field");
    text_->setReadOnly(true);
    text_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    text_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    text_->setContextMenuPolicy(Qt::NoContextMenu);
    text_->setPlaceholderText("This text is empty.");
    text_->document()->setDocumentMargin(0);
}

void TextPane::present(const ShownField& shown) {
    shown_ = shown;
    const bool json = shown.view == FieldView::Json;
    text_->clear();
    jsonColours_->setDocument(json ? text_->document() : nullptr);
    text_->setFont(fontOf(json ? Face::Mono : Face::Body));
    text_->setCurrentCharFormat({});
    if (shown.view == FieldView::Chat)
        writeConversation(*text_, shown.details().conversation);
    else
        text_->setPlainText(qs(json ? *shown.json() : *shown.details().text));
}

QString TextPane::status() const {
    if (showsRecord()) return qs("The whole record, " + formatBytes(shown_.contents->stored.size()));
    const Field& field = *shown_.stored();
    if (shown_.view == FieldView::Chat) return qs(formatCount(shown_.details().conversation.size(), "message"));
    if (isNumeric(field.dtype)) return qs(formatCount(valueCount(field), "token") + ", decoded");
    const std::string size = formatBytes(field.data.size());
    if (shown_.details().textIsCut)
        return qs("The first " + formatBytes(SampleContents::mostTextBytes) + " of " + size +
                  ". Copy or save it for the rest.");
    if (field.ends.size() != 1) return qs(formatCount(field.ends.size(), "text") + ", a line each, " + size);
    const auto characters =
        std::ranges::count_if(*shown_.details().text, [](char byte) { return (byte & 0xC0) != 0x80; });
    return qs(formatCount(characters, "character") + ", " + size);
}

QString TextPane::valueText() const {
    QString selected = text_->textCursor().selectedText().replace(QChar::ParagraphSeparator, '\n');
    if (!selected.isEmpty()) return selected;
    if (shown_.view == FieldView::Chat || (!showsRecord() && isNumeric(shown_.stored()->dtype)))
        return text_->toPlainText();
    return showsRecord() ? qs(*shown_.json()) : qs(linesOf(*shown_.stored(), UINT64_MAX));
}

void TextPane::resizeEvent(QResizeEvent*) {
    text_->setGeometry(bodyRect().toRect().adjusted(0, 2, 12, 0));
}

void TextPane::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) jsonColours_->rehighlight();
    if (event->type() == QEvent::StyleChange && shown_.view == FieldView::Chat) present(ShownField(shown_));
}

}  // namespace loaderscope::ui
