#include "ui/shell/breakpoint_menu.h"

#include "core/base/units.h"
#include "ui/widgets/menu_fields.h"

#include <QMenu>

namespace loaderscope::ui {

int countOf(const Breakpoints& breakpoints) {
    return int{breakpoints.onFinding} + int{breakpoints.onBatch.has_value()} + int{breakpoints.onSample.has_value()} +
           int{breakpoints.onMemoryBytes.has_value()};
}

void fillBreakpointMenu(QMenu& menu, const Breakpoints& current,
                        const std::function<void(const Breakpoints&)>& change) {
    addChoice(menu, "Stop playing at a new finding", current.onFinding, [changed = current, change]() mutable {
        changed.onFinding = !changed.onFinding;
        change(changed);
    });
    addNumberField(menu, "Stop at batch", current.onBatch, {},
                   [changed = current, change](std::uint64_t batch) mutable {
                       changed.onBatch = batch;
                       change(changed);
                   });
    addNumberField(menu, "Stop at sample", current.onSample, {},
                   [changed = current, change](std::uint64_t sample) mutable {
                       changed.onSample = sample;
                       change(changed);
                   });
    for (const auto& [kind, name] : {std::pair{SpaceKind::Gpu, "GPU"},
                                     {SpaceKind::Pinned, "pinned"},
                                     {SpaceKind::Host, "host"},
                                     {SpaceKind::Shared, "shared"}}) {
        const bool set = current.onMemoryBytes && current.memoryKind == kind;
        addNumberField(menu, QString("Stop when %1 memory reaches, MiB").arg(name),
                       set ? std::optional(*current.onMemoryBytes / MiB) : std::nullopt, {1, 16 * MiB},
                       [changed = current, change, chosen = kind](std::uint64_t mebibytes) mutable {
                           changed.onMemoryBytes = mebibytes * MiB;
                           changed.memoryKind = chosen;
                           change(changed);
                       });
    }
    menu.addSeparator();
    menu.addAction("Clear breakpoints", &menu, [change] { change({}); })->setEnabled(countOf(current) > 0);
}

}  // namespace loaderscope::ui
