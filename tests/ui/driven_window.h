#pragma once

#include "tests/support/suite.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/canvas.h"

namespace loaderscope::test {

/// The real window, worked through key and mouse events as a user would. Widgets are found by their accessible names.
/// Each action waits for the window's answer, and throws, which fails the test, if its target is not on screen.
class DrivenWindow {
public:
    explicit DrivenWindow(std::optional<ui::Preferences> preferences = std::nullopt, QSize size = {1600, 960});

    ui::MainWindow& window() { return window_; }
    const ViewState& viewState() const { return *window_.viewState(); }
    const RunViewState& run() const { return viewState().run.value(); }
    std::uint64_t batch() const { return run().transport.batchNumber.value(); }

    /// The window's defaults, but with short steps and a simulated GPU.
    static LoaderSettings quickSettings();
    /// As from the command line.
    void open(const std::filesystem::path& path, const LoaderSettings& settings = quickSettings());
    void drop(const std::filesystem::path& path);

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    /// Types into the widget with the focus, replacing its text, and presses Enter.
    void enter(const QString& text);
    void click(const QString& button);
    /// An entry of the open menu.
    void choose(const QString& entry);
    /// Into a field of the open menu.
    void fill(const QString& field, const QString& text);
    /// Types a path into the file dialog that the key opens.
    void answerFileDialog(Qt::Key key, Qt::KeyboardModifiers modifiers, const std::filesystem::path& path);
    /// The first part of a view whose description holds `words`.
    ui::Hotspot spot(const QString& view, const QString& words);
    void click(const QString& view, const QString& words, Qt::KeyboardModifiers modifiers = {});

    QWidget& widget(const QString& name) const;
    /// The descriptions of all parts of a view, a line each.
    std::string describe(const QString& view);
    /// The banner's text; empty while it is hidden.
    std::string message() const;

    void waitUntil(const std::function<bool()>& condition);
    /// Until the loader has come to rest, and everything is painted.
    void settle();

private:
    /// An item view's rows on screen count as hotspots too.
    std::vector<ui::Hotspot> hotspotsOf(const QString& view);

    ui::MainWindow window_;
};

/// A TFRecord file of `count` samples, each `shortest` + index % `spread` tokens long.
std::filesystem::path writeTokenDataset(const Folder& folder, int count, int shortest = 8, int spread = 1);

}  // namespace loaderscope::test
