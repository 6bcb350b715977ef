#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// An exception ends the program while the model has a batch.
class StepFailedRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const auto* failed = event.as<event::StepFailed>();
        if (!failed || findings_.size() == maxFindings) return;
        Finding finding = describe(*failed, run);
        // Ranks that fail at one line have one fault, and the first to fail is the likeliest to hold its cause.
        if (std::ranges::count(findings_, finding.subject, &Finding::subject) == 0)
            findings_.push_back(std::move(finding));
    }

    Judgement judge(const RunSoFar& run) const override {
        // A test runner or a notebook keeps an exception that it has shown, and goes on.
        const auto& exit = run.catalog.exit;
        return {exit && isFailure(*exit) ? findings_ : std::vector<Finding>()};
    }

private:
    static void addBatch(const event::StepFailed& failed, const RecentBatches::Batch& batch, Finding& finding) {
        const std::string name = fmt::format("batch {} of epoch {}", batch.start.number, batch.start.epoch);
        finding.loader = batch.start.loader;
        if (failed.mayBeAhead) {
            finding.message += fmt::format(" That was near {}, but a wrapper may have read ahead, so which "
                                           "batch the model had is not known.",
                                           name);
            return;
        }
        finding.title += fmt::format(" on batch {}", batch.start.number);
        finding.message += fmt::format(
            " {} {}{}.", failed.isArgument ? "The failing call was given" : "The loop had last taken", name,
            batch.samples.empty() ? "" : ", which holds " + listSamples(batch.samples, batch.samples.size()));
        finding.samples = batch.samples;
        finding.samples.resize(std::min(finding.samples.size(), maxListedSamples));
        finding.batch = batch.start.batch;
        finding.at = batch.delivered;
        finding.fix = "look at that batch's values: run it again under `loaderscope debug`, and go to that batch";
    }

    Finding describe(const event::StepFailed& failed, const RunSoFar& run) const {
        const Moment now = run.state.now;
        Finding finding{
            .subject = lineOf(run.catalog, now.stack),
            .severity = Severity::Error,
            .title = "The training step fails",
            .message =
                fmt::format("An exception ends the program{}: {}.", inFunction(run.catalog, now.stack), failed.message),
            .fix = "run it again under `loaderscope debug`, and step through the last batches",
            .sites = {{"Raised", now}},
            .at = now,
            .possibleCauses = {"gpu-out-of-memory", "index-out-of-range", "bad-sample", "worker-died",
                               "shared-memory-pressure", "descriptor-growth", "uneven-ranks", "hang", "crash"},
            .onlyIfUnexplained = true};
        if (const RecentBatches::Batch* batch = run.recent.find(failed.batch)) addBatch(failed, *batch, finding);
        if (failed.isFromKernel) {
            finding.message += " A CUDA error can surface late, so an earlier line or batch may have caused it.";
            finding.fix = "set CUDA_LAUNCH_BLOCKING=1 to get the true line and batch; then " + finding.fix;
        }
        return finding;
    }

    std::vector<Finding> findings_;
};

}  // namespace

extern const FindingKind stepFailedKind{
    .name = "step-failed", .makeRule = makeRule<StepFailedRule>, .needs = Evidence::Exceptions};

}  // namespace loaderscope::inline findings
