#include "core/findings/evidence/handle_faults.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// A block is freed again. Blocks from one line make one finding, which shows the first of them.
class DoubleFreeRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* signal = event.as<event::SignalReceived>()) hasFaulted_ |= isFaultSignal(signal->signal);
        if (const auto* disposal = event.as<event::HandleDisposed>()) handles_.observe(event.stamp, *disposal, run);
        if (const auto* created = event.as<event::ObjectCreated>(); created && created->origin == Origin::Copy)
            firstCopies_.try_emplace(created->type.substr(0, created->type.find('<')), run.state.now);
        const auto* freed = event.as<event::Freed>();
        const FreedBlock* block = freed ? run.freed.find(freed->block) : nullptr;
        if (freed && !block && run.catalog.measured(Evidence::CheckedMemory) && lateFrees_++ == 0)
            firstLateFree_ = run.state.now;
        if (!block || block->frees < 2) return;
        const std::string line = lineOf(run.catalog, (isRecorded(*block) ? block->allocated : block->last.at).stack);
        if (!incidents_.contains(line) && incidents_.size() == maxFindings) return;

        Incident& incident = incidents_.try_emplace(line, Incident{*block}).first->second;
        if (block->frees == 2) ++incident.blocks;
        if (incident.block.allocation.block != freed->block) return;
        incident.block = *block;
        if (block->frees == 2) incident.countIfCopy(block->first);
        incident.countIfCopy(block->last);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [line, incident] : incidents_) {
            Finding& finding = judgement.findings.emplace_back(describe(line, incident, run));
            // A library that is loaded with RTLD_DEEPBIND allocates unseen, so its one free can look like a second.
            const std::vector<StackFrame>& frames = run.catalog.frames(incident.block.last.at.stack);
            if (!isRecorded(incident.block) && !hasFaulted_ && !frames.empty() && !frames.front().isUser)
                finding.severity = Severity::Note;
        }
        if (lateFrees_ > 0 && !run.catalog.lostEvents) judgement.findings.push_back(describeLateFrees(run));
        handles_.judge(run, judgement);
        return judgement;
    }

private:
    struct Incident {
        void countIfCopy(const Release& release) {
            if (release.by().origin == Origin::New) return;
            if (copies++ == 0 || release.byCreated().sequence < firstCopy.byCreated().sequence) firstCopy = release;
        }

        FreedBlock block;
        std::uint64_t blocks = 0;
        std::uint64_t copies = 0;  ///< Of the objects that freed it.
        Release firstCopy;
    };

    static bool isRecorded(const FreedBlock& block) {
        return block.allocation.bytes > 0 || block.allocated.stack != StackId::None;
    }

    Finding describe(const std::string& line, const Incident& incident, const RunSoFar& run) const {
        const FreedBlock& block = incident.block;
        const std::string size = formatBytes(block.allocation.requestedBytes);
        Finding finding{
            .subject = line,
            .severity = Severity::Error,
            .title = "A buffer is freed " + formatTimes(block.frees),
            .message = fmt::format("A buffer of {}, allocated{}, is freed {}. ", size,
                                   inFunction(run.catalog, block.allocated.stack), formatTimes(block.frees)),
            .figures = {{"Size", size}, {"Frees", withThreshold(formatCount(block.frees), "2")}},
            .sites = {{"Freed again", block.last.at}, {"First freed", block.first.at}, {"Allocated", block.allocated}},
            .at = block.last.at,
            .node = block.allocation.block,
            .batch = block.allocation.batch};
        const std::string& type = block.last.by().type;
        if (!isRecorded(block)) {
            finding.message =
                fmt::format("A buffer is freed again{}. Where it was allocated and first freed is not known, most "
                            "likely as it is under 4 KiB; record with --all-allocations to see that.",
                            inFunction(run.catalog, block.last.at.stack));
            finding.fix = "give the buffer one owner, and drop the other free";
            finding.figures.erase(finding.figures.begin());
        } else if (block.last.by().inferred && block.first.by().type == type) {
            finding.message += fmt::format("Both frees are in the destructor of {0}, so two of them hold the same "
                                           "pointer, as a {0} and its copy would.",
                                           type);
            finding.fix = fmt::format(
                "let {} hold the buffer in a std::vector or std::shared_ptr, or delete its copy constructor", type);
            if (const auto copied = firstCopies_.find(type); copied != firstCopies_.end())
                finding.sites.push_back({"First copied", copied->second});
        } else if (incident.copies > 0) {
            const Release& copy = incident.firstCopy;
            finding.message +=
                fmt::format("{} is copied {}, first{}, and each copy frees the same pointer.", copy.by().type,
                            formatTimes(incident.copies), inFunction(run.catalog, copy.byCreated().stack));
            finding.fix = fmt::format(
                "let {} hold the buffer in a std::vector or std::shared_ptr, or delete its copy constructor",
                copy.by().type);
            finding.figures.push_back({"Copies", formatCount(incident.copies)});
            finding.sites.push_back({"First copied", copy.byCreated()});
        } else {
            finding.message +=
                fmt::format("It is freed by {}, and again by {}.", describeObject(block.first.by(), "one call"),
                            describeObject(block.last.by(), "a later call"));
            finding.fix = "give the buffer one owner, and drop the other free";
        }
        if (block.staleUses > 0) {
            finding.message += fmt::format(" It is also used {} after the first free.", formatTimes(block.staleUses));
            finding.figures.push_back({"Uses after the first free", formatCount(block.staleUses)});
        }
        if (incident.blocks > 1) finding.figures.push_back({"Buffers from this line", formatCount(incident.blocks)});
        if (block.allocation.sample) finding.samples = {*block.allocation.sample};
        return finding;
    }

    Finding describeLateFrees(const RunSoFar& run) const {
        return {.subject = "forgotten blocks",
                .severity = Severity::Error,
                .title = "A buffer is freed twice",
                .message = fmt::format(
                    "A buffer is freed again{}, so long after its first free that where that was is no longer known.",
                    inFunction(run.catalog, firstLateFree_.stack)),
                .fix = "give the buffer one owner, and drop the other free",
                .figures = {{"Such frees", withThreshold(formatCount(lateFrees_), "1")}},
                .sites = {{"Freed again", firstLateFree_}},
                .at = firstLateFree_};
    }

    std::map<std::string, Incident> incidents_;
    /// Checked memory records every allocation, so a block that is not known any more has been freed before.
    std::uint64_t lateFrees_ = 0;
    Moment firstLateFree_;
    bool hasFaulted_ = false;
    std::map<std::string, Moment> firstCopies_;  ///< By type, which a stack gives without template arguments.
    RepeatedDisposals handles_;
};

}  // namespace

extern const FindingKind doubleFreeKind{
    .name = "double-free", .makeRule = makeRule<DoubleFreeRule>, .needs = Evidence::CheckedMemory};

}  // namespace loaderscope::inline findings
