#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// What opening the dataset has guessed or left out, a line for each, with the other way to read it where there is one.
class OpeningNotes final : public QWidget {
public:
    explicit OpeningNotes(Workbench& workbench);

    /// Only a live run's dataset can be opened in another way.
    void setNotes(const std::vector<OpeningNote>& notes, bool isLive);

private:
    Workbench& workbench_;
    std::vector<OpeningNote> shown_;
};

}  // namespace loaderscope::ui
