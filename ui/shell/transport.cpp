#include "ui/shell/transport.h"

#include "ui/shell/breakpoint_menu.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QLineEdit>
#include <QMenu>

namespace loaderscope::ui {

Transport::Transport(Workbench& workbench, QMenu& runMenu, std::function<void()> onUnitChanged)
    : workbench_(workbench), onUnitChanged_(std::move(onUnitChanged)) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(6);
    addStepping(runMenu);
    row->addSpacing(6);
    runMenu.addSeparator();
    unitChip_ = addMenuChip("Step by batch", makeUnitMenu(runMenu));
    breakChip_ = addMenuChip("Breakpoints", makeBreakpointMenu(runMenu));
    positionChip_ = addMenuChip("Go to batch", makeGoToMenu(runMenu));
    row->addStretch();
}

Chip* Transport::addMenuChip(const QString& name, QMenu* menu) {
    auto* chip = new Chip(name);
    chip->setMenu(menu);
    layout()->addWidget(chip);
    return chip;
}

void Transport::addStepping(QMenu& runMenu) {
    const auto add = [&](const QString& name, Qt::Key key, Glyph glyph, std::function<void()> act) {
        QAction* action = runMenu.addAction(name, key, this, std::move(act));
        auto* chip = new Chip(*action, glyph);
        layout()->addWidget(chip);
        return std::pair(action, chip);
    };
    backwards_.push_back(add("First batch", Qt::Key_Home, Glyph::First, [this] { workbench_.goToBatch(0); }).first);
    backwards_.push_back(
        add("Step back", Qt::Key_Left, Glyph::Back, [this] { workbench_.step(unit_, Direction::Back); }).first);
    std::tie(play_, playChip_) =
        add("Play", Qt::Key_Space, Glyph::Play, [this] { workbench_.setPlaying(!shown_.playing); });
    playChip_->setProminent(true);
    forwards_.push_back(add("Step forward", Qt::Key_Right, Glyph::Forward, [this] {
                            workbench_.step(unit_, Direction::Forward);
                        }).first);
    forwards_.push_back(
        add("Newest batch", Qt::Key_End, Glyph::Newest, [this] { workbench_.goToNewestBatch(); }).first);
}

QMenu* Transport::makeUnitMenu(QMenu& runMenu) {
    auto* menu = new QMenu(this);
    auto* group = new QActionGroup(menu);
    for (const auto& [unit, name, key] : {std::tuple{StepUnit::Batch, "Step by batch", Qt::Key_B},
                                          {StepUnit::Update, "Step by optimizer step", Qt::Key_U},
                                          {StepUnit::Sample, "Step by sample", Qt::Key_S},
                                          {StepUnit::Event, "Step by event", Qt::Key_E}}) {
        QAction* action = menu->addAction(name, key, this, [this, chosen = unit, label = name] {
            unit_ = chosen;
            unitChip_->setLabel(label);
            onUnitChanged_();
        });
        action->setCheckable(true);
        action->setChecked(unit == unit_);
        group->addAction(action);
        runMenu.addAction(action);
    }
    runMenu.addSeparator();
    connect(menu, &QMenu::aboutToShow, this, &Transport::listLoaders);
    return unitMenu_ = menu;
}

void Transport::listLoaders() {
    constexpr std::uint32_t mostListed = 24;
    delete std::exchange(loaderEntries_, new QObject(this));
    if (shown_.loaders.size() < 2) return;
    const auto add = [this](const QString& text) {
        auto* action = new QAction(text, loaderEntries_);
        unitMenu_->addAction(action);
        return action;
    };
    const auto offer = [&](const QString& name, std::optional<std::uint32_t> loader) {
        QAction* action = add(name);
        action->setCheckable(true);
        action->setChecked(loader == shown_.followedLoader);
        connect(action, &QAction::triggered, this, [this, loader] { workbench_.followLoader(loader); });
    };
    add("")->setSeparator(true);
    add("Steps follow")->setEnabled(false);
    offer("Any loader", std::nullopt);
    for (std::uint32_t loader = 0; loader < std::min<std::size_t>(shown_.loaders.size(), mostListed); ++loader)
        offer(qs(shown_.loaders[loader]).simplified().left(120).replace('&', "&&"), loader);
}

QMenu* Transport::makeGoToMenu(QMenu& runMenu) {
    auto* menu = new QMenu(this);
    fillWhenShown(*menu, [this](QMenu& filled) {
        QLineEdit& field = addNumberField(filled, "Go to batch", shown_.batchNumber, {},
                                          [this](std::uint64_t number) { workbench_.goToBatch(number); });
        field.selectAll();
        field.setFocus();
    });
    runMenu.addAction("Go to batch…", QKeySequence("Ctrl+G"), this, [this] { positionChip_->click(); });
    return menu;
}

QMenu* Transport::makeBreakpointMenu(QMenu& runMenu) {
    auto* menu = new QMenu(this);
    fillWhenShown(*menu, [this](QMenu& filled) {
        fillBreakpointMenu(filled, breakpoints_, [this](const Breakpoints& changed) {
            breakpoints_ = changed;
            workbench_.setBreakpoints(changed);
            const int count = countOf(changed);
            breakChip_->setActive(count > 0);
            breakChip_->setLabel(count > 0 ? qs(formatCount(count, "breakpoint")) : "Breakpoints");
        });
    });
    runMenu.addAction("Breakpoints…", Qt::Key_F9, this, [this] { breakChip_->click(); });
    return menu;
}

void Transport::present(const ViewStatePointer& viewState) {
    shown_ = viewState->run->transport;
    for (QAction* action : backwards_) action->setEnabled(shown_.canGoBack);
    for (QAction* action : forwards_) action->setEnabled(shown_.canGoForward);
    play_->setEnabled(shown_.canGoForward || shown_.playing);
    play_->setText(shown_.playing ? "Pause" : "Play");
    playChip_->setGlyph(shown_.playing ? Glyph::Pause : Glyph::Play);
    unitChip_->setActive(shown_.followedLoader.has_value());
    positionChip_->setLabel(qs(unit_ == StepUnit::Event ? shown_.eventPosition : shown_.position));
}

}  // namespace loaderscope::ui
