#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// What is wrong with the dataset, as far as indexing, the scan and the check have got; then the check's notes.
class ProblemList final : public RunView {
public:
    ProblemList(Workbench& workbench, std::function<void(const Error&)> onProblem,
                std::function<void(const CheckNote&)> onNote)
        : RunView(workbench, "Problems of the dataset", Backdrop::Panel), onProblem_(std::move(onProblem)),
          onNote_(std::move(onNote)) {}

    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Entry {
        Severity severity;
        std::string title;
        std::string place;
        std::string cause;
        std::string fix;
        std::string description;
    };

    const std::vector<Error>& problems() const { return *shownRun()->dataset.problems; }
    std::span<const CheckNote> notes() const;
    Entry entryAt(std::size_t position) const;
    /// Returns its height.
    double paintEntry(QPainter& painter, QPointF topLeft, std::size_t position, bool brief);
    void choose(std::size_t position);

    std::function<void(const Error&)> onProblem_;
    std::function<void(const CheckNote&)> onNote_;
    std::optional<std::size_t> chosen_;
    bool revealChosen_ = false;
};

}  // namespace loaderscope::ui
