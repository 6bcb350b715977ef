#include "ui/batches/settings_bar.h"

#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"

#include <QMenu>

namespace loaderscope::ui {
namespace {

constexpr std::array collateNames{"auto", "stack", "pad", "list"};
constexpr std::array contiguityNames{"auto", "contiguous", "noncontiguous"};

QString transformsLabel(const LoaderSettings& settings) {
    if (!settings.decode) return "Transforms: none";
    QStringList steps;
    if (settings.resize) steps << QString("resize %1").arg(*settings.resize);
    if (settings.crop) steps << QString("crop %1").arg(*settings.crop);
    if (settings.flip) steps << "flip";
    if (settings.normalize) steps << "normalise";
    if (settings.cast) steps << qs(nameOf(*settings.cast));
    return "Transforms: " + (steps.empty() ? "decode" : steps.join(", "));
}

}  // namespace

SettingsBar::SettingsBar(Workbench& workbench) : workbench_(workbench) {
    setAccessibleName("Loader settings");
    addCount<std::uint64_t>("Batch size", "Batch size %1", &LoaderSettings::batchSize, {1, 4, 8, 16, 32, 64, 128, 256},
                            1, 65'536);
    addCount<std::uint32_t>("Workers", "Workers %1", &LoaderSettings::workers, {0, 1, 2, 4, 8}, 0, 256);
    addCount<std::uint32_t>("Prefetch", "Prefetch %1", &LoaderSettings::prefetch, {1, 2, 4, 8}, 1, 256);
    addOrderSettings();
    addTransformSettings();
    addLayoutSettings();
    addToggle("Pin memory", &LoaderSettings::pinMemory);
    addDeviceSetting();
    addCount<std::uint32_t>("Training step, ms", "Step %1 ms", &LoaderSettings::stepMs, {0, 10, 30, 100, 300, 1000}, 0,
                            60'000);
}

void SettingsBar::change(const Edit& edit) {
    LoaderSettings changed = settings_;
    edit(changed);
    workbench_.changeSettings(changed);
}

void SettingsBar::addMenu(const QString& name, std::function<QString()> label, std::function<void(QMenu&)> fill,
                          std::function<bool()> active) {
    auto* menu = new QMenu(name, this);
    fillWhenShown(*menu, std::move(fill));
    auto* chip = new Chip(name);
    chip->setParent(this);
    chip->setMenu(menu);
    entries_.push_back({chip, menu->menuAction(), std::move(label), std::move(active)});
}

void SettingsBar::addToggle(const QString& name, bool LoaderSettings::* member) {
    auto* action = new QAction(name, this);
    action->setCheckable(true);
    connect(action, &QAction::triggered, this,
            [this, member] { change([member](LoaderSettings& settings) { settings.*member = !(settings.*member); }); });
    auto* chip = new Chip(*action, Glyph::None);
    chip->setParent(this);
    entries_.push_back({chip, action, [this, name, member] { return name + (settings_.*member ? ": on" : ": off"); },
                        [this, member] { return settings_.*member; }});
}

template <class Value>
void SettingsBar::offer(QMenu& menu, const QString& label, Value LoaderSettings::* member,
                        std::type_identity_t<Value> value) {
    addChoice(menu, label, settings_.*member == value,
              [=, this] { change([&](LoaderSettings& settings) { settings.*member = value; }); });
}

void SettingsBar::offerToggle(QMenu& menu, const QString& label, bool LoaderSettings::* member) {
    addChoice(menu, label, settings_.*member,
              [=, this] { change([&](LoaderSettings& settings) { settings.*member = !(settings.*member); }); });
}

template <class Number>
void SettingsBar::addCount(const QString& name, const QString& pattern, Number LoaderSettings::* member,
                           std::vector<Number> usual, Number lowest, Number highest) {
    const auto fill = [=, this](QMenu& menu) {
        for (const Number value : usual) offer(menu, QString::number(value), member, value);
        menu.addSeparator();
        addNumberField(menu, name, settings_.*member, {lowest, highest}, [=, this](std::uint64_t value) {
            change([&](LoaderSettings& settings) { settings.*member = static_cast<Number>(value); });
        });
    };
    addMenu(name, [=, this] { return pattern.arg(settings_.*member); }, fill);
}

void SettingsBar::addOrderSettings() {
    const auto label = [this] {
        QString text = settings_.shuffle ? QString("Shuffle, seed %1").arg(settings_.seed) : "In order";
        if (settings_.shuffleBuffer)
            text += QString(", buffer %1").arg(*settings_.shuffleBuffer);
        else if (settings_.stream)
            text += ", streamed";
        if (settings_.worldSize > 1) text += QString(", rank %1 of %2").arg(settings_.rank).arg(settings_.worldSize);
        return settings_.dropLast ? text + ", drop last" : text;
    };
    const auto fill = [this](QMenu& menu) {
        offerToggle(menu, "Shuffle", &LoaderSettings::shuffle);
        offerToggle(menu, "Drop a short last batch", &LoaderSettings::dropLast);
        menu.addSeparator();
        addNumberField(menu, "Seed", settings_.seed, {},
                       [this](std::uint64_t seed) { change([&](LoaderSettings& settings) { settings.seed = seed; }); });
        addNumberField(menu, "World size", settings_.worldSize, {1, 65'536}, [this](std::uint64_t size) {
            change([&](LoaderSettings& settings) {
                settings.worldSize = static_cast<std::uint32_t>(size);
                settings.rank = std::min(settings.rank, settings.worldSize - 1);
            });
        });
        addNumberField(menu, "Rank", settings_.rank, {0, settings_.worldSize - 1}, [this](std::uint64_t rank) {
            change([&](LoaderSettings& settings) { settings.rank = static_cast<std::uint32_t>(rank); });
        });
        menu.addSeparator();
        const bool streams = settings_.stream || settings_.shuffleBuffer;
        addChoice(menu, "Stream whole shards", streams, [this, streams] {
            change([&](LoaderSettings& settings) {
                settings.stream = !streams;
                settings.shuffleBuffer.reset();
            });
        });
        addNumberField(
            menu, "Shuffle buffer, samples", settings_.shuffleBuffer, {1, LoaderSettings::mostShuffleBuffer},
            [this](std::uint64_t size) { change([&](LoaderSettings& settings) { settings.shuffleBuffer = size; }); });
    };
    addMenu("Order", label, fill, [this] {
        return settings_.shuffle || settings_.dropLast || settings_.worldSize > 1 || settings_.stream ||
               settings_.shuffleBuffer;
    });
}

void SettingsBar::addTransformSettings() {
    const auto addSide = [this](QMenu& parent, const QString& name,
                                std::optional<std::uint32_t> LoaderSettings::* member,
                                std::initializer_list<std::uint32_t> usual) {
        QMenu& menu = *parent.addMenu(name);
        offer(menu, "Off", member, std::nullopt);
        for (const std::uint32_t side : usual) offer(menu, QString("%1 pixels").arg(side), member, side);
        addNumberField(menu, "Pixels", settings_.*member, {1, 8192}, [=, this](std::uint64_t side) {
            change([&](LoaderSettings& settings) { settings.*member = static_cast<std::uint32_t>(side); });
        });
    };
    const auto preset = [this](bool decode, bool imageNet) {
        return [=, this] {
            change([&](LoaderSettings& settings) {
                settings.decode = decode;
                settings.resize = imageNet ? std::optional(256U) : std::nullopt;
                settings.crop = imageNet ? std::optional(224U) : std::nullopt;
                settings.normalize = imageNet;
                settings.flip = false;
                settings.cast.reset();
            });
        };
    };
    const auto fill = [=, this](QMenu& menu) {
        menu.addAction("ImageNet: resize 256, crop 224, normalise", this, preset(true, true));
        menu.addAction("Only decode", this, preset(true, false));
        menu.addAction("Leave encoded", this, preset(false, false));
        if (!settings_.decode) return;
        menu.addSeparator();
        addSide(menu, "Resize the shorter side", &LoaderSettings::resize, {64, 128, 256, 384});
        addSide(menu, "Crop the centre", &LoaderSettings::crop, {56, 112, 224, 320});
        offerToggle(menu, "Flip half of them", &LoaderSettings::flip);
        offerToggle(menu, "Normalise", &LoaderSettings::normalize);
        QMenu& cast = *menu.addMenu("Cast");
        offer(cast, "Off", &LoaderSettings::cast, std::nullopt);
        for (const DType dtype : {DType::Float16, DType::Float32, DType::Float64})
            offer(cast, qs(nameOf(dtype)), &LoaderSettings::cast, dtype);
    };
    addMenu(
        "Images", [this] { return transformsLabel(settings_); }, fill,
        [this] {
            return settings_.resize || settings_.crop || settings_.flip || settings_.normalize || settings_.cast;
        });
}

void SettingsBar::addLayoutSettings() {
    addMenu(
        "Collate",
        [this] { return QString("Collate: ") + collateNames.at(static_cast<std::size_t>(settings_.collate)); },
        [this](QMenu& menu) {
            offer(menu, "auto: stack, pad or list, to suit each field", &LoaderSettings::collate, CollateMode::Auto);
            offer(menu, "stack: shapes must agree", &LoaderSettings::collate, CollateMode::Stack);
            offer(menu, "pad: to the largest sample", &LoaderSettings::collate, CollateMode::Pad);
            offer(menu, "list: each sample keeps its shape", &LoaderSettings::collate, CollateMode::List);
        });
    addMenu(
        "Contiguity",
        [this] { return QString("Contiguity: ") + contiguityNames.at(static_cast<std::size_t>(settings_.contiguity)); },
        [this](QMenu& menu) {
            offer(menu, "auto", &LoaderSettings::contiguity, ContiguityMode::Auto);
            offer(menu, "contiguous: one buffer for each field", &LoaderSettings::contiguity,
                  ContiguityMode::Contiguous);
            offer(menu, "noncontiguous: one buffer for each sample", &LoaderSettings::contiguity,
                  ContiguityMode::Noncontiguous);
        });
}

void SettingsBar::addDeviceSetting() {
    addMenu(
        "Device", [this] { return qs("Device: " + settings_.device); },
        [this](QMenu& menu) {
            offer(menu, "auto: CUDA where there is a GPU, else simulated", &LoaderSettings::device, "auto");
            offer(menu, "cpu: batches stay on the host", &LoaderSettings::device, "cpu");
            offer(menu, "simulated GPU", &LoaderSettings::device, "simulated");
            for (const GpuReading& gpu : gpus_) {
                const std::string device = "cuda:" + std::to_string(gpu.index);
                offer(menu, qs(device), &LoaderSettings::device, device);
            }
            menu.addSeparator();
            addNumberField(menu, "Simulated GPU, MiB", settings_.simulatedGpuBytes / MiB, {1, 1024 * KiB},
                           [this](std::uint64_t mebibytes) {
                               change([&](LoaderSettings& settings) {
                                   settings.device = "simulated";
                                   settings.simulatedGpuBytes = mebibytes * MiB;
                               });
                           });
        });
}

void SettingsBar::addTo(QMenu& menu) {
    for (const Setting& entry : entries_) menu.addAction(entry.action);
}

void SettingsBar::present(const ViewStatePointer& viewState) {
    const RunViewState& run = *viewState->run;
    setVisible(run.settings.has_value());
    settings_ = run.settings.value_or(LoaderSettings{});
    if (viewState->gpus) gpus_ = viewState->gpus->value_or(std::vector<GpuReading>());
    for (const Setting& entry : entries_) {
        const bool active = entry.active && entry.active();
        entry.action->setEnabled(run.live);
        entry.action->setChecked(active);
        entry.chip->setEnabled(run.live);
        entry.chip->setLabel(entry.label());
        entry.chip->setActive(active);
    }
    setToolTip(run.live ? "" : "These are the settings of a saved run. Open its dataset to change them.");
    arrange();
}

void SettingsBar::resizeEvent(QResizeEvent*) {
    arrange();
}

void SettingsBar::arrange() {
    constexpr int spacing = 6;
    QRect place;
    for (const Setting& entry : entries_) {
        const QSize size = entry.chip->sizeHint();
        place = QRect(place.isNull() ? QPoint() : place.topRight() + QPoint(spacing + 1, 0), size);
        if (place.right() >= width() && place.left() > 0) place.moveTo(0, place.bottom() + spacing + 1);
        entry.chip->setGeometry(place);
    }
    setFixedHeight(place.bottom() + 1);
}

}  // namespace loaderscope::ui
