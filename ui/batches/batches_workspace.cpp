#include "ui/batches/batches_workspace.h"

#include "ui/batches/layout_card.h"
#include "ui/batches/ledger_card.h"
#include "ui/batches/lines_card.h"
#include "ui/batches/output_card.h"
#include "ui/batches/pace_card.h"
#include "ui/batches/pipeline_strip.h"
#include "ui/batches/settings_bar.h"
#include "ui/batches/stages_card.h"
#include "ui/batches/text_card.h"
#include "ui/batches/values_page.h"
#include "ui/theme/picture_marks.h"
#include "ui/widgets/page_choice.h"
#include "ui/widgets/source_card.h"

#include <QAction>
#include <QBoxLayout>
#include <QStackedWidget>

namespace loaderscope::ui {

BatchesWorkspace::BatchesWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged)
    : choice_(new PageChoice(this, {"Layout", "Ledger", "Values", "Output", "Text", "Stages", "Lines", "What if"},
                             "456789IW", onViewChanged)),
      pages_(new QStackedWidget), settings_(new SettingsBar(workbench)),
      pipeline_(new PipelineStrip(workbench,
                                  [this, &workbench](const std::string& stage) {
                                      workbench.askLines({stage});
                                      choosePage(BatchPage::Lines);
                                  })),
      source_(new SourceCard(workbench)) {
    const SlotHover hover = [this](std::optional<std::uint32_t> slot) {
        cards_->setHovered(slot);
        layout_->setHovered(slot);
    };
    cards_ = new SlotCards(workbench, hover);
    layout_ = new LayoutCard(workbench, *choice_, hover);
    pages_->addWidget(layout_);
    pages_->addWidget(ledger_ = new LedgerCard(workbench, *choice_));
    upper_ = new Splitter("samples-source", Qt::Horizontal, cards_, source_, 0.52);
    pages_->addWidget(values_ = new ValuesPage(workbench, *choice_, [this](bool isEnlarged) {
                          upper_->setHidden(isViewerEnlarged_ = isEnlarged);
                      }));
    pages_->addWidget(output_ = new OutputCard(*choice_));
    pages_->addWidget(text_ = new TextCard(workbench, *choice_));
    pages_->addWidget(stages_ = new StagesCard(workbench, *choice_));
    pages_->addWidget(lines_ = new LinesCard(workbench, *choice_));
    pages_->addWidget(pace_ = new PaceCard(workbench, *choice_));
    for (QAction* page : choice_->actions())
        connect(page, &QAction::triggered, this, [this] { hasUserChosen_ = true; });
    QBoxLayout* column = stackInColumn();
    column->addWidget(settings_);
    column->addWidget(pipeline_);
    column->addWidget(new Splitter("samples-pages", Qt::Vertical, upper_, pages_), 1);
}

void BatchesWorkspace::present(const ViewStatePointer& viewState) {
    settings_->present(viewState);
    pipeline_->present(viewState);
    source_->present(viewState);
    cards_->present(viewState);
    suitPagesTo(*viewState->run);
    pages_->setCurrentIndex(static_cast<int>(viewState->run->batches.page));
    // Rows of text are their own cards, and a prediction is of no batch. Both need the room.
    const BatchPage page = viewState->run->batches.page;
    upper_->setHidden(isViewerEnlarged_ || (page == BatchPage::Text && hasText_) || page == BatchPage::WhatIf);
    switch (page) {
    case BatchPage::Layout: return layout_->present(viewState);
    case BatchPage::Ledger: return ledger_->present(viewState);
    case BatchPage::Values: return values_->present(viewState);
    case BatchPage::Output: return output_->present(viewState);
    case BatchPage::Text: return text_->present(viewState);
    case BatchPage::Stages: return stages_->present(viewState);
    case BatchPage::Lines: return lines_->present(viewState);
    case BatchPage::WhatIf: return pace_->present(viewState);
    }
}

void BatchesWorkspace::choosePage(BatchPage page) {
    hasUserChosen_ = true;
    choice_->choose(page);
}

void BatchesWorkspace::suitPagesTo(const RunViewState& run) {
    if (const std::uint64_t before = std::exchange(session_, run.sessionNumber); before != 0 && before != session_) {
        suggested_.reset();
        hasUserChosen_ = hasText_ = hasStages_ = false;
        chosenBoxFormat().reset();
    }
    hasText_ |= run.values ? run.values->hasText() : run.dataset.contents && run.dataset.contents->tokenizer();
    hasStages_ |= run.batch && (run.batch->keptStages || std::ranges::any_of(run.batch->probes, [](const auto& probe) {
                                    return probe.stages.size() > 1;
                                }));
    // A finding may lead to either, which then says how to get its contents.
    for (const auto& [page, isAtHand] :
         {std::pair(BatchPage::Text, hasText_), std::pair(BatchPage::Stages, hasStages_)})
        choice_->actionOf(page).setVisible(isAtHand ||
                                           (hasUserChosen_ && !run.settings && choice_->chosen<BatchPage>() == page));
    for (const BatchPage page : {BatchPage::Values, BatchPage::Lines, BatchPage::WhatIf})
        choice_->actionOf(page).setVisible(run.isOfPython);
    choice_->actionOf(BatchPage::Output).setVisible(run.status.output != nullptr);
    if (!choice_->actionOf(choice_->chosen<BatchPage>()).isVisible()) choice_->choose(BatchPage::Layout);

    const bool hasFailed = run.status.phase == ProgramStatus::Phase::Failed;
    std::optional<BatchPage> suggestion = hasText_ ? BatchPage::Text : run.values ? BatchPage::Values : suggested_;
    if (run.status.output && (hasFailed || !run.batch)) suggestion = BatchPage::Output;
    if (std::exchange(suggested_, suggestion) != suggestion && (hasFailed || !hasUserChosen_))
        choice_->choose(*suggestion);
}

}  // namespace loaderscope::ui
