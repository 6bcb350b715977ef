#include "ui/theme/text_shaping.h"

#include <QCache>
#include <QCoreApplication>
#include <QFontMetricsF>
#include <QTextLayout>
#include <cmath>

namespace loaderscope::ui {
namespace {

struct TextRequest {
    QString text;
    Face face;
    int width = 0;
    int option = 0;
    bool operator==(const TextRequest&) const = default;
};

std::size_t qHash(const TextRequest& request, std::size_t seed = 0) {
    return qHashMulti(seed, request.text, static_cast<int>(request.face), request.width, request.option);
}

/// Each `make` has a cache of its own.
template <class Make> auto remembered(const TextRequest& request, Make make) {
    using Answer = decltype(make());
    constexpr qsizetype mostCharacters = 400'000;
    static QCache<TextRequest, Answer> answers(mostCharacters);
    // Glyphs hold fonts, which must go before the application does.
    [[maybe_unused]] static const bool clearedAtExit = (qAddPostRoutine([] { answers.clear(); }), true);
    if (const Answer* known = answers.object(request)) return Answer(*known);
    Answer answer = make();
    answers.insert(request, new Answer(answer), request.text.size() + 32);
    return answer;
}

QString onOneLine(QString text) {
    for (QChar& character : text) {
        if (character < QChar(' ') || character == QChar::LineSeparator || character == QChar::ParagraphSeparator)
            character = ' ';
    }
    return text;
}

}  // namespace

ShapedLine shapedLine(const QString& text, Face face) {
    const QString start = text.left(maxLineCharacters);
    return remembered({start, face}, [&] {
        QTextLayout layout(onOneLine(start), fontOf(face));
        QTextOption option(Qt::AlignLeft | Qt::AlignAbsolute);
        option.setFlags(QTextOption::IncludeTrailingSpaces);
        layout.setTextOption(option);
        layout.setCacheEnabled(true);
        layout.beginLayout();
        const QTextLine line = layout.createLine();
        layout.endLayout();
        return ShapedLine{layout.glyphRuns(), line.naturalTextWidth(),
                          line.ascent() - QFontMetricsF(fontOf(face)).capHeight() / 2};
    });
}

ShapedLine shapedLine(const QString& text, Face face, double width, Qt::TextElideMode elide) {
    const QString kept = elide == Qt::ElideLeft ? text.right(maxLineCharacters) : text.left(maxLineCharacters);
    if (ShapedLine whole = shapedLine(kept, face); whole.width <= width + 0.5) return whole;
    const TextRequest request{kept, face, static_cast<int>(width), elide};
    return remembered(request, [&] {
        return shapedLine(QFontMetricsF(fontOf(face)).elidedText(onOneLine(kept), elide, request.width), face);
    });
}

QStringList wrappedLines(const QString& text, Face face, double width, int maxLines) {
    const TextRequest request{text.left(maxLineCharacters * maxLines), face, static_cast<int>(width), maxLines};
    return remembered(request, [&] {
        QTextLayout layout(QString(request.text).replace('\n', QChar::LineSeparator), fontOf(face));
        QTextOption option;
        option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        layout.setTextOption(option);
        layout.beginLayout();
        QStringList lines;
        for (QTextLine line = layout.createLine(); line.isValid() && lines.size() < maxLines;
             line = layout.createLine()) {
            line.setLineWidth(request.width);
            lines << request.text
                         .mid(line.textStart(), lines.size() + 1 == maxLines ? maxLineCharacters : line.textLength())
                         .trimmed();
        }
        layout.endLayout();
        return lines;
    });
}

}  // namespace loaderscope::ui
