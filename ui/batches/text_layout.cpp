#include "ui/batches/text_layout.h"

#include "core/base/units.h"
#include "ui/theme/painting.h"

#include <QFontMetricsF>

namespace loaderscope::ui {
namespace {

constexpr int linesAtEachEnd = 2;
constexpr qsizetype longestToken = 48;
constexpr double tokenInset = 5;

QString withVisibleSpace(QString text) {
    for (QChar& letter : text) {
        if (letter.unicode() < ' ') letter = letter == '\n' ? u'↵' : letter == '\t' ? u'→' : u'�';
    }
    return text.size() > longestToken ? text.left(longestToken) + "…" : text;
}

QString textOfToken(const Token& token, const TextRow& row, const Tokenizer* tokenizer, TokenForm form) {
    if (form == TokenForm::Ids || !tokenizer) return QString::number(token.id);
    if (form == TokenForm::Vocabulary || !tokenizer->tokenOf(token.id)) return spellingOf(token.id, tokenizer);
    if (!tokenizer->isSpecial(token.id)) return withVisibleSpace(qs(token.text));
    // A masked model is to find what the token hides.
    const bool hides = row.hasLabels && token.isTrained && token.label != token.id &&
                       spellingOf(token.id, tokenizer).contains("mask", Qt::CaseInsensitive);
    return spellingOf(token.id, tokenizer) + (hides ? " " + spellingOf(token.label, tokenizer) : "");
}

/// For each token, whether the search covers it. Empty if it is not found.
std::vector<bool> matchesIn(const TextRow& row, const Tokenizer* tokenizer, const TextLayoutRequest& request) {
    const bool goesById = request.form == TokenForm::Ids || !tokenizer;
    QString whole = goesById ? " " : "";
    std::vector<qsizetype> ends;
    for (const Token& token : row.tokens) {
        if (token.isAttended) whole += goesById ? QString::number(token.id) + ' ' : qs(token.text);
        ends.push_back(whole.size());
    }
    const QString wanted = goesById ? ' ' + request.search.simplified() + ' ' : request.search;
    std::vector<bool> matches;
    for (qsizetype at = 0; (at = whole.indexOf(wanted, at, Qt::CaseInsensitive)) >= 0; ++at) {
        matches.resize(ends.size());
        const auto first = std::ranges::upper_bound(ends, at + (goesById ? 1 : 0)) - ends.begin();
        const auto last = std::ranges::lower_bound(ends, at + wanted.size()) - ends.begin();
        std::fill(matches.begin() + first, matches.begin() + last + 1, true);
    }
    return matches;
}

std::vector<TextPiece> piecesOf(const TextRow& row, const Tokenizer* tokenizer, const TextLayoutRequest& request,
                                const std::vector<bool>& matches) {
    using enum TextPiece::Kind;
    std::vector<TextPiece> pieces;
    std::size_t attended = 0;
    std::size_t document = 1;
    for (std::size_t at = 0; at < row.tokens.size(); ++at) {
        const auto& token = row.tokens[at];
        if (!token.isAttended) {
            const std::size_t first = at;
            while (at + 1 < row.tokens.size() && !row.tokens[at + 1].isAttended &&
                   row.tokens[at + 1].isTrained == token.isTrained)
                ++at;
            pieces.push_back({Padding,
                              qs(formatCount(at - first + 1) + (token.isTrained ? " padding, trained" : " padding")),
                              first});
            continue;
        }
        if (++attended == 1 && request.hiddenPrefix > 0)
            pieces.push_back({Fold, qs("… " + formatCount(request.hiddenPrefix) + " tokens as in every row …"), at});
        if (attended <= request.hiddenPrefix) continue;
        if (token.beginsDocument) pieces.push_back({Document, QString("document %1").arg(++document), at});
        pieces.push_back(
            {Token, textOfToken(token, row, tokenizer, request.form), at, !matches.empty() && matches[at]});
    }
    if (row.seemsCut || row.isExcerpt) pieces.push_back({Cut, row.isExcerpt ? "the rest was not kept" : "cut"});
    return pieces;
}

void measure(TextPiece& piece, bool isBoxed) {
    static const QFontMetricsF metrics(fontOf(Face::Mono));
    static const double advance = metrics.horizontalAdvance('0');
    const bool isAscii = std::ranges::all_of(piece.text, [](QChar letter) { return letter.unicode() < 128; });
    piece.width = (isAscii ? advance * static_cast<double>(piece.text.size()) : metrics.horizontalAdvance(piece.text)) +
                  (isBoxed ? 2 * tokenInset : 0);
}

/// Keeps both ends of what would take more lines.
void foldMiddle(std::vector<TextPiece>& pieces, double width) {
    const auto fitting = [&](auto piece, auto end, double room) {
        while (piece != end && (room -= piece->width) > 0) ++piece;
        return piece;
    };
    const auto first = fitting(pieces.begin(), pieces.end(), (linesAtEachEnd - 0.3) * width);
    const auto last = fitting(pieces.rbegin(), pieces.rend(), (linesAtEachEnd - 0.1) * width).base();
    constexpr std::ptrdiff_t fewestFolded = 24;
    if (last - first < fewestFolded || last == pieces.end()) return;
    *first = {TextPiece::Kind::Fold,
              qs("… " + formatCount(std::prev(last)->token + 1 - first->token) + " more tokens …"), first->token};
    measure(*first, true);
    pieces.erase(first + 1, last);
}

}  // namespace

QString spellingOf(std::int64_t id, const Tokenizer* tokenizer) {
    const std::string* token = tokenizer ? tokenizer->tokenOf(id) : nullptr;
    return token ? withVisibleSpace(qs(*token)) : QString("⟨%1⟩").arg(id);
}

TextLayout TextLayout::of(const TextRow& row, const Tokenizer* tokenizer, const TextLayoutRequest& request) {
    const std::vector<bool> matches =
        request.search.isEmpty() ? std::vector<bool>() : matchesIn(row, tokenizer, request);
    if (!request.search.isEmpty() && matches.empty()) return {};
    TextLayout layout{piecesOf(row, tokenizer, request, matches), 1};
    for (TextPiece& piece : layout.pieces) {
        measure(piece, piece.kind != TextPiece::Kind::Token || request.form != TokenForm::Text || !tokenizer ||
                           tokenizer->isSpecial(row.tokens[piece.token].id));
    }
    if (!request.isUnfolded) foldMiddle(layout.pieces, request.width);
    double left = 0;
    for (TextPiece& piece : layout.pieces) {
        if (left > 0 && left + piece.width > request.width) {
            left = 0;
            ++layout.lines;
        }
        piece.line = layout.lines - 1;
        piece.left = std::exchange(left, left + piece.width);
    }
    if (layout.pieces.empty()) layout.pieces.push_back({TextPiece::Kind::Fold});
    return layout;
}

}  // namespace loaderscope::ui
