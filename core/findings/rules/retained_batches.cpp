#include "core/findings/evidence/statistics.h"
#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <set>

namespace loaderscope::inline findings {
namespace {

/// More and more delivered batches still have live storage.
class RetainedBatchesRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* freed = event.as<event::Freed>()) release(freed->block);
        if (const auto* linked = event.as<event::Linked>()) noteHolder(*linked, run.state);
        const Delivery* delivery = run.deliveries.now();
        if (!delivery) return;
        retain(delivery->batch, run);
        if (!delivery->steady) return;

        counts_.add(batches_.size(), run.deliveries.step());
        reading_ = {run.state.now, batches_.size(), bytes_, sharedBlocks_};
        if (batches_.size() > maxHealthyBatches && !isExhibitCurrent(run.state)) exhibit_ = examineOldest(run.state);
    }

    Judgement judge(const RunSoFar& run) const override {
        if (counts_.readings() < GrowthSeries::minReadings)
            return {{}, tooShort(counts_.readings(), GrowthSeries::minReadings)};
        constexpr const char* unseen = "the batches hold no tensors in memory that was recorded";
        if (withStorage_.empty()) return {{}, unseen};
        Judgement judgement;
        for (const auto& [loader, bytes] : deliveredBytes_) {
            if (!withStorage_.contains(loader) && bytes >= minWarningBytes &&
                run.deliveries.batchesOf(loader) >= minBatchesToMatter)
                judgement.gaps.push_back({.why = unseen, .loader = loader});
        }
        if (reading_.batches <= maxHealthyBatches || !counts_.growth()) return judgement;
        run.loaders.report(exhibit_.loader, describe(run.catalog), judgement.findings);
        return judgement;
    }

private:
    static constexpr std::size_t maxHealthyBatches = 8;
    static constexpr std::uint64_t minWarningBytes = 16 * MiB;
    /// Each holds a descriptor.
    static constexpr std::uint64_t minWarningSharedBlocks = 32;

    struct Claim {
        Sequence delivery = 0;
        std::uint64_t bytes = 0;
        bool isShared = false;
    };
    struct Retained {
        event::BatchBegan start;
        Moment delivered;
        std::map<NodeId, std::string> blocks;  ///< With the field in each.
    };
    struct Reading {
        Moment at;
        std::uint64_t batches = 0;
        std::uint64_t bytes = 0;
        std::uint64_t sharedBlocks = 0;
    };
    /// The oldest retained block, and what keeps it.
    struct Exhibit {
        NodeId block{};
        LoaderId loader{};
        BatchId batch{};
        std::uint64_t number = 0;
        std::string field;
        std::uint64_t bytes = 0;
        std::string holder;
        NodeId foundHolder{};          ///< The last link of a chain of Python references.
        std::string variable;          ///< A sentence about its first.
        std::uint64_t bytesInUse = 0;  ///< By the holder; 0 if unknown.
        std::vector<FindingSite> sites;
    };

    /// A block that several batches use counts for the first.
    void retain(const BatchRecord& batch, const RunSoFar& run) {
        const Moment& now = run.state.now;
        deliveredBytes_[batch.start.loader] += batch.bytes();
        for (const auto& [name, field] : batch.fields) {
            for (const BlockState* block : storageOfBatch(field.tensor, run.state)) {
                withStorage_.insert(batch.start.loader);
                const event::SpaceDeclared* space = run.catalog.space(block->allocation.space);
                const Claim claim{now.sequence, block->allocation.bytes, space && space->kind == SpaceKind::Shared};
                if (!claims_.emplace(block->allocation.block, claim).second) continue;
                Retained& retained = batches_.try_emplace(now.sequence, Retained{batch.start, now}).first->second;
                retained.blocks.emplace(block->allocation.block, name);
                bytes_ += claim.bytes;
                sharedBlocks_ += claim.isShared ? 1 : 0;
            }
        }
    }

    void release(NodeId block) {
        const auto claim = claims_.extract(block);
        if (!claim) return;
        bytes_ -= claim.mapped().bytes;
        sharedBlocks_ -= claim.mapped().isShared ? 1 : 0;
        const auto batch = batches_.find(claim.mapped().delivery);
        batch->second.blocks.erase(block);
        if (batch->second.blocks.empty()) batches_.erase(batch);
    }

    static const ObjectState* holderOf(NodeId target, const State& state) {
        for (const auto& [id, object] : state.objects) {
            const auto link = object.links.find(target);
            if (link != object.links.end() && link->second.relation != Relation::Borrows) return &object;
        }
        return nullptr;
    }

    bool isExhibitCurrent(const State& state) const {
        return batches_.begin()->second.blocks.contains(exhibit_.block) &&
               (exhibit_.foundHolder == NodeId::None || state.object(exhibit_.foundHolder));
    }

    /// A search may come after the last delivery, as when the program is paused.
    void noteHolder(const event::Linked& linked, const State& state) {
        if (batches_.size() <= maxHealthyBatches || !batches_.begin()->second.blocks.contains(linked.target)) return;
        exhibit_ = examineOldest(state);
        if (exhibit_.foundHolder != NodeId::None) reading_.at = state.now;
    }

    /// The remark begins with a size, which has grown since.
    static std::string describeVariable(const event::ObjectCreated& root) {
        const std::size_t comma = root.remark.find(", ");
        return comma == std::string::npos ? ""
                                          : fmt::format(" There, {} is {}.", root.name, root.remark.substr(comma + 2));
    }

    static void describeReferences(const ObjectState& holder, const State& state, Exhibit& exhibit) {
        constexpr int maxLinks = 32;
        const ObjectState* root = &holder;
        for (int links = 0; links < maxLinks; ++links) {
            const ObjectState* next = holderOf(root->creation.object, state);
            if (!next) break;
            root = next;
        }
        exhibit.holder = holder.creation.name;
        exhibit.foundHolder = holder.creation.object;
        exhibit.variable = describeVariable(root->creation);
        if (holder.created.stack != StackId::None) exhibit.sites.push_back({"Kept in", holder.created});
    }

    Exhibit examineOldest(const State& state) const {
        const Retained& retained = batches_.begin()->second;
        const auto held = std::ranges::find_if(
            retained.blocks, [&](const auto& entry) { return state.block(entry.first)->holders > 0; });
        const auto& [id, field] = held == retained.blocks.end() ? *retained.blocks.begin() : *held;
        const BlockState& block = *state.block(id);
        Exhibit exhibit{id,    retained.start.loader, retained.start.batch, retained.start.number,
                        field, block.allocation.bytes};
        const ObjectState* holder = holderOf(id, state);
        if (holder && holder->tensor && holder->creation.role == Role::View)
            exhibit.bytesInUse = byteCount(holder->tensor->shape, holder->tensor->dtype).value_or(0);
        if (holder && holder->creation.isFound) {
            describeReferences(*holder, state, exhibit);
        } else if (holder) {
            exhibit.holder = describeObject(holder->creation, {});
            Moment kept = holder->links.at(id).since;
            if (const ObjectState* owner = holderOf(holder->creation.object, state)) {
                exhibit.holder += ", which belongs to " + describeObject(owner->creation, {});
                kept = owner->links.at(holder->creation.object).since;
            }
            if (kept.sequence > retained.delivered.sequence) exhibit.sites.push_back({"Kept", kept});
        }
        exhibit.sites.push_back({"Received", retained.delivered});
        if (!claims_.at(id).isShared) exhibit.sites.push_back({"Allocated", block.allocated});
        return exhibit;
    }

    Finding describe(const Catalog& catalog) const {
        const bool isSmall = reading_.bytes < minWarningBytes && reading_.sharedBlocks < minWarningSharedBlocks;
        Finding finding{
            .severity = isSmall ? Severity::Note : Severity::Warning,
            .title = "Batches stay in memory after their step",
            .message = fmt::format("{} delivered batches still hold {}, and their number keeps growing. The oldest is "
                                   "field \"{}\" of batch {}{}{}.",
                                   formatCount(reading_.batches), formatBytes(reading_.bytes), exhibit_.field,
                                   exhibit_.number, exhibit_.holder.empty() ? "" : ", kept alive by ", exhibit_.holder),
            .fix = "keep a copy of the values you need, not the batch or a view into it",
            .figures = {{"Batches alive", withThreshold(formatCount(reading_.batches), formatCount(maxHealthyBatches))},
                        {"Memory held", withThreshold(formatBytes(reading_.bytes), formatBytes(minWarningBytes))}},
            .sites = exhibit_.sites,
            .at = reading_.at,
            .node = exhibit_.block,
            .batch = exhibit_.batch};
        if (exhibit_.bytesInUse > 0 && exhibit_.bytesInUse < exhibit_.bytes) {
            finding.message += fmt::format(" That view needs {}, but holds its whole buffer of {}.",
                                           formatBytes(exhibit_.bytesInUse), formatBytes(exhibit_.bytes));
        }
        if (exhibit_.foundHolder != NodeId::None) {
            const std::string_view holderName = exhibit_.holder;
            finding.title = fmt::format("Batches stay in memory, kept by {}",
                                        holderName.substr(0, std::min(holderName.find('['), holderName.find(" →"))));
            finding.message += exhibit_.variable;
            finding.figures.insert(finding.figures.begin(), {"Kept by", exhibit_.holder});
        }
        if (reading_.sharedBlocks > 0) {
            finding.figures.push_back({"Shared-memory segments", withThreshold(formatCount(reading_.sharedBlocks),
                                                                               formatCount(minWarningSharedBlocks))});
        }
        const auto isPython = [&](const FindingSite& site) { return isInPython(catalog, site.at.stack); };
        if (exhibit_.holder.find(".grad_fn") != std::string::npos) {
            finding.fix = "keep loss.item() or loss.detach(), since the tensor's graph holds its batch; evaluate under "
                          "torch.no_grad()";
        } else if (std::ranges::any_of(exhibit_.sites, isPython)) {
            finding.fix = fmt::format("{}, not a batch, a view of it or a tensor whose graph holds it; restart the "
                                      "loader instead of using itertools.cycle",
                                      keepOnlyValues);
        }
        return finding;
    }

    std::map<Sequence, Retained> batches_;  ///< By delivery.
    std::map<NodeId, Claim> claims_;
    std::uint64_t sharedBlocks_ = 0;
    std::set<LoaderId> withStorage_;
    std::map<LoaderId, std::uint64_t> deliveredBytes_;
    std::uint64_t bytes_ = 0;
    GrowthSeries counts_;
    Reading reading_;
    Exhibit exhibit_;
};

}  // namespace

extern const FindingKind retainedBatchesKind{.name = "retained-batches",
                                             .makeRule = makeRule<RetainedBatchesRule>,
                                             .needs = Evidence::Allocations | Evidence::Batches | Evidence::Layouts};

}  // namespace loaderscope::inline findings
