#pragma once

#include <QSplitter>
#include <optional>

namespace loaderscope::ui {

/// Two parts with a divider that can be dragged. Until it is, the program suggests how to share the room. The window
/// remembers the user's choice under the splitter's object name.
class Splitter final : public QSplitter {
public:
    /// `share` is the second part's, from 0 to 1.
    Splitter(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second, double share = 0.5);

    static std::vector<Splitter*> allIn(const QWidget& parent);
    /// For a part of a splitter, in the place of its share. The first part gets no more than the share leaves it.
    static void suggestLength(QWidget& part, int pixels);

    std::optional<double> chosenShare() const { return chosenShare_; }
    /// None goes back to the suggestion.
    void chooseShare(std::optional<double> share);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void shareRoom();

    double suggestedShare_;
    std::optional<int> suggestedPixels_;
    bool isFirstSuggested_ = false;
    std::optional<double> chosenShare_;
};

}  // namespace loaderscope::ui
