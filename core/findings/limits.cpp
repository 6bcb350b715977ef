#include "core/findings/limits.h"

#include "core/findings/wording.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

/// Why a source has none of that evidence, with advice that its user can follow.
struct Lack {
    Evidence evidence;
    std::string_view inBuiltInLoader;
    std::string_view inRecordedProgram;
    std::string_view inAnnotatedProgram;
};

constexpr std::string_view noProgramWatched = "no program was watched from outside; use `loaderscope record`";
constexpr std::string_view notPreloaded = "the recorder's library was not loaded into the program";
constexpr std::string_view noLoaderSeen = "no loader was seen";
constexpr std::string_view samplesUnsaid = "the loader does not say which samples it reads";
constexpr std::string_view generatorsUnwatched = "random generators are watched only in PyTorch's Python DataLoader";
constexpr std::string_view noPythonLoader = "exceptions are traced to their batch only where a Python loader is seen";

constexpr std::string_view noModelSeen = "no PyTorch model was seen to get a batch";
constexpr std::string_view noDatasetSeen = "a dataset's state is watched only in PyTorch's Python DataLoader";
constexpr std::string_view noPythonInputs = "what a model is fed is judged only where a Python loader is seen";

constexpr Lack lacks[] = {
    {Evidence::CheckedMemory, noProgramWatched, notPreloaded, noProgramWatched},
    {Evidence::FreeFamilies, noProgramWatched, notPreloaded, noProgramWatched},
    {Evidence::Aliases, noProgramWatched, notPreloaded, noProgramWatched},
    {Evidence::Signals, noProgramWatched, notPreloaded, noProgramWatched},
    {Evidence::Processes, noProgramWatched, notPreloaded, noProgramWatched},
    {Evidence::GpuMemory, "no GPU was used; run with --device cuda or --device simulated",
     "the program was not seen to use GPU memory", "no GPU memory was recorded"},
    {Evidence::Transfers, "no copy to a real GPU was timed; run with --device cuda",
     "the program was not seen to copy to a GPU", "no copy to a real GPU was timed"},
    {Evidence::Allocations, {}, notPreloaded, "allocations were not recorded; annotate them"},
    {Evidence::Batches, {}, noLoaderSeen, noLoaderSeen},
    {Evidence::Samples, {}, samplesUnsaid, "reads of samples were not recorded; annotate them"},
    {Evidence::Timing, {}, "no stage of loading was timed", "stages and waits were not timed; annotate them"},
    {Evidence::Layouts, {}, "no tensor was seen in a batch", "batches' tensors were not described; annotate them"},
    {Evidence::Generators, noProgramWatched, generatorsUnwatched, generatorsUnwatched},
    {Evidence::Exceptions, noProgramWatched, noPythonLoader, noPythonLoader},
    {Evidence::Model, noProgramWatched, noModelSeen, noModelSeen},
    {Evidence::DatasetState, noProgramWatched, noDatasetSeen, noDatasetSeen},
    {Evidence::Inputs, noProgramWatched, noPythonInputs, noPythonInputs},
};

/// Empty if the source looked for all of it.
std::string_view whyEvidenceIsMissing(const Catalog& catalog, Evidence needed) {
    if (const Coverage::Gap* loss = catalog.coverage.lossOf(needed)) return loss->why;
    for (const Lack& lack : lacks) {
        if (!covers(needed, lack.evidence) || catalog.measured(lack.evidence)) continue;
        if (catalog.isSnapshot()) return "a snapshot holds only GPU memory; use `loaderscope record`";
        if (catalog.isBuiltInLoader() && !lack.inBuiltInLoader.empty()) return lack.inBuiltInLoader;
        if (lack.evidence == Evidence::Samples && !catalog.measured(Evidence::Batches)) return noLoaderSeen;
        const bool isRecorded = covers(catalog.source.evidence, Evidence::Processes);
        return isRecorded ? lack.inRecordedProgram : lack.inAnnotatedProgram;
    }
    if (catalog.isSnapshot() && catalog.firstLoss) return catalog.firstLoss->reason;
    return catalog.lostEvents ? "some of the run's events are missing; record it again" : "";
}

/// Loaders with the same gap share an entry, so that one on each rank or in each epoch does not fill the report.
std::vector<PartlyMeasured> groupedByReason(std::string_view kind, std::span<const Coverage::Gap> gaps,
                                            const Catalog& catalog) {
    constexpr std::size_t maxNamed = 3;
    std::vector<Coverage::Gap> totals;
    std::map<std::string, std::set<std::string>> namesByWhy;
    for (const Coverage::Gap& gap : gaps) {
        if (const auto loader = catalog.loaders.find(gap.loader); loader != catalog.loaders.end())
            namesByWhy[gap.why].insert(loader->second.name);
        if (const auto same = std::ranges::find(totals, gap.why, &Coverage::Gap::why); same == totals.end()) {
            totals.push_back(gap);
        } else {
            same->seen += gap.seen;
            same->missed += gap.missed;
        }
    }
    std::vector<PartlyMeasured> entries;
    for (const Coverage::Gap& total : totals) {
        const std::set<std::string>& names = namesByWhy[total.why];
        std::string why = names.size() <= 1 ? catalog.whyMissed(total)
                          : names.size() <= maxNamed
                              ? fmt::format("in the loaders of {}, {}", fmt::join(names, " and "), total.why)
                              : fmt::format("in the loaders of {} datasets, {}", names.size(), total.why);
        entries.push_back({std::string(kind), std::move(why), total.seen, total.missed});
    }
    return entries;
}

}  // namespace

std::vector<Coverage::Gap> gapsInEvidence(const RunSoFar& run) {
    const Catalog& catalog = run.catalog;
    std::vector<Coverage::Gap> gaps(catalog.coverage.gaps().begin(), catalog.coverage.gaps().end());
    std::uint64_t followed = 0;
    for (const auto& [loader, totals] : run.deliveries.totals()) {
        followed += totals.batches;
        // A picture that it normalises cannot hold NaN.
        if (catalog.isBuiltInLoader() && totals.mostFloatFields > (catalog.attribute("normalize") == "true" ? 1U : 0U))
            gaps.push_back({"the built-in loader does not look for NaN; use `loaderscope check`", Evidence::Values});
        if (totals.batches < minBatchesToMatter) continue;
        if (totals.samples == 0)
            gaps.push_back({"it is not known which samples are read", Evidence::Samples, Extent::Part, loader});
        if (!run.loaders[loader].declared.library.empty())
            gaps.push_back({"random generators are not watched", Evidence::Generators, Extent::Part, loader});
    }
    if (const std::uint64_t unfollowed = run.deliveries.unfollowed(); unfollowed > 0 && !catalog.lostEvents) {
        gaps.push_back({.why = "the loop received batches whose loading was not seen",
                        .evidence = Evidence::Samples | Evidence::Timing | Evidence::Layouts,
                        .seen = followed,
                        .missed = unfollowed});
    }
    return gaps;
}

void addLimits(const FindingKind& kind, const Judgement& judgement, std::span<const Coverage::Gap> gapsInEvidence,
               const Catalog& catalog, Verdict& verdict) {
    const std::string_view missing = whyEvidenceIsMissing(catalog, kind.needs);
    const std::string reason(missing.empty() ? judgement.whyUndecided : missing);
    if (judgement.findings.empty() && !reason.empty()) {
        verdict.notMeasured.push_back({std::string(kind.name), reason});
        return;
    }
    std::vector<Coverage::Gap> gaps;
    std::ranges::copy_if(gapsInEvidence, std::back_inserter(gaps),
                         [&](const Coverage::Gap& gap) { return overlap(gap.evidence, kind.needs | kind.alsoUses); });
    gaps.insert(gaps.end(), judgement.gaps.begin(), judgement.gaps.end());
    // What was found does not show that there is no more.
    if (!reason.empty()) gaps.push_back({reason});
    if (judgement.findings.size() >= Rule::maxFindings)
        gaps.push_back({fmt::format("it stops at {} findings; fix those and run it again", Rule::maxFindings)});
    std::ranges::move(groupedByReason(kind.name, gaps, catalog), std::back_inserter(verdict.partlyMeasured));
}

void addGapsIfWaitedFor(std::vector<Coverage::Gap> gaps, double minShare, const RunSoFar& run, Judgement& judgement) {
    constexpr std::uint64_t minWaitNs = 250'000'000;
    // Ranks wait side by side.
    const auto waitOf = [&](const Coverage::Gap& gap) {
        return run.deliveries.totals().at(gap.loader).laterWaitNs /
               std::max(run.loaders[gap.loader].declared.worldSize, 1U);
    };
    std::uint64_t waitNs = 0;
    for (const Coverage::Gap& gap : gaps) waitNs += waitOf(gap);
    if (waitNs < minWaitNs || shareOf(waitNs, run.deliveries.spanNs()) < minShare) return;
    const std::uint64_t meanNs = waitNs / gaps.size();
    for (Coverage::Gap& gap : gaps) {
        if (2 * waitOf(gap) >= meanNs) judgement.gaps.push_back(std::move(gap));
    }
}

void addGapOfAbsentRanks(const Catalog& catalog, Judgement& judgement) {
    // The built-in loader is asked to play one rank, so only a merged run of it can lack any.
    if (catalog.isBuiltInLoader() && catalog.attribute(mergedTracesAttribute).empty()) return;
    const std::vector<std::uint32_t> absent = catalog.missingRanks();
    if (absent.empty()) return;
    std::uint32_t ranks = 0;
    for (const auto& [id, loader] : catalog.loaders) ranks = std::max(ranks, loader.worldSize);
    judgement.gaps.push_back(
        {.why = fmt::format("no loader of {} is here; {}", formatNumbered("rank", absent), howToGetAllRanks(catalog)),
         .seen = ranks - absent.size(),
         .missed = absent.size()});
}

}  // namespace loaderscope::inline findings
