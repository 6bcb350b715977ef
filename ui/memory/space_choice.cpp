#include "ui/memory/space_choice.h"

#include "ui/theme/painting.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"

#include <QBoxLayout>
#include <QMenu>

#include <algorithm>

namespace loaderscope::ui {

SpaceChoice::SpaceChoice(Workbench& workbench) : workbench_(workbench), menuChip_(new Chip("Memory space")) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 4, 0);
    row->setSpacing(6);
    row->addWidget(menuChip_);
    auto* menu = new QMenu(this);
    fillWhenShown(*menu, [this](QMenu& filled) {
        for (const event::SpaceDeclared& choice : choices_)
            addChoice(filled, qs(choice.name), choice.space == chosen_,
                      [this, space = choice.space] { workbench_.showSpace(space); });
    });
    menuChip_->setMenu(menu);
}

void SpaceChoice::showSpaces(const MemoryView& memory, std::size_t mostChips) {
    choices_ = memory.spaces;
    chosen_ = memory.chosen;
    if (choices_.size() > 1) choices_.insert(choices_.begin(), {.name = "All"});
    const bool asMenu = choices_.size() > std::max<std::size_t>(mostChips, 1);
    const std::size_t shownChips = asMenu || choices_.size() < 2 ? 0 : choices_.size();
    menuChip_->setVisible(asMenu);
    if (const auto chosen = std::ranges::find(choices_, chosen_, &event::SpaceDeclared::space);
        chosen != choices_.end())
        menuChip_->setLabel(chosen_ == SpaceId::None ? "All memory" : qs(chosen->name));
    while (chips_.size() < shownChips) {
        chips_.push_back(new Chip("Memory space",
                                  [this, index = chips_.size()] { workbench_.showSpace(choices_.at(index).space); }));
        layout()->addWidget(chips_.back());
    }
    for (std::size_t index = 0; index < chips_.size(); ++index) {
        Chip& chip = *chips_[index];
        chip.setVisible(index < shownChips);
        if (index >= shownChips) continue;
        chip.setLabel(qs(choices_[index].name));
        chip.setAccessibleName(qs(choices_[index].name) + " memory");
        chip.setProminent(choices_[index].space == chosen_);
    }
}

void SpaceChoice::chooseNext() {
    if (choices_.empty()) return;
    const auto shown = std::ranges::find(choices_, chosen_, &event::SpaceDeclared::space);
    workbench_.showSpace(choices_[static_cast<std::size_t>(shown - choices_.begin() + 1) % choices_.size()].space);
}

}  // namespace loaderscope::ui
