#include "app/gui/web_address.h"
#include "app/options/invocation.h"
#include "app/web/browser_link.h"
#include "core/base/locations.h"
#include "core/output/output_guard.h"
#include "ui/shell/main_window.h"
#include "ui/shell/view_pictures.h"
#include "ui/theme/icons.h"

#include <QApplication>
#include <QFontDatabase>
#include <QScreen>
#include <QThread>
#include <fmt/format.h>

namespace loaderscope {
namespace {

void start(ui::MainWindow& window, const Invocation& call) {
    const std::map<std::string, Workspace> workspaces{{"data", Workspace::Data},
                                                      {"batches", Workspace::Batches},
                                                      {"memory", Workspace::Memory},
                                                      {"ownership", Workspace::Ownership}};
    const std::map<std::string, MemoryPage> pages{{"owners", MemoryPage::Owners},
                                                  {"map", MemoryPage::Map},
                                                  {"lifetimes", MemoryPage::Lifetimes},
                                                  {"flame", MemoryPage::Flame},
                                                  {"what-if", MemoryPage::WhatIf}};
    if (!call.memoryView.empty()) window.showMemoryPage(pages.at(call.memoryView));
    const std::map<std::string, BatchPage> batchPages{{"layout", BatchPage::Layout}, {"ledger", BatchPage::Ledger},
                                                      {"values", BatchPage::Values}, {"text", BatchPage::Text},
                                                      {"stages", BatchPage::Stages}, {"lines", BatchPage::Lines},
                                                      {"what-if", BatchPage::WhatIf}};
    if (!call.batchView.empty()) window.showBatchPage(batchPages.at(call.batchView));
    if (!call.workspace.empty()) window.showWorkspace(workspaces.at(call.workspace));
    if (!call.path.empty())
        window.workbench().open({.path = call.path,
                                 .options = call.open,
                                 .settings = call.loader,
                                 .batch = call.batch,
                                 .morePaths = call.morePaths,
                                 .tokenizer = call.tokenizer});
    if (call.command == Command::Debug)
        window.workbench().launch({.command = call.record.command,
                                   .trace = call.output,
                                   .keepsContents = call.record.keepsContents,
                                   .keepsSource = call.record.keepsSource});
    window.show();
}

ui::ThemeChoice themeFor(const Invocation& call, ui::ThemeChoice otherwise) {
    if (call.theme.empty()) return otherwise;
    return call.theme == "dark" ? ui::ThemeChoice::Dark : ui::ThemeChoice::Light;
}

bool isProgramOnWayTo(std::optional<std::uint64_t> batch, const ViewState& viewState) {
    return batch && viewState.run && viewState.run->status.isControlled && viewState.run->status.isLive() &&
           viewState.run->transport.batchNumber < batch;
}

Result<void> saveScreenshot(const Invocation& call) {
    ui::applyTheme(themeFor(call, ui::ThemeChoice::Dark));
    ui::MainWindow window;
    window.setMinimumSize(1, 1);
    web::Desktop::current().resize({call.width, call.height}, 1);
    window.resize(call.width, call.height);
    start(window, call);
    const auto isCalm = [&] { return window.settled() && !isProgramOnWayTo(call.batch, *window.viewState()); };
    // Painting is what asks for samples, and a sample's arrival can lead to asking for more.
    for (int calmRounds = 0; calmRounds < 3; calmRounds = isCalm() ? calmRounds + 1 : 0) {
        QThread::msleep(10);
        QApplication::processEvents();
    }
    const ViewState& viewState = *window.viewState();
    if (viewState.error) return fail(*viewState.error);
    if (viewState.run->dataset.contents)
        LS_TRY(checkNotInDataset(call.output, viewState.run->dataset.contents->dataset()));
    if (call.batch && viewState.run->transport.batchNumber != call.batch) {
        if (viewState.run->failure) return fail(*viewState.run->failure);
        return fail({.cause = fmt::format("the run has no batch {}", *call.batch),
                     .fix = "choose a lower --batch",
                     .file = call.path});
    }
    LS_TRY(checkNotARun(call.output));
    std::vector<std::string> names;
    for (const auto& [name, view] : ui::viewsOnShow(window)) {
        if (call.view.empty() || name.compare(call.view.c_str(), Qt::CaseInsensitive) == 0)
            return ui::preparePicture(*view, call.output)();
        names.push_back(name.toStdString());
    }
    return fail({.cause = fmt::format("the window shows no view called \"{}\"", call.view),
                 .fix = fmt::format("choose another --workspace, or one of: {}", fmt::join(names, ", "))});
}

Result<void> showWindow(const Invocation& call) {
    const ui::Preferences preferences = ui::Preferences::load();
    const ui::ThemeChoice theme = themeFor(call, preferences.theme);
    ui::applyTheme(theme);
    QApplication::setWindowIcon(ui::applicationIcon());
    std::unique_ptr<web::BrowserLink> link;
    WebAddress address;
    if (call.webPort) {
        LS_ASSIGN(const std::string token, web::freshToken());
        LS_ASSIGN(link, web::BrowserLink::start(*call.webPort, {token, call.webHosts}));
        link->onFirstVisit = [theme](bool isDark) {
            ui::setDesktopDark(isDark);
            ui::applyTheme(theme);
        };
        LS_TRY(address.announce(link->port(), token));
    }
    ui::MainWindow window(preferences);
    // On a small screen its title bar would push the timeline off the bottom.
    if (window.height() >= window.screen()->availableSize().height()) window.setWindowState(Qt::WindowMaximized);
    start(window, call);
    QApplication::exec();
    if (const ViewState& last = *window.viewState(); last.run && last.run->status.isControlled)
        fmt::print(stderr, "The program runs on. To attach again: loaderscope {}{}\n", last.openPath.string(),
                   link ? " --web" : "");
    return {};
}

/// The wheel and the tarball bring fonts. Only a variable can name them to fontconfig, and the programs that the window
/// starts must not inherit it.
void loadOwnFonts() {
    constexpr const char* variable = "FONTCONFIG_FILE";
    const std::filesystem::path settings = installationFolder() / "share/loaderscope/fonts/fonts.conf";
    if (std::error_code ignored; !std::filesystem::exists(settings, ignored)) return;
    const QByteArray users = qgetenv(variable);
    qputenv(variable, settings.c_str());
    QFontDatabase::families();
    if (users.isNull())
        qunsetenv(variable);
    else
        qputenv(variable, users);
}

int runProgram(const Invocation& call, char** argv) {
    // Qt gets none of the user's words, since it would take a dataset called "-style" for its own option. An
    // environment variable would reach the programs that the window starts.
    std::string option = "-platform";
    std::string platform = web::platformName;
    std::array<char*, 4> words{argv[0], option.data(), platform.data(), nullptr};
    const bool needsNoDisplay = call.webPort || call.command == Command::Screenshot;
    int count = needsNoDisplay ? 3 : 1;
    const QApplication application(count, words.data());
    loadOwnFonts();
    QApplication::setApplicationName("Loaderscope");
    QApplication::setDesktopFileName("loaderscope");
    const Result<void> done = call.command == Command::Screenshot ? saveScreenshot(call) : showWindow(call);
    if (!done) fmt::print(stderr, "loaderscope: {}\n", done.error().describe());
    return done ? AllWell : CannotProceed;
}

}  // namespace
}  // namespace loaderscope

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only our own bugs throw
    const auto parsed = loaderscope::parseInvocation(argc, argv);
    if (const auto* status = std::get_if<loaderscope::ExitStatus>(&parsed)) return *status;
    return loaderscope::runProgram(std::get<loaderscope::Invocation>(parsed), argv);
}
