#pragma once

#include "core/workbench/dataset/picture_marks.h"
#include "ui/widgets/chip.h"

namespace loaderscope::ui {

/// Says how the boxes on show are read, and lets a guess be changed.
class BoxFormatChip final : public Chip {
public:
    BoxFormatChip();
    /// It is hidden unless they have boxes.
    void present(const PictureMarks* marks);

private:
    void relabel();

    PictureMarks marks_;
};

}  // namespace loaderscope::ui
