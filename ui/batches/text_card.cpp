#include "ui/batches/text_card.h"

#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"
#include "ui/widgets/page_choice.h"

#include <QLineEdit>
#include <QMenu>
#include <QMouseEvent>

namespace loaderscope::ui {
namespace {

constexpr double textLinePitch = 23;
constexpr double rowHeadHeight = 30;
constexpr double rowInset = 12;
constexpr std::size_t shortestHiddenPrefix = 8;

QColor specialColour() {
    return theme().dark ? QColor(0xb99cf5) : QColor(0x6f45c4);
}

QColor trainedColour() {
    return theme().dark ? QColor(0x72d28a) : QColor(0x15753a);
}

/// The whole row at a glance, on the same scale as the others.
void paintRowStrip(QPainter& painter, const QRectF& strip, const TextRow& row, std::size_t longest) {
    const auto xOf = [&](std::size_t at) {
        return strip.left() + strip.width() * static_cast<double>(at) / static_cast<double>(longest);
    };
    for (std::size_t first = 0, end = 0; first < row.tokens.size(); first = end) {
        const Token& token = row.tokens[first];
        for (++end; end < row.tokens.size() && !row.tokens[end].beginsDocument &&
                    row.tokens[end].isAttended == token.isAttended && row.tokens[end].isTrained == token.isTrained;)
            ++end;
        const QRectF part(QPointF(xOf(first), strip.top()), QPointF(xOf(end), strip.bottom()));
        if (!token.isAttended)
            fillHatched(painter, part, withAlpha(token.isTrained ? theme().fault : theme().warning, 0.7));
        else
            painter.fillRect(token.isTrained ? part : part.adjusted(0, 2, 0, -2),
                             token.isTrained ? trainedColour() : theme().data);
        if (token.beginsDocument)
            painter.fillRect(QRectF(part.left() - 1, part.top() - 3, 2, part.height() + 6), theme().accent);
    }
}

QString describeToken(const TextRow& row, const Token& token, const Tokenizer* tokenizer) {
    QString text = token.isAttended && tokenizer ? '"' + qs(token.text) + "\"\n" : "";
    text += QString("id %1").arg(token.id);
    if (row.hasLabels) text += QString(", label %1").arg(token.label);
    text += QString(", mask %1, position %2").arg(token.isAttended ? 1 : 0).arg(token.position);
    return row.hasLoss ? text + (token.isTrained ? "\nTrained" : "\nNo loss") : text;
}

}  // namespace

TextCard::TextCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Text", Backdrop::Card), search_(new QLineEdit), ofDataset_(*this, workbench.pool(), 2) {
    setMinimumHeight(130);
    search_->setAccessibleName("Search the batch");
    search_->setPlaceholderText("Search (F3)");
    search_->setFixedWidth(140);
    connect(search_, &QLineEdit::textChanged, this, &TextCard::setOutAgain);
    addAction("Search the batch", QKeySequence(Qt::Key_F3), search_, qOverload<>(&QWidget::setFocus));
    addHeaderWidget(search_);

    auto* forms = new Chip("As text");
    forms->setAccessibleName("Form of the tokens");
    auto* menu = new QMenu("Form of the tokens", this);
    forms->setMenu(menu);
    fillWhenShown(*menu, [this, forms](QMenu& choices) {
        for (const auto& choice : {std::pair("As text", TokenForm::Text), std::pair("As tokens", TokenForm::Vocabulary),
                                   std::pair("As ids", TokenForm::Ids)}) {
            addChoice(choices, choice.first, choice.second == form_, [this, forms, choice] {
                forms->setLabel(choice.first);
                form_ = choice.second;
                setOutAgain();
            });
        }
    });
    addHeaderWidget(forms);
    addHeaderWidget(pages.makeChips());
}

void TextCard::setOutAgain() {
    layouts_.assign(text_ ? text_->rows.size() : 0, std::nullopt);
    update();
}

std::shared_ptr<const BatchText> TextCard::textOf(const RunViewState& run) {
    const ContentCache<BatchText>::Pass pass(ofDataset_, run.dataset.contents);
    if (run.values) return {run.values, &run.values->reading.text};
    if (!run.batch) return nullptr;
    std::vector<std::uint64_t> samples;
    samples.reserve(run.batch->slots.size());
    for (const SlotDetail& slot : run.batch->slots) samples.push_back(slot.read.sample);
    return ofDataset_.find({run.runNumber, static_cast<std::uint64_t>(run.batch->record.start.batch), samples.size()},
                           [samples](const Contents& contents) { return contents.textOf(samples); });
}

const TextLayout& TextCard::layoutOf(std::size_t row) {
    const bool isUnfolded = unfolded_.contains(row) || !search_->text().isEmpty();
    const bool hidesPrefix = !isUnfolded && row > 0 && text_->sharedPrefix >= shortestHiddenPrefix &&
                             text_->rows[row].title == text_->rows.front().title;
    std::optional<TextLayout>& layout = layouts_[row];
    if (!layout) {
        layout = TextLayout::of(text_->rows[row], text_->tokenizer.get(),
                                {form_, width_, search_->text(), isUnfolded, hidesPrefix ? text_->sharedPrefix : 0});
    }
    return *layout;
}

void TextCard::paintHeader(QPainter& painter, const QRectF& area) {
    using enum LegendEntry::Swatch;
    if (!text_ || text_->rows.empty()) return;
    const double legendWidth = drawLegend(painter, area,
                                          {{"trained", trainedColour(), Line},
                                           {"special", specialColour(), Outline},
                                           {"padding", theme().warning, Hatched}});
    drawTextIfItFits(painter, area.adjusted(0, 0, -legendWidth - gutter, 0),
                     text_->tokenizer ? qs(text_->tokenizer->name()) : "no tokenizer was found", Face::Small,
                     theme().muted);
}

double TextCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const double width = area.width() - 2 * rowInset;
    if (std::shared_ptr<const BatchText> text = textOf(run); text != text_ || width != width_) {
        if (text != text_) unfolded_.clear();
        text_ = std::move(text);
        longestRow_ = 1;
        for (std::size_t row = 0; text_ && row < text_->rows.size(); ++row)
            longestRow_ = std::max(longestRow_, text_->rows[row].tokens.size());
        width_ = width;
        setOutAgain();
    }
    if (!text_ || text_->rows.empty()) {
        drawHint(painter, area, text_ ? "This batch holds no tokens." : qs(run.valuesAbsence));
        return 0;
    }
    const bool mustReveal = std::exchange(revealed_, run.selection.slot) != run.selection.slot && revealed_;
    QRectF card(area.topLeft(), QSizeF(area.width(), -6));
    std::optional<QRectF> toReveal;
    for (std::size_t row = 0; row < text_->rows.size(); ++row) {
        const TextLayout& layout = layoutOf(row);
        if (layout.pieces.empty()) continue;
        card = {area.left(), card.bottom() + 6, area.width(), rowHeadHeight + layout.lines * textLinePitch + 6};
        if (isShown(card)) paintRow(painter, card, run, row);
        if (mustReveal && !toReveal && text_->rows[row].slot == revealed_) toReveal = card;
    }
    if (toReveal) scrollIntoView(*toReveal);
    if (card.height() < 0) drawHint(painter, area, "No row of this batch has that.");
    if (!text_->lacksRows) return card.bottom() - area.top();
    drawHint(painter, {card.bottomLeft(), QSizeF(card.width(), 40)},
             qs("Only the first " + formatCount(BatchText::mostTokens) + " tokens of a batch are shown."));
    return card.bottom() + 40 - area.top();
}

void TextCard::paintRow(QPainter& painter, const QRectF& card, const RunViewState& run, std::size_t number) {
    const TextRow& row = text_->rows[number];
    const bool hasIndex = row.slot && run.batch && *row.slot < run.batch->slots.size();
    const QString name =
        (hasIndex ? QString("#%1").arg(run.batch->slots[*row.slot].read.sample) : QString("row %1").arg(number)) +
        qs(row.title.empty() ? "" : " " + row.title);
    fillRounded(painter, card, theme().background, cardRadius);
    if (hasIndex && run.selection.slot == row.slot && run.selection.batch == run.batch->record.start.batch)
        strokeRounded(painter, card, theme().accent, cardRadius, 2);
    else if (row.trainsNothing())
        strokeRounded(painter, card, theme().fault, cardRadius);
    addHotspot({card, name + ": " + qs(row.summary()),
                hasIndex ? selecting(Selection::ofSlot(run.batch->record.start.batch, *row.slot)) : nullptr});

    QRectF head(card.left() + rowInset, card.top() + 3, width_ * 0.62, rowHeadHeight - 4);
    paintRowStrip(painter, {head.right() + gutter, head.center().y() - 5, width_ - head.width() - gutter, 10}, row,
                  longestRow_);
    head.setLeft(head.left() + std::max(drawText(painter, head, name, Face::Strong, theme().text) + gutter, 56.0));
    drawText(painter, head, qs(row.summary()), Face::Small, row.trainsNothing() ? theme().fault : theme().muted);
    painter.setFont(fontOf(Face::Mono));
    for (const TextPiece& piece : layoutOf(number).pieces) {
        const QRectF box(card.left() + rowInset + piece.left, card.top() + rowHeadHeight + piece.line * textLinePitch,
                         piece.width, textLinePitch - 3);
        if (isShown(box) && piece.width > 0) paintPiece(painter, box, piece, number);
    }
}

void TextCard::paintPiece(QPainter& painter, const QRectF& box, const TextPiece& piece, std::size_t row) {
    using enum TextPiece::Kind;
    const TextRow& source = text_->rows[row];
    const Tokenizer* tokenizer = text_->tokenizer.get();
    const auto& token = source.tokens[piece.token];
    const QRectF inner = box.adjusted(1.5, 0, -1.5, 0);
    QColor ink = theme().muted;
    if (piece.kind == Token) {
        const bool isSpecial = tokenizer && tokenizer->isSpecial(token.id);
        const bool standsApart = isSpecial || form_ != TokenForm::Text || !tokenizer;
        ink = isSpecial         ? specialColour()
              : token.isTrained ? trainedColour()
              : source.hasLoss  ? theme().muted
                                : theme().text;
        const QRectF face = standsApart ? inner : box;
        if (token.isTrained || standsApart)
            painter.fillRect(face, withAlpha(token.isTrained ? trainedColour() : ink, 0.12));
        if (isSpecial) strokeRounded(painter, inner, withAlpha(ink, 0.6), 3);
        if (token.isTrained) painter.fillRect(QRectF(face.left(), face.bottom() - 2, face.width(), 2), trainedColour());
        if (piece.isMatch) painter.fillRect(face, theme().warning);
        if (piece.isMatch) ink = inkOn(theme().warning);
    } else if (piece.kind == Padding) {
        ink = token.isTrained ? theme().fault : theme().warning;
        fillHatched(painter, inner, withAlpha(ink, 0.25));
    } else if (piece.kind != Fold) {
        ink = piece.kind == Cut ? theme().fault : theme().accent;
        fillRounded(painter, inner, withAlpha(ink, 0.16), 3);
    }
    painter.setPen(piece.kind == Fold ? theme().accent : ink);
    painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip | Qt::TextIncludeTrailingSpaces, piece.text);
    if (piece.kind == Token || piece.kind == Padding) addHotspot({box, describeToken(source, token, tokenizer)});
    if (piece.kind != Fold) return;
    addHotspot({box, "Show the whole row", [this, row] {
                    unfolded_.insert(row);
                    setOutAgain();
                }});
}

/// Tokens have no action, so that the keys pass over them. A click on one goes to its row.
void TextCard::mousePressEvent(QMouseEvent* event) {
    const auto found = std::find_if(hotspots().rbegin(), hotspots().rend(), [&](const Hotspot& spot) {
        return spot.activate && spot.area.contains(event->position());
    });
    if (event->button() != Qt::LeftButton || found == hotspots().rend() || !hotspotAt(event->position())) return;
    const std::function<void()> activate = found->activate;
    activate();
}

}  // namespace loaderscope::ui
