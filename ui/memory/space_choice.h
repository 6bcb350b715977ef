#pragma once

#include "core/workbench/workbench.h"

#include <QWidget>

#include <vector>

namespace loaderscope::ui {

class Chip;

/// Chooses the memory space on show: with a chip for each, or a menu where there are many.
class SpaceChoice final : public QWidget {
public:
    explicit SpaceChoice(Workbench& workbench);

    void showSpaces(const MemoryView& memory, std::size_t mostChips);
    void chooseNext();

private:
    Workbench& workbench_;
    std::vector<event::SpaceDeclared> choices_;
    SpaceId chosen_{};
    Chip* menuChip_;
    std::vector<Chip*> chips_;
};

}  // namespace loaderscope::ui
