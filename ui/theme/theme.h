#pragma once

#include <QColor>
#include <QFont>

namespace loaderscope::ui {

enum class ThemeChoice { Desktop, Light, Dark };

struct Theme {
    bool dark = true;
    QColor background;
    QColor panel;
    QColor raised;
    QColor track;  ///< Free space, and the empty part of a bar.
    QColor border;
    QColor text;
    QColor muted;
    QColor accent;
    QColor onAccent;
    QColor data;  ///< Sample bytes, and batches.
    QColor teal;
    QColor warning;
    QColor fault;

    /// The one palette for stages, sites and batches. Neighbours differ in lightness too, for colour-blind eyes.
    QColor category(std::uint64_t index) const;
};

const Theme& theme();
/// Restyles the whole application.
void applyTheme(ThemeChoice choice);
/// For a desktop that Qt cannot see, which is a browser's.
void setDesktopDark(bool isDark);

enum class Face { Body, Small, Strong, Heading, Title, Figure, Display, Mono, MonoSmall };
const QFont& fontOf(Face face);

QColor withAlpha(QColor colour, double alpha);
/// Near-black or white, whichever reads on `fill`.
QColor inkOn(const QColor& fill);

}  // namespace loaderscope::ui
