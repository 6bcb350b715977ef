#pragma once

#include "ui/widgets/row_card.h"

namespace loaderscope::ui {

/// Live bytes by the line that allocated them. It is also the legend of the map and the lifetimes.
class SitesCard final : public RowCard {
public:
    explicit SitesCard(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;

protected:
    void resizeEvent(QResizeEvent* event) override;
};

}  // namespace loaderscope::ui
