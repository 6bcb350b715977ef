#pragma once

#include "ui/theme/painting.h"

#include <functional>
#include <optional>

namespace loaderscope::ui {

/// A column's text in a table, or a paragraph in a list.
struct Cell {
    QString text;
    Face face = Face::Body;
    QColor Theme::* ink = &Theme::text;
    std::optional<double> number;  ///< What a table sorts by, in the place of the text.
    int mostLines = 1;             ///< In a list.

    bool operator==(const Cell&) const = default;
};

/// What a row looks like. Equal looks need no new items.
struct RowLook {
    struct Meter {
        double fraction = 0;
        QColor colour;
        bool operator==(const Meter&) const = default;
    };

    QString key;          ///< Tells the row from others, so that it stays selected while they come and go.
    QString description;  ///< Its tooltip, and what a screen reader says.
    std::vector<Cell> cells;
    Cell aside;                    ///< To the right of the first cell's text.
    std::optional<QColor> swatch;  ///< In a table, before the first cell.
    std::optional<Severity> severity;
    std::optional<Meter> meter;  ///< In a table, under the first cell.
    QString editorTip;           ///< In a list. Empty where the row has no line to open.
    int depth = 0;               ///< In a tree, it is under the last row before it that is less deep.
    bool isOpen = true;          ///< In a tree, until the user chooses otherwise.

    bool operator==(const RowLook&) const = default;
};

struct Row {
    RowLook look;
    std::function<void()> activate;
    std::function<void()> openEditor;
};

}  // namespace loaderscope::ui
