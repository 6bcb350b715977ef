#include "core/trace/events/event.h"
#include "core/views/naming.h"
#include "core/workbench/builders/builders.h"

#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

std::vector<std::string> loaderNames(const RunIndex& index) {
    const Catalog& catalog = index.catalog();
    std::vector<std::string> names;
    for (const auto& [id, loader] : catalog.loaders) {
        if (loader.rank != catalog.loaders.begin()->second.rank) continue;
        const std::size_t number = index.history().loaderNumber(id);
        const auto made = catalog.loaderStacks.find(id);
        const StackFrame* maker = made == catalog.loaderStacks.end() ? nullptr : catalog.site(made->second);
        names.resize(std::max(names.size(), number + 1));
        names[number] = maker ? fmt::format("{}, made at {}", loader.name, placeName(*maker)) : loader.name;
    }
    return names;
}

}  // namespace

TransportView buildTransport(const OpenRun& run, bool moreMayCome) {
    const RunIndex& index = run.index;
    const Navigator& navigator = run.navigator;
    const BatchDetail* batch = run.batch();
    TransportView view{.playing = navigator.playing(),
                       .canGoBack = index.cursor() > 0,
                       .canGoForward = index.cursor() + 1 < index.eventCount() || moreMayCome,
                       .position = "no batch yet",
                       .notice = navigator.notice(),
                       .loaders = loaderNames(index),
                       .followedLoader = navigator.cursor().followedLoader};
    if (index.state().eventCount > 0) {
        view.eventPosition =
            fmt::format("event {} of {}", formatCount(index.cursor()), formatCount(index.eventCount()));
        if (!navigator.hasBatches()) view.position = view.eventPosition;
        view.activity = describeEvent(index, index.eventAt(index.cursor()));
    }
    if (batch) {
        const event::BatchBegan& start = batch->record.start;
        const std::optional<std::uint64_t> perEpoch = index.history().batchesPerEpoch(start.loader);
        view.batchNumber = start.number;
        view.position = "batch " + formatCount(start.number) +
                        (start.epoch > 0 ? fmt::format(", epoch {}", start.epoch)
                         : perEpoch      ? " of " + formatCount(*perEpoch)
                                         : "");
        if (index.history().deliveriesByRank().size() > 1)
            view.position += fmt::format(", rank {}", batch->record.rank);
    }
    return view;
}

}  // namespace loaderscope::inline workbench
