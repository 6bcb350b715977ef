#pragma once

#include "ui/widgets/run_view.h"

class QMenu;

namespace loaderscope::ui {

class Chip;

/// A chip for each loader setting, wrapping to the width. A change applies at once.
class SettingsBar final : public QWidget {
public:
    explicit SettingsBar(Workbench& workbench);

    void present(const ViewStatePointer& viewState);
    /// Offers the same settings as submenus.
    void addTo(QMenu& menu);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    using Edit = std::function<void(LoaderSettings&)>;

    struct Setting {
        Chip* chip;
        QAction* action;
        std::function<QString()> label;
        std::function<bool()> active;
    };

    void change(const Edit& edit);
    void addMenu(const QString& name, std::function<QString()> label, std::function<void(QMenu&)> fill,
                 std::function<bool()> active = {});
    void addToggle(const QString& name, bool LoaderSettings::* member);
    template <class Number>
    void addCount(const QString& name, const QString& pattern, Number LoaderSettings::* member,
                  std::vector<Number> usual, Number lowest, Number highest);
    template <class Value>
    void offer(QMenu& menu, const QString& label, Value LoaderSettings::* member, std::type_identity_t<Value> value);
    void offerToggle(QMenu& menu, const QString& label, bool LoaderSettings::* member);
    void addOrderSettings();
    void addTransformSettings();
    void addLayoutSettings();
    void addDeviceSetting();
    void arrange();

    Workbench& workbench_;
    LoaderSettings settings_;
    std::vector<GpuReading> gpus_;
    std::vector<Setting> entries_;
};

}  // namespace loaderscope::ui
