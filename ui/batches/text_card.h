#pragma once

#include "ui/batches/text_layout.h"
#include "ui/widgets/content_cache.h"
#include "ui/widgets/run_view.h"

#include <set>

class QLineEdit;

namespace loaderscope::ui {

class PageChoice;

/// The batch's rows of tokens as text, with what is trained, special or padding marked.
class TextCard final : public RunView {
public:
    TextCard(Workbench& workbench, const PageChoice& pages);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    std::shared_ptr<const BatchText> textOf(const RunViewState& run);
    const TextLayout& layoutOf(std::size_t row);
    void paintRow(QPainter& painter, const QRectF& card, const RunViewState& run, std::size_t number);
    void paintPiece(QPainter& painter, const QRectF& box, const TextPiece& piece, std::size_t row);
    void setOutAgain();

    QLineEdit* search_;
    TokenForm form_ = TokenForm::Text;
    ContentCache<BatchText> ofDataset_;
    std::shared_ptr<const BatchText> text_;
    std::size_t longestRow_ = 1;
    double width_ = 0;
    std::vector<std::optional<TextLayout>> layouts_;  ///< By row.
    std::set<std::size_t> unfolded_;
    std::optional<std::uint32_t> revealed_;
};

}  // namespace loaderscope::ui
