#include "core/findings/pace/load_profile.h"

#include "core/findings/wording.h"

#include <cmath>
#include <filesystem>
#include <numeric>

namespace loaderscope::inline findings {

std::string_view nameOf(ThreadActivity activity) {
    constexpr std::array<std::string_view, ElapsedTime::activities> names{
        "computing", "waiting for I/O", "waiting for the interpreter's lock", "waiting for another thread",
        "waiting for a core"};
    return names.at(std::min(static_cast<std::size_t>(activity), names.size() - 1));
}

double ElapsedTime::totalNs() const {
    return std::accumulate(byActivity.begin(), byActivity.end(), 0.0);
}

ThreadActivity ElapsedTime::mainActivity() const {
    return static_cast<ThreadActivity>(std::ranges::max_element(byActivity) - byActivity.begin());
}

std::string ElapsedTime::split() const {
    std::multimap<double, ThreadActivity, std::greater<>> byTime;
    for (std::size_t activity = 0; activity < activities; ++activity) {
        if (20 * byActivity.at(activity) > totalNs())
            byTime.emplace(byActivity.at(activity), static_cast<ThreadActivity>(activity));
    }
    std::string text;
    for (const auto& [ns, activity] : byTime) {
        text += text.empty() ? "" : ", ";
        text += byTime.size() == 1 ? std::string(nameOf(activity))
                                   : fmt::format("{} {}", formatPercent(ns / totalNs()), nameOf(activity));
    }
    return text;
}

ElapsedTime& ElapsedTime::operator+=(const ElapsedTime& other) {
    std::ranges::transform(byActivity, other.byActivity, byActivity.begin(), std::plus());
    samples += other.samples;
    return *this;
}

void LoadProfile::add(const BatchRecord& batch, std::optional<std::uint64_t> sample) {
    for (const auto& [sampled, stack] : batch.stackSamples) {
        if ((sample && sampled.sample != sample) || sampled.activity >= ThreadActivity::WaitingForCore) continue;
        ElapsedTime& time = stacks_[{sampled.stage, stack}];
        const auto weightNs = static_cast<double>(sampled.weightNs);
        const double runningNs = sampled.activity == ThreadActivity::Running ? weightNs : 0;
        const double withoutCoreNs = runningNs * batch.queuedShare();
        time.byActivity.at(static_cast<std::size_t>(sampled.activity)) += weightNs - withoutCoreNs;
        time.byActivity.at(static_cast<std::size_t>(ThreadActivity::WaitingForCore)) += withoutCoreNs;
        ++time.samples;
        squaredRunningWeights_ += runningNs * runningNs;
        ++(sampled.activity == ThreadActivity::Running ? runningSamples_ : sleepingSamples_);
    }
    if (sample || !batch.cpuNs || !batch.queuedNs) return;
    const std::uint64_t runnableNs = std::min(*batch.cpuNs + *batch.queuedNs, batch.elapsedNs());
    runnableNs_ += static_cast<double>(runnableNs - batch.hookNs());
    asleepNs_ += static_cast<double>(batch.elapsedNs() - runnableNs);
}

ElapsedTime LoadProfile::asSampled() const {
    ElapsedTime all;
    for (const auto& [key, time] : stacks_) all += time;
    return all;
}

std::map<LoadProfile::Key, ElapsedTime> LoadProfile::stacks() const {
    constexpr std::uint64_t leastSamples = 5;
    std::map<Key, ElapsedTime> scaled = stacks_;
    if (runnableNs_ == 0 || std::min(runningSamples_, sleepingSamples_) < leastSamples) return scaled;
    const ElapsedTime sampled = asSampled();
    const double seenShare = sampled.runnableNs() / sampled.totalNs();
    const double trueShare = runnableNs_ / (runnableNs_ + asleepNs_);
    // More than that is stolen time.
    if (!(seenShare > 0 && seenShare < trueShare)) return scaled;
    for (auto& [key, time] : scaled) {
        for (std::size_t index = 0; index < ElapsedTime::activities; ++index) {
            const auto activity = static_cast<ThreadActivity>(index);
            const bool isRunnable = activity == ThreadActivity::Running || activity == ThreadActivity::WaitingForCore;
            time.byActivity.at(index) *= isRunnable ? trueShare / seenShare : (1 - trueShare) / (1 - seenShare);
        }
    }
    return scaled;
}

void LoadProfile::add(const LoadProfile& other) {
    for (const auto& [key, time] : other.stacks_) stacks_[key] += time;
    runningSamples_ += other.runningSamples_;
    sleepingSamples_ += other.sleepingSamples_;
    squaredRunningWeights_ += other.squaredRunningWeights_;
    runnableNs_ += other.runnableNs_;
    asleepNs_ += other.asleepNs_;
}

ElapsedTime LoadProfile::total(std::string_view stage) const {
    ElapsedTime total;
    for (const auto& [key, time] : stacks()) {
        if (stage.empty() || key.first == stage) total += time;
    }
    return total;
}

std::vector<HotLine> LoadProfile::hotLines(const Catalog& catalog, std::string_view stage) const {
    struct Tally {
        HotLine line;
        double longestNs = 0;
    };
    std::map<std::pair<std::string_view, std::uint32_t>, Tally> byLine;
    for (const auto& [key, time] : stacks()) {
        const StackFrame* frame = stage.empty() || key.first == stage ? catalog.site(key.second) : nullptr;
        if (!frame) continue;
        Tally& tally = byLine[{frame->file, frame->line}];
        tally.line.time += time;
        if (time.totalNs() < tally.longestNs) continue;
        std::tie(tally.longestNs, tally.line.frame, tally.line.stack) = std::tuple(time.totalNs(), frame, key.second);
    }
    const double totalNs = std::max(total(stage).totalNs(), 1.0);
    std::vector<HotLine> lines;
    lines.reserve(byLine.size());
    for (const auto& [place, tally] : byLine)
        lines.emplace_back(tally.line).share = tally.line.time.totalNs() / totalNs;
    std::ranges::stable_sort(lines, std::greater(), &HotLine::share);
    return lines;
}

double LoadProfile::stolenShareOfSleep() const {
    if (asleepNs_ <= 0) return 0;
    const double deviationNs = std::sqrt(squaredRunningWeights_ * asleepNs_ / (asleepNs_ + runnableNs_));
    return std::clamp((asSampled().runnableNs() - 2 * deviationNs - runnableNs_) / asleepNs_, 0.0, 1.0);
}

void blameLines(const LoadProfile& profile, const Catalog& catalog, Finding& finding) {
    constexpr std::uint64_t leastSamples = 3;
    constexpr std::size_t mostLines = 3;
    constexpr double leastShare = 0.1;
    const std::vector<HotLine> lines = profile.hotLines(catalog);
    if (lines.empty() || lines.front().time.samples < leastSamples || lines.front().share < leastShare) return;
    std::vector<FindingSite> sites;
    for (const HotLine& line : std::span(lines).first(std::min(lines.size(), mostLines))) {
        if (line.share < leastShare) break;
        const std::string place =
            fmt::format("{}:{}", std::filesystem::path(line.frame->file).filename().native(), line.frame->line);
        if (sites.empty()) {
            finding.message += fmt::format(" The slowest line is {}, with {} of the time, mostly {}.", place,
                                           formatPercent(line.share), nameOf(line.time.mainActivity()));
        }
        finding.figures.push_back(
            {place, fmt::format("{}, mostly {}", formatPercent(line.share), nameOf(line.time.mainActivity()))});
        Moment at = finding.at;
        at.stack = line.stack;
        sites.push_back({formatPercent(line.share) + " of the time", at});
    }
    finding.sites.insert(finding.sites.begin(), sites.begin(), sites.end());
}

}  // namespace loaderscope::inline findings
