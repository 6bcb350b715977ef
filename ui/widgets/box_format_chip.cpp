#include "ui/widgets/box_format_chip.h"

#include "ui/theme/picture_marks.h"
#include "ui/widgets/menu_fields.h"

#include <QMenu>

namespace loaderscope::ui {

BoxFormatChip::BoxFormatChip() : Chip("Box format") {
    auto* menu = new QMenu("Box format", this);
    setMenu(menu);
    fillWhenShown(*menu, [this](QMenu& formats) {
        constexpr std::array meanings{"left, top, right, bottom", "left, top, width, height", "centre, width, height",
                                      "top, left, bottom, right"};
        for (std::size_t at = 0; at < boxFormatNames.size(); ++at) {
            const auto format = static_cast<BoxFormat>(at);
            addChoice(formats, QString(boxFormatNames[at]) + '\t' + meanings[at], format == shownFormatOf(marks_),
                      [this, format] {
                          chosenBoxFormat() = format;
                          for (QAbstractButton* button : window()->findChildren<QAbstractButton*>()) {
                              if (auto* chip = dynamic_cast<BoxFormatChip*>(button)) chip->relabel();
                          }
                          window()->update();
                      });
        }
    });
    hide();
}

void BoxFormatChip::present(const PictureMarks* marks) {
    setVisible(marks && !marks->boxes.empty());
    if (marks) marks_ = {.format = marks->format, .isFormatGuessed = marks->isFormatGuessed};
    relabel();
}

void BoxFormatChip::relabel() {
    const bool isGuess = marks_.isFormatGuessed && !chosenBoxFormat();
    setLabel(QString("Boxes: %1%2")
                 .arg(boxFormatNames[static_cast<std::size_t>(shownFormatOf(marks_))], isGuess ? ", a guess" : ""));
    setEnabled(marks_.isFormatGuessed);
    setToolTip(marks_.isFormatGuessed ? "How four numbers make a box" : "The program's own types give this format");
}

}  // namespace loaderscope::ui
