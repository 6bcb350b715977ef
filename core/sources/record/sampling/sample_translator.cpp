#include "core/sources/record/sampling/sample_translator.h"

#include "core/sources/record/sampling/whereabouts.h"

#include <cstring>

namespace loaderscope::inline sources {
namespace {

std::string stageOf(const ls_log_thread& thread) {
    return {thread.stage, ::strnlen(thread.stage, sizeof thread.stage)};
}

template <class Number> std::optional<Number> ifKnown(std::int64_t value) {
    return value < 0 ? std::nullopt : std::optional(static_cast<Number>(value));
}

}  // namespace

void SampleTranslator::observe(const Event& event) {
    if (const auto* loader = event.as<event::LoaderCreated>())
        rankOfLoader_[loader->loader] = rankOfProcess_[event.stamp.process] = loader->rank;
}

std::vector<const KnownFrame*> SampleTranslator::framesOf(const ThreadSighting& sighting) {
    std::vector<const KnownFrame*> frames;
    frames.reserve(sighting.calls.size());
    for (const auto& [function, line] : sighting.calls)
        frames.push_back(context_.frames.pythonFrame(function->file, line, function->name));
    return frames;
}

void SampleTranslator::poll() {
    const StackSampler::Harvest harvest = sampler_.take();
    for (const ThreadSighting& sighting : harvest.samples) {
        const ls_log_thread& thread = sighting.thread;
        context_.defer({{sighting.timeNs, thread.process, thread.thread}, context_.stacks.intern(framesOf(sighting))},
                       event::StackSampled{BatchId{thread.batch}, ifKnown<std::uint64_t>(thread.sample),
                                           stageOf(thread), sighting.activity, sighting.weightNs});
    }
    if (harvest.answer) answer(harvest.answer->first, harvest.answer->second);
    if (harvest.wasRefused && !std::exchange(hasSaidRefusal_, true)) {
        context_.emit({}, event::NoticeGiven{"the system does not let the recorder read its program's memory, so no "
                                             "line is timed; a kernel.yama.ptrace_scope of 0 or 1 allows it"});
    }
}

void SampleTranslator::answer(std::uint64_t question, const std::vector<ThreadSighting>& sightings) {
    std::vector<ThreadWhereabouts> threads;
    for (const ThreadSighting& sighting : sightings) {
        const ls_log_thread& listed = sighting.thread;
        ThreadWhereabouts& thread = threads.emplace_back(ThreadWhereabouts{
            .process = listed.process,
            .thread = listed.thread,
            .rank = listed.loader != 0 ? rankOfLoader_[LoaderId{listed.loader}] : rankOfProcess_[listed.process],
            .worker = ifKnown<std::uint32_t>(listed.worker),
            .activity = sighting.activity});
        if (listed.batch != 0)
            std::tie(thread.batch, thread.sample, thread.stage) =
                std::tuple(listed.number, ifKnown<std::uint64_t>(listed.sample), stageOf(listed));
        for (const KnownFrame* frame : framesOf(sighting)) {
            if (!frame->isPlumbing) thread.frames.push_back(frame->shown);
            // A forked worker's stack goes on with the calls that its parent was in.
            if (thread.worker && frame->shown.function == "_worker_loop") break;
        }
    }
    reportIfFailed(writeWhereabouts(logFolder_, question, threads));
}

}  // namespace loaderscope::inline sources
