#pragma once

#include "ui/data/tool_card.h"
#include "ui/widgets/run_view.h"

class QPlainTextEdit;

namespace loaderscope::ui {

class PageChoice;

/// What the program has printed. It follows the end, unless it is scrolled away from there.
class OutputCard final : public ToolCard {
public:
    explicit OutputCard(const PageChoice& pages);
    void present(const ViewStatePointer& viewState);

private:
    QPlainTextEdit* text_;
    std::shared_ptr<const std::string> shown_;
};

}  // namespace loaderscope::ui
