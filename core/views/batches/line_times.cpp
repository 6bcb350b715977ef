#include "core/views/batches/line_times.h"

#include "core/findings/pace/loader_times.h"
#include "core/trace/events/event.h"
#include "core/views/flame_layout.h"
#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <fmt/format.h>
#include <ranges>

namespace loaderscope::inline views {
namespace {

LoadProfile profileOfSample(const RunIndex& run, const BatchLife& life, std::uint64_t sample) {
    BatchRecord batch;
    run.visit(
        life.began.sequence, life.ready.value_or(run.history().head()).sequence, [&](Sequence, const Event& event) {
            if (const auto* sampled = event.as<event::StackSampled>(); sampled && sampled->batch == life.start.batch)
                batch.stackSamples.emplace_back(*sampled, event.stamp.stack);
            else if (const auto* ready = event.as<event::BatchReady>(); ready && ready->batch == life.start.batch)
                std::tie(batch.cpuNs, batch.queuedNs) = std::tie(ready->cpuNs, ready->queuedNs);
        });
    LoadProfile profile;
    profile.add(batch, sample);
    return profile;
}

void addLineShares(std::span<const FlamePath> paths, double totalNs, LineTimes& view) {
    for (const FlamePath& path : paths) {
        std::set<std::uint32_t> lines;  // A line that calls itself counts once.
        for (const StackFrame* frame : path.frames) {
            if (frame->file == view.place->file) lines.insert(frame->line);
        }
        for (const std::uint32_t line : lines) view.lineShares[line] += static_cast<double>(path.weight) / totalNs;
    }
}

}  // namespace

LineTimes queryLineTimes(const RunIndex& run, const LinesQuestion& question, BatchId batch,
                         std::optional<std::uint64_t> sample, int widthPixels) {
    constexpr std::uint64_t leastSamples = 3;
    const BatchLife* life = run.history().batch(batch);
    const LoaderTimes* loader = run.loading().loaderOrBusiest(life ? life->start.loader : LoaderId::None);
    LineTimes view{question};
    if (!loader) return view;
    const LoadProfile ofSample = life && sample ? profileOfSample(run, *life, *sample) : LoadProfile();
    if (ofSample.total().samples >= leastSamples) view.slowSample = sample;
    const bool isOfSample = view.slowSample && !question.isOfWholeRun;
    const LoadProfile& profile = isOfSample ? ofSample : loader->profile;
    view.stages = loader->stages;

    std::vector<FlamePath> paths;
    std::vector<const ElapsedTime*> times;
    const std::map<LoadProfile::Key, ElapsedTime> stacks = profile.stacks();
    for (const auto& [key, time] : stacks) {
        if (!question.stage.empty() && key.first != question.stage) continue;
        FlamePath& path = paths.emplace_back(FlamePath{.weight = static_cast<std::uint64_t>(time.totalNs())});
        for (const StackFrame& frame : run.catalog().frames(key.second) | std::views::reverse)
            path.frames.push_back(&frame);
        times.push_back(&time);
    }
    const ElapsedTime total = profile.total(question.stage);
    for (const FlameCall& call : layOutFlames(paths, widthPixels)) {
        TimeBox& box = view.boxes.emplace_back(TimeBox{call.depth, static_cast<double>(call.offset) / total.totalNs()});
        for (const std::size_t path : call.paths) box.time += *times[path];
        box.share = box.time.totalNs() / total.totalNs();
        box.label = call.frame               ? placeName(*call.frame) + "  " + call.frame->function
                    : question.stage.empty() ? "All stages"
                                             : question.stage;
        box.isUser = call.frame && call.frame->isUser;
        if (call.frame) box.place = {call.frame->file, call.frame->line};
    }
    if (view.boxes.empty()) return view;
    view.summary = fmt::format("From {}.", formatCount(total.samples, "sampled stack"));
    view.place = question.place;
    if (!view.place) {
        if (const std::vector<HotLine> lines = profile.hotLines(run.catalog(), question.stage); !lines.empty())
            view.place = {lines.front().frame->file, lines.front().frame->line};
    }
    if (view.place) addLineShares(paths, total.totalNs(), view);
    return view;
}

}  // namespace loaderscope::inline views
