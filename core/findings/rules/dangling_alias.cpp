#include "core/findings/evidence/incidents.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// Memory is used after its free, or past its end. Uses from one line make one finding, which shows the first of them.
class DanglingAliasRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        // The uses of a block that is freed twice belong to that finding.
        if (const auto* use = event.as<event::AccessRefused>(); use && !isFreedTwice(use->block, run))
            incidents_.note(run, [&] { return describe(*use, run); });
        if (const auto* freed = event.as<event::Freed>(); freed && isFreedTwice(freed->block, run))
            incidents_.forget(freed->block);
    }

    Judgement judge(const RunSoFar&) const override { return incidents_.judge("Such uses"); }

private:
    static bool isFreedTwice(NodeId id, const RunSoFar& run) {
        const FreedBlock* block = run.freed.find(id);
        return block && block->frees > 1;
    }

    static Finding describe(const event::AccessRefused& use, const RunSoFar& run) {
        const ObjectState* user = run.state.object(use.by);
        const std::string who = user ? describeObject(user->creation, {}) : "The program";
        const std::string_view verb = use.isWrite ? "writes" : "reads";
        const std::string_view participle = use.isWrite ? "written" : "read";
        Finding finding{.severity = Severity::Error,
                        .title = fmt::format("A buffer is {} after it is freed", participle),
                        .message = fmt::format("{} {} {} of a freed buffer.", who, verb, formatBytes(use.bytes)),
                        .fix = "share the buffer's ownership with its user, or copy the values while it lives",
                        .figures = {{"Size of the access", formatBytes(use.bytes)}},
                        .sites = {{use.isWrite ? "Written" : "Read", run.state.now}},
                        .at = run.state.now,
                        .node = use.block};

        const BlockState* live = run.state.block(use.block);
        if (const FreedBlock* freed = run.freed.find(use.block)) {
            finding.message = fmt::format("{} {} a buffer of {} that {} has already freed{}.", who, verb,
                                          formatBytes(freed->allocation.requestedBytes),
                                          describeObject(freed->first.by(), "the program"),
                                          inFunction(run.catalog, freed->first.at.stack));
            finding.figures.push_back(
                {"Since the free", formatDuration(run.state.now.timeNs - freed->first.at.timeNs)});
            finding.sites.push_back({"Freed", freed->first.at});
            finding.sites.push_back({"Allocated", freed->allocated});
            if (freed->allocation.sample) finding.samples = {*freed->allocation.sample};
        } else if (live) {
            finding.title = fmt::format("A buffer is {} past its end", participle);
            finding.message = fmt::format(
                "{} {} {} from byte {} of a buffer that has only {}.", who, verb, formatCount(use.bytes, "byte"),
                formatCount(use.address - live->allocation.address), formatCount(live->allocation.requestedBytes));
            finding.fix = "take the shape from the buffer's owner, or allocate for the whole shape";
            finding.sites.push_back({"Allocated", live->allocated});
        }

        if (!user) return finding;
        // A tensor over foreign memory is wrong where it is made, not where it is read.
        if (user->creation.type.starts_with("from_")) {
            finding.message = "A " + finding.message;
            if (!live || !live->live())
                finding.fix =
                    "clone() the tensor while the buffer lives, or hand the buffer's ownership to from_blob's deleter";
            finding.sites.insert(finding.sites.begin(), {"Aliased", user->created});
            if (live && live->live()) finding.sites.erase(finding.sites.begin() + 1);
            return finding;
        }
        if (const auto link = user->links.find(use.block);
            link != user->links.end() && link->second.relation == Relation::Borrows) {
            finding.message += " It only borrows the pointer, so it does not keep the buffer alive or in place.";
            finding.sites.insert(finding.sites.begin() + 1, {"Borrowed", link->second.since});
        }
        return finding;
    }

    Incidents incidents_;
};

}  // namespace

extern const FindingKind danglingAliasKind{
    .name = "dangling-alias", .makeRule = makeRule<DanglingAliasRule>, .needs = Evidence::Aliases};

}  // namespace loaderscope::inline findings
