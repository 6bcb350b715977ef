#include "core/findings/evidence/handle_faults.h"

#include "core/findings/wording.h"

#include <set>

namespace loaderscope::inline findings {
namespace {

/// Fewer may well be meant to last as long as the program.
constexpr std::uint64_t minLeakedHandles = 10;
constexpr std::size_t maxRememberedDisposals = 1 << 14;

}  // namespace

void LeakedHandles::follow(const Event& event, const RunSoFar& run) {
    if (const auto* handle = event.as<event::HandleCreated>()) {
        Site& site = sites_[{handle->type, lineOf(run.catalog, event.stamp.stack)}];
        ++site.created;
        site.live[handle->object] = {event.stamp.process, run.state.now};
        siteOfHandle_[handle->object] = &site;
    } else if (const auto* disposal = event.as<event::HandleDisposed>()) {
        if (const auto known = siteOfHandle_.extract(disposal->object)) known.mapped()->live.erase(disposal->object);
    } else if (const auto* ended = event.as<event::ProcessEnded>()) {
        noteEnd(event.stamp.process, ended->exitCode == 0U, run.state.now);
    }
    if (!run.deliveries.isReadingDue() || run.catalog.exit) return;
    for (auto& [key, site] : sites_) {
        site.counts.read(site.live.size(), run.deliveries);
        if (site.live.empty() || site.left > 0) continue;
        site.exhibit = {site.live.begin()->first, site.live.begin()->second.created};
        site.seen = run.state.now;
    }
}

void LeakedHandles::noteEnd(std::uint32_t process, bool endedWell, const Moment& now) {
    for (auto& [key, site] : sites_) {
        std::set<std::uint64_t> steps;
        for (auto entry = site.live.begin(); entry != site.live.end();) {
            const auto [object, handle] = *entry++;
            if (handle.process != process) continue;
            site.live.erase(object);
            siteOfHandle_.erase(object);
            if (!endedWell) continue;
            if (site.left++ == 0) std::tie(site.exhibit, site.seen) = std::pair(std::pair(object, handle.created), now);
            steps.insert(handle.created.batchesDelivered);
        }
        site.stepsThatLeftSome = std::max<std::uint64_t>(site.stepsThatLeftSome, steps.size());
    }
}

void LeakedHandles::judge(const RunSoFar& run, std::vector<Finding>& findings) const {
    for (const auto& [key, site] : sites_) {
        const auto growth = site.counts.growth(minLeakedHandles, run.deliveries);
        // With no steps to go by, a program that builds something up and disposes it looks the same.
        const bool wasTidiedUp = run.catalog.exit && run.catalog.exit->exitCode == 0U && site.left == 0 &&
                                 !run.catalog.measured(Evidence::Batches);
        if ((site.left > 0 || (growth && !wasTidiedUp)) && findings.size() < Rule::maxFindings)
            findings.push_back(describe(key, site, growth, run));
    }
}

Finding LeakedHandles::describe(const SiteKey& key, const Site& site, std::optional<GrowthSeries::Growth> growth,
                                const RunSoFar& run) {
    const auto& [type, line] = key;
    const std::string where = inFunction(run.catalog, site.exhibit.second.stack);
    const std::uint64_t count = run.catalog.measured(Evidence::Batches) ? site.stepsThatLeftSome : site.left;
    Finding finding{.subject = fmt::format("handle {} {}", type, line),
                    .severity = growth || count >= minLeakedHandles ? Severity::Warning : Severity::Note,
                    .title = fmt::format("{} handles {}", type, site.left > 0 ? "are never disposed" : "pile up"),
                    .message = fmt::format("The number of {} handles that are acquired{} and not yet disposed keeps "
                                           "growing.",
                                           type, where),
                    .fix = "dispose each one when its use ends, on every path; a finalizer may run late or never",
                    .figures = {{"Acquired", formatCount(site.created)}},
                    .sites = {{"Acquired", site.exhibit.second}},
                    .at = site.seen,
                    .node = site.exhibit.first};
    if (site.left > 0) {
        finding.message = fmt::format("The program ends without disposing {} of the {} that it acquired{}.",
                                      formatCount(site.left), formatCount(site.created, type + " handle"), where);
        finding.figures.push_back({"Never disposed", formatCount(site.left)});
    }
    if (growth) {
        finding.figures.push_back({"Growth", withThreshold(formatCount(growth->rise), formatCount(minLeakedHandles))});
    }
    return finding;
}

void RepeatedDisposals::observe(const Stamp& stamp, const event::HandleDisposed& disposal, const RunSoFar& run) {
    HandleKey key{stamp.process, disposal.value, disposal.type};
    if (disposal.object != NodeId::None) {
        const ObjectState* object = run.state.object(disposal.object);
        if (!object) return;
        if (!disposed_.insert_or_assign(key, Disposed{object->creation, object->created, run.state.now}).second) return;
        oldestFirst_.push_back(std::move(key));
        if (oldestFirst_.size() <= maxRememberedDisposals) return;
        disposed_.erase(oldestFirst_.front());
        oldestFirst_.pop_front();
        hasForgotten_ = true;
        return;
    }
    // One that was never acquired may be inherited through fork, or come by a way that the binding does not report.
    const auto first = disposed_.find(key);
    mayHaveMissedOne_ |= first == disposed_.end() && hasForgotten_;
    if (first == disposed_.end()) return;
    const std::string site = fmt::format("handle {} {}", disposal.type, lineOf(run.catalog, stamp.stack));
    if (incidents_.contains(site) || incidents_.size() < Rule::maxFindings)
        ++incidents_.try_emplace(site, Incident{first->second, run.state.now}).first->second.count;
}

void RepeatedDisposals::judge(const RunSoFar& run, Judgement& judgement) const {
    if (mayHaveMissedOne_) {
        judgement.gaps.push_back(
            {fmt::format("an unknown handle was disposed, and only the last {} disposals are remembered",
                         formatCount(maxRememberedDisposals))});
    }
    for (const auto& [site, incident] : incidents_) {
        const Disposed& handle = incident.handle;
        judgement.findings.push_back(
            {.subject = site,
             .severity = Severity::Error,
             .title = fmt::format("A {} handle is disposed twice", handle.object.type),
             .message = fmt::format("The handle of {} is disposed{}, and again{}.", describeObject(handle.object, {}),
                                    inFunction(run.catalog, handle.disposed.stack),
                                    inFunction(run.catalog, incident.again.stack)),
             .fix = "give the handle one wrapper, which clears its field as it disposes it",
             .figures = {{"Such disposals", withThreshold(formatCount(incident.count), "1")}},
             .sites = {{"Disposed again", incident.again},
                       {"First disposed", handle.disposed},
                       {"Acquired", handle.created}},
             .at = incident.again,
             .node = handle.object.object,
             .batch = handle.object.batch});
    }
}

}  // namespace loaderscope::inline findings
