#include "core/trace/events/event.h"
#include "core/views/index/holders.h"
#include "core/views/index/run_index.h"
#include "core/views/inspector/inspection.h"
#include "core/views/naming.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

constexpr std::size_t maxLinkRows = 8;
constexpr std::size_t maxMisuseSections = 3;

class NodeInspector {
public:
    NodeInspector(const RunIndex& run, NodeId node, const NodeRecord& record)
        : run_(run), node_(node), record_(record), holders_(run.holders()) {}

    Inspection inspect() && {
        const Event creation = run_.eventAt(record_.created);
        const event::Allocated* block = allocationIn(creation);
        // Its batch may have become known since it was allocated.
        if (block) describeBlock(run_.state().block(node_) ? run_.state().block(node_)->allocation : *block);
        const auto* object = creation.as<event::ObjectCreated>();
        if (object) describeObject(*object);
        const bool isFound = object && object->isFound;
        addWhyAlive(block != nullptr);
        add(inspectStack(run_, block ? "Allocated at" : isFound ? "Set at" : "Created at", creation.stamp.stack));
        if (record_.ended && *record_.ended <= run_.cursor() && !isFound)
            add(inspectStack(run_, block ? "Freed at" : "Destroyed at", run_.eventAt(*record_.ended).stamp.stack));
        addMisuses();
        return std::move(inspection_);
    }

private:
    void add(InspectionSection section) {
        if (!section.rows.empty() || !section.text.empty()) inspection_.sections.push_back(std::move(section));
    }

    bool alive() const {
        return record_.created <= run_.cursor() && (!record_.ended || *record_.ended > run_.cursor());
    }

    InspectionRow lifeRow() const {
        if (record_.created > run_.cursor()) return {"At the cursor", "not made yet"};
        const std::int64_t endNs = alive() ? run_.state().now.timeNs : record_.endedNs;
        const std::string span = spanName(endNs - record_.createdNs, run_.catalog().hasClock());
        if (!alive()) return {"Lived for", span};
        if (!run_.catalog().measured(Evidence::Batches)) return {"Alive for", span};
        const std::size_t batches =
            run_.history().deliveriesUpTo(run_.cursor()) - run_.history().deliveriesUpTo(record_.created);
        return {"Alive for", fmt::format("{}, {}", span, formatCount(batches, "batch", "batches"))};
    }

    void addBatchRow(InspectionSection& section, BatchId id) const {
        const BatchLife* batch = run_.history().batch(id);
        if (!batch) return;
        const std::string worker = batch->start.worker ? fmt::format(", worker {}", *batch->start.worker) : "";
        section.rows.push_back(
            {"Came from", fmt::format("batch {}{}", batch->start.number, worker), Selection::ofBatch(id)});
    }

    void describeBlock(const event::Allocated& block) {
        inspection_.title = fmt::format("Buffer #{}, {}", fmt::underlying(node_), formatBytes(block.bytes));
        const event::SpaceDeclared* space = run_.catalog().space(block.space);
        const bool lacksRequest = space && space->lacksRequests;
        InspectionSection facts{
            .rows = {{"Memory", spaceName(run_.catalog(), block.space)},
                     {"Address", fmt::format("{:#x}", block.address)},
                     {"Requested", lacksRequest ? "unknown" : formatCount(block.requestedBytes) + " B"}}};
        if (const AccountOwner* owner = run_.owners().ownerOf(node_)) {
            const bool isInferred = run_.owners().account.holdings.at(node_).isInferred;
            facts.rows.insert(facts.rows.begin(),
                              {{"Owner", owner->title(), Selection::ofOwner(owner->key)},
                               {"Role", fmt::format("{}{}", nameOf(owner->role), isInferred ? ", inferred" : "")}});
        }
        for (const Holders::Entry& entry : holders_.of(node_)) {
            const auto& tensor = run_.state().object(entry.holder)->tensor;
            if (tensor && facts.rows.size() < maxLinkRows)
                facts.rows.push_back({"Holds", tensorName(*tensor), Selection::ofNode(entry.holder)});
        }
        addBatchRow(facts, block.batch);
        facts.rows.push_back(lifeRow());
        if (block.preexisting) facts.rows.push_back({"Allocated", "before the record starts"});
        if (lacksRequest) facts.rows.push_back({"Stream", "unknown"});
        if (space && space->lacksPools) facts.rows.push_back({"Pool", "unknown"});
        if (block.stream != 0) facts.rows.push_back({"Belongs to", streamName(block.stream)});
        if (const auto segment = run_.state().segments.find(block.segment);
            segment != run_.state().segments.end() && segment->second.privatePool != 0)
            facts.rows.push_back({"In", poolName(segment->second.privatePool)});
        if (const BlockState* now = run_.state().block(node_); now && now->live() && now->freeDeferred)
            facts.text = "The program has let go of it, but another stream still uses it.";
        add(std::move(facts));
        addSamples(block);
    }

    void addSamples(const event::Allocated& block) {
        const std::optional<BatchDetail> batch = queryBatch(run_, block.batch);
        if (!batch) return;
        std::vector<const SlotDetail*> slots;
        if (const SlotDetail* slot = block.sample ? batch->slotOf(*block.sample) : nullptr) slots.push_back(slot);
        for (const Holders::Entry& entry : holders_.of(node_)) {
            const auto& tensor = run_.state().object(entry.holder)->tensor;
            if (!slots.empty() || !tensor || tensor->batch != block.batch) continue;
            for (std::size_t slot = 0; slot < std::min(tensor->samples.size(), batch->slots.size()); ++slot) {
                if (tensor->samples[slot].block == node_) slots.push_back(&batch->slots[slot]);
            }
        }
        InspectionSection section{.heading = "Filled from " + formatCount(slots.size(), "sample")};
        for (const SlotDetail* slot : slots) {
            const event::SampleRead& read = slot->read;
            if (section.rows.size() == maxLinkRows / 2) break;
            std::string place = read.file.substr(read.file.rfind('/') + 1);
            if (read.offsetBytes) place += " + " + formatCount(*read.offsetBytes);
            section.rows.push_back({fmt::format("#{}", read.sample), place.empty() ? "in memory" : place,
                                    Selection::ofSlot(read.batch, read.slot)});
        }
        add(std::move(section));
    }

    void describeObject(const event::ObjectCreated& object) {
        inspection_.title = objectName(object);
        InspectionSection facts{.text = object.remark == object.type ? "" : object.remark,
                                .rows = {{"Type", object.type}}};
        if (object.origin != Origin::New) {
            facts.rows.push_back({object.origin == Origin::Copy ? "Copy of" : "Moved from",
                                  nodeName(run_, object.source), Selection::ofNode(object.source)});
        }
        const ObjectState* state = run_.state().object(node_);
        if (state && state->tensor) {
            facts.rows.push_back({"Shape", tensorName(*state->tensor)});
            if (!state->tensor->strides.empty()) facts.rows.push_back({"Strides", formatShape(state->tensor->strides)});
            if (!state->tensor->layout.empty()) facts.rows.push_back({"Sample layout", state->tensor->layout});
            facts.rows.push_back({"Contiguous", state->tensor->contiguous ? "yes" : "no"});
        }
        addBatchRow(facts, object.batch);
        facts.rows.push_back(object.isFound ? InspectionRow{"Seen at", formatDuration(record_.createdNs)} : lifeRow());
        add(std::move(facts));
        if (!state) return;
        InspectionSection held{.heading =
                                   object.isFound ? "Leads to" : "Holds " + formatCount(state->links.size(), "item")};
        for (const auto& [target, link] : state->links) {
            if (held.rows.size() < maxLinkRows)
                held.rows.push_back(
                    {std::string(verbFor(link.relation)), nodeName(run_, target), Selection::ofNode(target)});
        }
        add(std::move(held));
    }

    void addReferences(const std::vector<Holders::Entry>& chain, const ObjectState& root, bool isBlock,
                       InspectionSection section) {
        if (chain.empty()) return;
        section.text = fmt::format("It is reached from {} ({}).", root.creation.name, root.creation.remark);
        for (const Holders::Entry& entry : chain) {
            const event::ObjectCreated& holder = run_.state().object(entry.holder)->creation;
            if (section.rows.size() < 2 * maxLinkRows)
                section.rows.push_back({holder.type, holder.name, Selection::ofNode(entry.holder)});
        }
        std::ranges::reverse(section.rows);
        add(std::move(section));
        if (isBlock) add(inspectStack(run_, "Kept in", run_.state().object(chain.front().holder)->created.stack));
    }

    void addWhyAlive(bool isBlock) {
        if (!alive()) return;
        InspectionSection section{.heading = "Why is this alive?"};
        const std::vector<Holders::Entry> chain = holders_.whyAlive(node_);
        if (InspectionSection byOwner = explainByOwner(run_, node_); chain.empty() && !byOwner.rows.empty())
            return add(std::move(byOwner));
        if (!run_.catalog().measured(Evidence::Ownership) && !run_.catalog().measured(Evidence::Processes)) {
            section.text = "Not measured: this run declared no owners.";
            return add(std::move(section));
        }
        const ObjectState* root = run_.state().object(chain.empty() ? node_ : chain.back().holder);
        if (root && root->creation.isFound) return addReferences(chain, *root, isBlock, std::move(section));
        for (const Holders::Entry& entry : chain) {
            if (section.rows.size() == maxLinkRows) break;
            const char* passive = entry.relation == Relation::Owns ? "owned by" : "shared by";
            section.rows.push_back({fmt::format("{}{}{}", section.rows.empty() ? "" : "which is ", passive,
                                                entry.inferred ? " (inferred)" : ""),
                                    nodeName(run_, entry.holder), Selection::ofNode(entry.holder)});
        }
        if (section.rows.empty() && isBlock && run_.catalog().measured(Evidence::Processes))
            section.text = "It has not been freed. No count of memory has seen it, nor another block from its stack.";
        else if (section.rows.empty())
            section.text = isBlock ? "No object holds it, and it has not been freed."
                                   : "No other object holds it: it is a variable of the program.";
        add(std::move(section));
    }

    void addMisuses() {
        std::vector<Sequence> misuses = run_.range().misusesOf(node_);
        misuses.resize(std::min(misuses.size(), maxMisuseSections));
        for (const Sequence sequence : misuses) {
            const Event event = run_.eventAt(sequence);
            add(inspectStack(run_, event.as<event::Freed>() ? "Freed again at" : "Misused at", event.stamp.stack));
        }
    }

    const RunIndex& run_;
    NodeId node_;
    const NodeRecord& record_;
    const Holders& holders_;
    Inspection inspection_;
};

}  // namespace

Inspection inspectNode(const RunIndex& run, NodeId node) {
    const std::optional<NodeRecord> record = run.node(node);
    if (!record) return {"Unknown", {{.text = "This was made before the trace starts."}}};
    return NodeInspector(run, node, *record).inspect();
}

}  // namespace loaderscope::inline views
