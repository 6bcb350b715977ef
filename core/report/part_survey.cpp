#include "core/report/part_survey.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <future>
#include <set>
#include <sys/resource.h>

namespace loaderscope {
namespace {

/// The usual limit of 1,024 is there only for select(), which nothing here uses.
void allowOpenFiles(std::size_t count) {
    constexpr rlim_t spare = 256;
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count + spare) return;
    limit.rlim_cur = std::min(limit.rlim_max, count + spare);
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

void surveyPart(RunPart& part) {
    Report report = reportOnTrace(part.trace, part.path);
    const Catalog& catalog = report.catalog;
    std::set<std::uint32_t> ranks;
    for (const auto& [id, loader] : catalog.loaders) {
        if (loader.worldSize > 1) ranks.insert(loader.rank);
    }
    part.ranks.assign(ranks.begin(), ranks.end());
    part.name = ranks.empty() ? part.path.stem().string() : formatNumbered("rank", part.ranks);
    const auto numberOf = [&](const char* name) {
        return static_cast<std::uint32_t>(std::strtoul(std::string(catalog.attribute(name)).c_str(), nullptr, 10));
    };
    if (numberOf(taskAttribute) < numberOf(taskCountAttribute))
        part.taskOfCount = {numberOf(taskAttribute), numberOf(taskCountAttribute)};
    part.wasThinned = catalog.summarised.events > 0;
    part.verdict = std::move(report.verdict);
    part.cutShort = std::move(report.cutShort);
}

Result<void> checkOfOneRun(const std::vector<RunPart>& parts) {
    std::map<std::uint32_t, const RunPart*> holders;
    for (const RunPart& part : parts) {
        for (const std::uint32_t rank : part.ranks) {
            if (const auto [holder, isFirst] = holders.emplace(rank, &part); !isFirst) {
                return fail(
                    {.cause = fmt::format("it holds rank {}, and so does {}", rank, holder->second->path.native()),
                     .fix = "name the traces of one run only; `loaderscope compare` is for two runs",
                     .file = part.path});
            }
        }
    }
    return {};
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
    LS_TRY(checkOfOneRun(parts));
    return parts;
}

}  // namespace loaderscope
