#include "core/sources/merging/part_kinship.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline sources {
namespace {

/// Clocks that differ by more still pass, as long as the run lasts longer than the difference.
constexpr std::int64_t clockSkewNs = 10'000'000'000;

bool knowsItsPlace(const RunPart& part) {
    return !part.ranks.empty() || part.task || part.node || part.hasRankedProcess;
}

/// It plays the rank that it is asked to, at any time.
bool isOfBuiltInLoader(const RunPart& part) {
    return part.source.kind == builtInSourceKind;
}

/// "run" for run.lstrace and for run.node1.lstrace.
std::string familyNameOf(const RunPart& part) {
    const std::string name = part.path.filename();
    return name.substr(0, name.find('.'));
}

std::string pathsOf(std::vector<const RunPart*> parts) {
    std::ranges::sort(parts, {}, &RunPart::path);
    std::vector<std::string> paths;
    paths.reserve(parts.size());
    for (const RunPart* part : parts) paths.push_back(part->path);
    return listOfSome(paths, ", ");
}

/// The parts of one run, gathered from the last to end to the first.
class Kin {
public:
    explicit Kin(const RunPart& newest) : newest_(newest) { add(newest); }

    /// In the form of Error's cause; empty if it may be one of them.
    std::string whyForeign(const RunPart& part) const {
        for (const auto check : {&Kin::whyOfOtherSource, &Kin::whyOfOtherSize, &Kin::whyPlaceIsTaken,
                                 &Kin::whyOfOtherJob, &Kin::whyPlaceless, &Kin::whyOfOtherTime}) {
            if (std::string why = (this->*check)(part); !why.empty()) return why;
        }
        return {};
    }

    void add(const RunPart& part) {
        if (!withJob_ && !part.job.empty()) withJob_ = &part;
        if (!withNode_ && part.node) withNode_ = &part;
        if (part.task) byTask_.emplace(part.task->rank, &part);
        for (const std::uint32_t rank : part.ranks) byRank_.emplace(rank, &part);
        for (const std::uint32_t size : part.worldSizes) byWorldSize_.emplace(size, &part);
        if (part.times && (!earliest_ || part.times->startNs < earliest_->times->startNs)) earliest_ = &part;
    }

private:
    using Holders = std::map<std::uint32_t, const RunPart*>;

    std::string otherTitle(const RunPart& part) const {
        return fmt::format("it is a run of `{}`, and {} one of `{}`", part.source.title, newest_.path.native(),
                           newest_.source.title);
    }

    /// A launcher's tasks may well run different programs.
    std::string whyOfOtherSource(const RunPart& part) const {
        if (part.source.kind.empty() || newest_.source.kind.empty()) return {};
        const bool differs = part.source.kind != newest_.source.kind ||
                             (isOfBuiltInLoader(part) && part.source.title != newest_.source.title);
        return differs ? otherTitle(part) : "";
    }

    std::string whyOfOtherSize(const RunPart& part) const {
        const auto describe = [](const char* noun, std::uint32_t own, const RunPart& other, std::uint32_t others) {
            return fmt::format("it is of a run with {}, and {} of one with {}", formatCount(own, noun),
                               other.path.native(), formatCount(others));
        };
        const RunPart* withTask = byTask_.empty() ? nullptr : byTask_.begin()->second;
        if (part.task && withTask && part.task->count != withTask->task->count)
            return describe("task", part.task->count, *withTask, withTask->task->count);
        if (part.node && withNode_ && part.node->count != withNode_->node->count)
            return describe("node", part.node->count, *withNode_, withNode_->node->count);
        // One run's loaders may be split among groups of different sizes.
        if (part.worldSizes.empty() || byWorldSize_.empty() ||
            std::ranges::any_of(part.worldSizes, [&](std::uint32_t size) { return byWorldSize_.contains(size); }))
            return {};
        return describe("rank", *part.worldSizes.rbegin(), *byWorldSize_.rbegin()->second,
                        byWorldSize_.rbegin()->first);
    }

    std::string whyPlaceIsTaken(const RunPart& part) const {
        for (const std::uint32_t rank : part.ranks) {
            if (const auto holder = byRank_.find(rank); holder != byRank_.end())
                return fmt::format("it holds rank {}, and so does {}", rank, holder->second->path.native());
        }
        const auto holder = part.task ? byTask_.find(part.task->rank) : byTask_.end();
        if (holder == byTask_.end()) return {};
        return fmt::format("it is the launcher's task {}, and so is {}", holder->first, holder->second->path.native());
    }

    std::string whyOfOtherJob(const RunPart& part) const {
        if (part.job.empty() || !withJob_ || part.job == withJob_->job) return {};
        return "its launcher ran it as another job than " + withJob_->path.string();
    }

    /// A machine may fail before it learns its rank, and not every launcher tells one. Such a part must at least be
    /// of the same program at the same time. Where neither has a rank, that is also true of a sweep's runs, whose
    /// traces have names of their own.
    std::string whyPlaceless(const RunPart& part) const {
        if (knowsItsPlace(part) && knowsItsPlace(newest_)) return {};
        if (!part.times || !newest_.times || (!part.job.empty() && withJob_)) return {};
        const bool isNeitherPlaced = !knowsItsPlace(part) && !knowsItsPlace(newest_);
        const std::string lack = isNeitherPlaced       ? "neither has a rank or task"
                                 : knowsItsPlace(part) ? "the latter has no rank or task"
                                                       : "it has no rank or task";
        if (part.source.title != newest_.source.title) return fmt::format("{}; {}", otherTitle(part), lack);
        if (part.times->endNs < earliest_->times->startNs)
            return fmt::format("it ended before {} began, and {}", newest_.path.native(), lack);
        if (isOfBuiltInLoader(part) || (isNeitherPlaced && familyNameOf(part) != familyNameOf(newest_)))
            return fmt::format("nothing shows that it is of one run with {}: {}", newest_.path.native(), lack);
        return {};
    }

    std::string whyOfOtherTime(const RunPart& part) const {
        if (isOfBuiltInLoader(part) || !part.times || !earliest_) return {};
        const std::int64_t betweenNs = earliest_->times->startNs - part.times->endNs;
        if (betweenNs <= clockSkewNs) return {};
        return fmt::format("it ended {} before {} began, by their machines' clocks", formatDuration(betweenNs),
                           earliest_->path.native());
    }

    const RunPart& newest_;
    const RunPart* earliest_ = nullptr;
    const RunPart* withJob_ = nullptr;
    const RunPart* withNode_ = nullptr;
    Holders byTask_;
    Holders byRank_;
    Holders byWorldSize_;
};

}  // namespace

Result<void> checkOfOneRun(std::span<const RunPart> parts) {
    std::vector<const RunPart*> newestFirst;
    newestFirst.reserve(parts.size());
    for (const RunPart& part : parts) newestFirst.push_back(&part);
    std::ranges::stable_sort(newestFirst, std::greater(),
                             [](const RunPart* part) { return part->times ? part->times->endNs : 0; });
    Kin kin(*newestFirst.front());
    std::vector<const RunPart*> stale;
    std::string firstCause;
    for (const RunPart* part : std::span(newestFirst).subspan(1)) {
        std::string why = kin.whyForeign(*part);
        if (why.empty()) {
            kin.add(*part);
            continue;
        }
        if (stale.empty()) firstCause = std::move(why);
        stale.push_back(part);
    }
    if (stale.empty()) return {};
    return fail({.cause = firstCause + ", so they are not parts of one run",
                 .fix = fmt::format("move away what is left from other runs than the newest ({}), or name the traces "
                                    "of one run only; `loaderscope compare` is for two runs",
                                    pathsOf(stale)),
                 .file = stale.front()->path});
}

std::optional<std::string> doubtOfOneRun(std::span<const RunPart> parts) {
    std::vector<const RunPart*> doubtful;
    for (const RunPart& part : parts) {
        if (!knowsItsPlace(part) && part.job.empty() && part.times) doubtful.push_back(&part);
    }
    if (doubtful.empty()) return std::nullopt;
    return fmt::format("there is no rank or task in {}, so only the program and the time suggest that this is one run",
                       pathsOf(doubtful));
}

}  // namespace loaderscope::inline sources
