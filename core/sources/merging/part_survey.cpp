#include "core/sources/merging/part_survey.h"

#include "core/trace/events/event.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <future>
#include <sys/resource.h>

namespace loaderscope::inline sources {
namespace {

/// The usual limit of 1,024 is there only for select(), which nothing here uses.
void allowOpenFiles(std::size_t count) {
    constexpr rlim_t spare = 256;
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count + spare) return;
    limit.rlim_cur = std::min(limit.rlim_max, count + spare);
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::optional<LauncherTask> placeIn(const Catalog& catalog, const char* attribute, const char* countAttribute) {
    const auto numberOf = [&](const char* name) {
        return static_cast<std::uint32_t>(std::strtoul(std::string(catalog.attribute(name)).c_str(), nullptr, 10));
    };
    const LauncherTask place{numberOf(attribute), numberOf(countAttribute)};
    return place.rank < place.count && place.count > 1 ? std::optional(place) : std::nullopt;
}

void noteTime(RunPart& part, const Event& event) {
    const std::int64_t stampNs = event.stamp.timeNs;
    if (const auto* anchor = event.as<event::ClockAnchored>(); anchor && !part.clockOffsetNs)
        part.clockOffsetNs = static_cast<std::int64_t>(anchor->unixNs - static_cast<std::uint64_t>(stampNs));
    std::int64_t timeNs = 0;
    if (!part.clockOffsetNs || __builtin_add_overflow(stampNs, *part.clockOffsetNs, &timeNs) || timeNs < 0) return;
    if (!part.times) part.times = {timeNs, timeNs};
    if (stampNs != 0) part.times->endNs = std::max(part.times->endNs, timeNs);
}

void surveyPart(RunPart& part) {
    Report report = reportOnTrace(part.trace, part.path, [&](const Event& event, const RuleSet&) {
        noteTime(part, event);
        if (const auto* started = event.as<event::ProcessStarted>(); started && started->rank)
            part.hasRankedProcess = true;
    });
    Catalog& catalog = report.catalog;
    std::set<std::uint32_t> ranks;
    for (const auto& [id, loader] : catalog.loaders) {
        if (loader.worldSize <= 1) continue;
        ranks.insert(loader.rank);
        part.worldSizes.insert(loader.worldSize);
    }
    part.ranks.assign(ranks.begin(), ranks.end());
    part.name = ranks.empty() ? part.path.stem().string() : formatNumbered("rank", part.ranks);
    part.job = catalog.attribute("job");
    part.task = placeIn(catalog, taskAttribute, taskCountAttribute);
    part.node = placeIn(catalog, "node", "nodes");
    part.firstProcess = catalog.mainProcess;
    part.wasThinned = catalog.summarised.events > 0;
    part.source = std::move(catalog.source);
    part.coverage = std::move(catalog.coverage);
    part.verdict = std::move(report.verdict);
    part.cutShort = std::move(report.cutShort);
}

}  // namespace

Result<std::vector<RunPart>> surveyParts(const std::vector<std::filesystem::path>& paths,
                                         const ImportProgress& progress) {
    constexpr unsigned mostThreads = 8;
    allowOpenFiles(paths.size());
    std::vector<RunPart> parts;
    for (const std::filesystem::path& path : paths) {
        LS_ASSIGN(TraceReader trace, TraceReader::open(path));
        parts.push_back({path, std::move(trace)});
    }
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> threads(std::clamp(std::thread::hardware_concurrency(), 1U, mostThreads));
    for (std::future<void>& thread : threads) {
        thread = std::async(std::launch::async, [&] {
            for (std::size_t part = next++; part < parts.size(); part = next++) surveyPart(parts[part]);
        });
    }
    bool isStopped = false;
    for (std::future<void>& thread : threads) {
        while (thread.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
            const auto begun = static_cast<double>(std::min<std::size_t>(next, parts.size()));
            isStopped = isStopped || (progress && !progress(begun / static_cast<double>(parts.size())));
            if (isStopped) next = parts.size();
        }
        thread.get();
    }
    if (isStopped) return fail({.cause = "the merging was stopped", .kind = ErrorKind::Cancelled});
    std::ranges::stable_sort(parts, {}, [](const RunPart& part) { return part.ranks.empty() ? ~0U : part.ranks[0]; });
    return parts;
}

std::string listOfSome(std::span<const std::string> names, std::string_view separator) {
    constexpr std::size_t mostNamed = 4;
    std::string text = fmt::format("{}", fmt::join(names.first(std::min(names.size(), mostNamed)), separator));
    if (names.size() > mostNamed) text += fmt::format("{}{} more", separator, names.size() - mostNamed);
    return text;
}

}  // namespace loaderscope::inline sources
