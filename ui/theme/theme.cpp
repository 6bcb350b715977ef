#include "ui/theme/theme.h"

#include <QApplication>
#include <QPalette>
#include <QWidget>
#include <array>

namespace loaderscope::ui {
namespace {

Theme darkTheme() {
    return {.dark = true,
            .background = 0x14171c,
            .panel = 0x1c2027,
            .raised = 0x262c36,
            .track = 0x2b313c,
            .border = 0x343b47,
            .text = 0xe7eaef,
            .muted = 0x9aa3b1,
            .accent = 0x58a6ff,
            .onAccent = 0x0c1420,
            .data = 0x345577,
            .teal = 0x33c4b3,
            .warning = 0xf2b13c,
            .fault = 0xff6f63};
}

Theme lightTheme() {
    return {.dark = false,
            .background = 0xeef0f4,
            .panel = 0xffffff,
            .raised = 0xe3e7ee,
            .track = 0xe0e4eb,
            .border = 0xcdd3dc,
            .text = 0x1a202a,
            .muted = 0x596373,
            .accent = 0x1766cf,
            .onAccent = 0xffffff,
            .data = 0xa8c6ec,
            .teal = 0x087a6d,
            .warning = 0xa96500,
            .fault = 0xc92f26};
}

Theme& currentTheme() {
    static Theme current = darkTheme();
    return current;
}

QPalette paletteFor(const Theme& colours) {
    QPalette palette(colours.raised, colours.panel);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, withAlpha(colours.muted, 0.7));
    }
    palette.setColor(QPalette::Base, colours.panel);
    palette.setColor(QPalette::AlternateBase, colours.background);
    palette.setColor(QPalette::ToolTipBase, colours.raised);
    palette.setColor(QPalette::PlaceholderText, colours.muted);
    palette.setColor(QPalette::Highlight, colours.accent);
    palette.setColor(QPalette::HighlightedText, colours.onAccent);
    return palette;
}

QString styleSheetFor(const Theme& colours) {
    QString sheet = R"(
        QMenuBar { background: @panel; color: @text; padding: 1px 6px; }
        QMenuBar::item { padding: 3px 9px; border-radius: 4px; }
        QMenuBar::item:selected, QMenu::item:selected { background: @raised; }
        QMenu { background: @panel; color: @text; border: 1px solid @border; padding: 5px; }
        QMenu::item { padding: 5px 22px 5px 10px; border-radius: 4px; }
        QMenuBar::item:disabled, QMenu::item:disabled { color: @thumb; }
        QMenu::indicator { left: 5px; }
        QMenu::separator { height: 1px; background: @border; margin: 5px 4px; }
        QToolTip { background: @raised; color: @text; border: 1px solid @border; padding: 5px; }
        QLineEdit { background: @panel; color: @text; border: 1px solid @border; border-radius: 6px; padding: 3px 8px; }
        QLineEdit:focus { border-color: @accent; }
        QLineEdit[invalid="true"] { border-color: @fault; }
        QPlainTextEdit { background: @panel; border: none; }
        QPlainTextEdit[framed="true"] { border: 1px solid @border; border-radius: 6px; padding: 0 4px; }
        QPlainTextEdit[framed="true"]:focus { border-color: @accent; }
        QScrollBar { background: transparent; }
        QScrollBar:vertical { width: 10px; }
        QScrollBar:horizontal { height: 10px; }
        QScrollBar::handle { background: @thumb; border-radius: 3px; margin: 2px; }
        QScrollBar::handle:vertical { min-height: 28px; }
        QScrollBar::handle:horizontal { min-width: 28px; }
        QScrollBar::handle:hover { background: @muted; }
        QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
        QScrollBar::add-page, QScrollBar::sub-page, QSplitter::handle { background: transparent; }
        QSplitter[lined="true"]::handle { background: @border; }
        QAbstractItemView[themed="true"] { background: @panel; border: none; outline: 0; selection-background-color: @chosen; }
        QAbstractItemView[themed="true"] QHeaderView, QTableCornerButton::section { background: @panel; border: none; }
        QAbstractItemView[themed="true"] QHeaderView::section {
            background: @panel; color: @muted; font-size: 12px; border: none; border-bottom: 1px solid @border; padding: 2px 5px; })";
    const std::initializer_list<std::pair<const char*, QColor>> names{{"@panel", colours.panel},
                                                                      {"@text", colours.text},
                                                                      {"@raised", colours.raised},
                                                                      {"@border", colours.border},
                                                                      {"@muted", colours.muted},
                                                                      {"@accent", colours.accent},
                                                                      {"@fault", colours.fault},
                                                                      {"@chosen", withAlpha(colours.accent, 0.18)},
                                                                      {"@thumb", withAlpha(colours.muted, 0.45)}};
    for (const auto& [name, colour] : names) sheet.replace(name, colour.name(QColor::HexArgb));
    return sheet;
}

/// Read once, before our own palette hides the desktop's.
bool& isDesktopDark() {
    static bool isDark = QApplication::palette().window().color().lightness() < 128;
    return isDark;
}

QFont makeFont(bool monospace, int pixels, QFont::Weight weight, double letterSpacing = 0) {
    QFont font(monospace ? QStringList{"JetBrains Mono", "DejaVu Sans Mono", "monospace"}
                         : QStringList{"Inter", "Noto Sans", "sans-serif"});
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferVerticalHinting);
    if (monospace) font.setStyleStrategy(QFont::PreferNoShaping);  // Its ligatures would hide what the characters are.
    if (letterSpacing > 0) font.setLetterSpacing(QFont::AbsoluteSpacing, letterSpacing);
    return font;
}

}  // namespace

QColor Theme::category(std::uint64_t index) const {
    constexpr std::array<QRgb, 8> onDark{0x9b7be0, 0x2aa597, 0xe5a83b, 0x4a90e2,
                                         0xe6d98a, 0xc9648f, 0x8fd0ee, 0xc4622d};
    constexpr std::array<QRgb, 8> onLight{0x8a66d6, 0x1f9c8d, 0xe9a825, 0x3b82dc,
                                          0xcdbf55, 0xc2558a, 0x6bbfe6, 0xbd571f};
    return (dark ? onDark : onLight)[index % onDark.size()];
}

const Theme& theme() {
    return currentTheme();
}

void setDesktopDark(bool isDark) {
    isDesktopDark() = isDark;
}

void applyTheme(ThemeChoice choice) {
    const bool desktopIsDark = isDesktopDark();
    const bool dark = choice == ThemeChoice::Desktop ? desktopIsDark : choice == ThemeChoice::Dark;
    currentTheme() = dark ? darkTheme() : lightTheme();
    if (qApp->styleSheet().isEmpty()) QApplication::setStyle("Fusion");
    // A new style sheet makes widgets forget the fonts that they were given.
    std::vector<std::pair<QWidget*, QFont>> ownFonts;
    for (QWidget* widget : QApplication::allWidgets()) {
        if (widget->testAttribute(Qt::WA_SetFont)) ownFonts.emplace_back(widget, widget->font());
    }
    QApplication::setFont(fontOf(Face::Body));
    QApplication::setPalette(paletteFor(theme()));
    qApp->setStyleSheet(styleSheetFor(theme()));
    for (const auto& [widget, font] : ownFonts) widget->setFont(font);
    for (QWidget* widget : QApplication::allWidgets()) widget->update();
}

const QFont& fontOf(Face face) {
    static const std::array fonts{makeFont(false, 13, QFont::Normal),   makeFont(false, 12, QFont::Normal),
                                  makeFont(false, 13, QFont::DemiBold), makeFont(false, 11, QFont::DemiBold, 0.4),
                                  makeFont(false, 15, QFont::DemiBold), makeFont(false, 19, QFont::DemiBold),
                                  makeFont(false, 30, QFont::DemiBold), makeFont(true, 12, QFont::Normal),
                                  makeFont(true, 11, QFont::Normal)};
    return fonts.at(static_cast<std::size_t>(face));
}

QColor withAlpha(QColor colour, double alpha) {
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

QColor inkOn(const QColor& fill) {
    return qGray(fill.rgb()) > 118 ? QColor(0x10151d) : QColor(0xffffff);
}

}  // namespace loaderscope::ui
