#include "ui/data/opening_notes.h"

#include "core/views/naming.h"
#include "ui/data/tool_card.h"
#include "ui/widgets/chip.h"

#include <QBoxLayout>

namespace loaderscope::ui {

OpeningNotes::OpeningNotes(Workbench& workbench) : workbench_(workbench) {
    setAccessibleName("Notes on opening");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(2);
    hide();
}

void OpeningNotes::setNotes(const std::vector<OpeningNote>& notes, bool isLive) {
    if (std::ranges::equal(notes, shown_, {}, &OpeningNote::message, &OpeningNote::message)) return;
    shown_ = notes;
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    for (const OpeningNote& note : notes) {
        auto* line = new QWidget;
        auto* row = new QHBoxLayout(line);
        row->setContentsMargins(0, 0, 0, 0);
        auto* text = new FaultNote("Note on opening", 2, Severity::Note);
        row->addWidget(text, 1, Qt::AlignVCenter);
        const bool hasChip = isLive && note.alternative;
        if (hasChip) {
            row->addWidget(new Chip(qs(note.alternative->label), [this, other = note.alternative->options] {
                workbench_.reopenDataset([other](OpenOptions& options) { options = other; });
            }));
        }
        layout()->addWidget(line);
        text->setText(qs(asSentence(note.message) + (hasChip ? "" : " " + asSentence(note.fix))));
    }
    setVisible(!notes.empty());
}

}  // namespace loaderscope::ui
