#include "core/findings/evidence/load_failures.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/evidence/swallowed_reads.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

/// A sample fails to load, holds NaN or infinity, or has another shape or type than nearly all the rest.
class BadSampleRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        for (const LoadFailure& failure : loadFailures_.observe(event, run)) addFailure(failure, run, failures_);
        swallowed_.observe(event, run);
        if (const auto* seen = event.as<event::NonFiniteSeen>()) noteValue(*seen, run);
        if (const auto* ready = event.as<event::BatchReady>()) {
            if (const BatchRecord* batch = run.deliveries.inFlight(ready->batch))
                samplesRead_[run.loaders[batch->start.loader].group] += batch->samples.size();
        }
        if (event.as<event::SampleRead>()) anyRead_ = true;
        if (const Delivery* delivery = run.deliveries.now()) {
            for (const auto& [name, field] : delivery->batch.fields)
                noteForms(delivery->batch, field, fields_[{delivery->batch.start.loader, name}]);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        reportFailures(run, judgement.findings);
        swallowed_.report(run, judgement.findings);
        for (const auto& [key, flaw] : flaws_) {
            const auto& [loader, field, isNan] = key;
            const auto read = samplesRead_.find(loader);
            const double share = read == samplesRead_.end() ? 0 : shareOf(flaw.count, read->second);
            // Infinity in many samples is a mask.
            if (isNan || share <= maxFlawedShare || flaw.samples.size() == 1)
                run.loaders.report(loader, describeFlaw(field, isNan, flaw, share), judgement.findings);
        }
        for (const auto& [key, field] : fields_) {
            if (std::optional<Finding> odd = describeOddOnes(key.second, field))
                run.loaders.report(key.first, std::move(*odd), judgement.findings);
        }
        if (!anyRead_) judgement.whyUndecided = "no sample has been read; run at least one batch";
        return judgement;
    }

private:
    static constexpr double minAgreement = 0.99;
    /// A field with more forms than this is ragged by nature.
    static constexpr std::size_t maxForms = 8;

    /// NaN in more samples than this most likely marks missing values.
    static constexpr double maxFlawedShare = 0.2;

    struct Failures {
        std::set<std::uint64_t> samples;
        event::SampleFailed first;
        event::BatchBegan firstBatch;
        Moment firstAt;
        std::vector<FindingFigure> others;
    };
    struct Flaw {
        std::uint64_t count = 0;
        std::set<std::uint64_t> samples;
        event::BatchBegan firstBatch;
        Moment firstAt;
        std::uint64_t wholeBatches = 0;  ///< In which the value could not be put down to a sample.
    };
    struct Form {
        DType dtype{};
        Shape extent;
        Moment first;
        BatchId firstBatch{};
        std::uint64_t count = 0;
        std::set<std::uint64_t> samples;
    };
    struct Field {
        std::vector<Form> forms;
        std::uint64_t count = 0;
    };

    static event::BatchBegan startOf(BatchId id, const RunSoFar& run) {
        const BatchState* batch = run.state.batch(id);
        return batch ? batch->start : event::BatchBegan{id};
    }

    static void addFailure(const LoadFailure& failure, const RunSoFar& run, std::map<LoaderId, Failures>& all) {
        const LoaderId group = run.loaders[failure.batch.loader].group;
        Failures& known = all.try_emplace(group, Failures{{}, failure.what, failure.batch, failure.at}).first->second;
        const bool isNew = known.samples.insert(failure.what.sample).second;
        if (isNew && known.samples.size() > 1 && known.others.size() < 4)
            known.others.push_back({"Also", problemWith(failure.what)});
    }

    void reportFailures(const RunSoFar& run, std::vector<Finding>& findings) const {
        std::map<LoaderId, Failures> met = failures_;
        for (const LoadFailure& failure : loadFailures_.awaited()) addFailure(failure, run, met);
        for (const auto& [loader, failures] : met) run.loaders.report(loader, describeFailures(failures), findings);

        std::map<LoaderId, Failures> unasked;
        for (const LoadFailure& failure : loadFailures_.unasked()) addFailure(failure, run, unasked);
        for (const auto& [loader, failures] : unasked) {
            if (met.contains(loader)) continue;
            Finding finding = describeFailures(failures);
            finding.severity = Severity::Note;
            finding.message += " A worker was loading ahead, and the loop has not asked for a batch since.";
            run.loaders.report(loader, std::move(finding), findings);
        }
    }

    void noteValue(const event::NonFiniteSeen& seen, const RunSoFar& run) {
        const event::BatchBegan batch = startOf(seen.batch, run);
        Flaw& flaw = flaws_
                         .try_emplace({run.loaders[batch.loader].group, seen.field, seen.isNan},
                                      Flaw{0, {}, batch, run.state.now})
                         .first->second;
        if (seen.sample == UINT64_MAX) {
            const BatchRecord* record = run.deliveries.inFlight(seen.batch);
            flaw.count += record ? record->samples.size() : 1;
            ++flaw.wholeBatches;
            return;
        }
        ++flaw.count;
        if (flaw.samples.size() < maxListedSamples) flaw.samples.insert(seen.sample);
    }

    static void noteForms(const BatchRecord& batch, const BatchRecord::Field& described, Field& field) {
        const event::TensorDescribed& tensor = described.tensor;
        if (!isNumeric(tensor.dtype)) return;
        for (std::size_t slot = 0; slot < tensor.samples.size() && field.forms.size() <= maxForms; ++slot) {
            const Shape& extent = tensor.samples[slot].extent;
            auto form = std::ranges::find_if(
                field.forms, [&](const Form& known) { return known.dtype == tensor.dtype && known.extent == extent; });
            if (form == field.forms.end())
                form = field.forms.insert(form, {tensor.dtype, extent, described.collated, tensor.batch});
            ++form->count;
            ++field.count;
            const BatchRecord::Sample* sample = batch.sampleIn(slot);
            if (sample && form->samples.size() < maxListedSamples) form->samples.insert(sample->index);
        }
    }

    static std::vector<std::uint64_t> suspectsOf(const event::SampleFailed& failure) {
        std::vector<std::uint64_t> all{failure.sample};
        all.insert(all.end(), failure.suspects.begin(), failure.suspects.end());
        return all;
    }

    static std::string problemWith(const event::SampleFailed& failure) {
        Error error{.cause = failure.message, .file = failure.file, .offsetBytes = failure.offsetBytes};
        if (!failure.suspects.empty())
            error.cause =
                fmt::format("among {}: {}", listSamples(suspectsOf(failure), failure.suspects.size() + 1), error.cause);
        else if (!failure.key.empty())
            error.cause = fmt::format("sample \"{}\": {}", failure.key, error.cause);
        else
            error.sample = failure.sample;
        return error.message();
    }

    static FindingFigure firstSeenIn(const event::BatchBegan& batch) {
        return {"First in", fmt::format("batch {}, epoch {}{}", batch.number, batch.epoch,
                                        batch.worker ? fmt::format(", worker {}", *batch.worker) : "")};
    }

    static Finding describeFailures(const Failures& failures) {
        const event::SampleFailed& first = failures.first;
        const std::size_t count = failures.samples.size();
        const std::string who = !first.suspects.empty() ? formatCount(count, "batch", "batches")
                                : count > 1             ? formatCount(count, "sample")
                                : first.key.empty()     ? fmt::format("Sample {}", first.sample)
                                                        : fmt::format("Sample \"{}\"", first.key);
        Finding finding{.subject = "unreadable ",
                        .severity = Severity::Error,
                        .title = who + " cannot be loaded",
                        .message = problemWith(first) + ".",
                        .fix = first.fix.empty() ? "repair the samples, or exclude them before sampling" : first.fix,
                        .figures = {{"Samples that failed", withThreshold(formatCount(count), "1")},
                                    firstSeenIn(failures.firstBatch)},
                        .sites = {{"Failed", failures.firstAt}},
                        .samples = suspectsOf(first),
                        .file = first.file,
                        .at = failures.firstAt,
                        .batch = first.batch};
        for (const std::uint64_t sample : failures.samples) {
            if (sample != first.sample && finding.samples.size() < maxListedSamples) finding.samples.push_back(sample);
        }
        if (count > 1 && first.suspects.empty() && first.key.empty())
            finding.message += fmt::format(" In all, {} fail.", listSamples(finding.samples, count));
        finding.figures.insert(finding.figures.end(), failures.others.begin(), failures.others.end());
        return finding;
    }

    static Finding describeFlawedBatches(const std::string& field, std::string_view value, const Flaw& flaw,
                                         double share) {
        const bool isCommon = share > maxFlawedShare && flaw.wholeBatches > 1;
        const std::string batches = formatCount(flaw.wholeBatches, "batch", "batches");
        return {.subject = fmt::format("{} in {} ", value, field),
                .severity = isCommon ? Severity::Note : Severity::Error,
                .title = fmt::format("There is {} in {}", value, batches),
                .message = fmt::format("Field \"{}\" has {} in {}, in a place that belongs to no one sample.{}", field,
                                       value, batches, isCommon ? " If that marks missing values, all is well." : ""),
                .fix = "look at the code that makes the field for a whole batch, such as the collate_fn",
                .figures = {firstSeenIn(flaw.firstBatch)},
                .at = flaw.firstAt,
                .batch = flaw.firstBatch.batch};
    }

    static Finding describeFlaw(const std::string& field, bool isNan, const Flaw& flaw, double share) {
        const std::string_view value = isNan ? "NaN" : "infinity";
        if (flaw.samples.empty()) return describeFlawedBatches(field, value, flaw, share);
        const std::vector<std::uint64_t> samples(flaw.samples.begin(), flaw.samples.end());
        const bool isCommon = share > maxFlawedShare && samples.size() > 1;
        return {.subject = fmt::format("{} in {} ", value, field),
                .severity = isCommon ? Severity::Note : Severity::Error,
                .title = isCommon             ? fmt::format("Many samples hold {}", value)
                         : samples.size() > 1 ? fmt::format("{} hold {}", formatCount(samples.size(), "sample"), value)
                                              : fmt::format("Sample {} holds {}", samples.front(), value),
                .message =
                    fmt::format("Field \"{}\" has {} in {}.{}", field, value, listSamples(samples, samples.size()),
                                isCommon ? " If that marks missing values, all is well." : ""),
                .fix = "repair those samples or the transform that makes the value, or exclude them before sampling",
                .figures = {{"Samples read with it", fmt::format("{} ({:.1f}%)", formatCount(flaw.count), 100 * share)},
                            firstSeenIn(flaw.firstBatch)},
                .samples = samples,
                .at = flaw.firstAt,
                .batch = flaw.firstBatch.batch};
    }

    static std::string describeForm(const Form& form) {
        return fmt::format("{} {}", nameOf(form.dtype), formatShape(form.extent));
    }

    /// A note, since the loader could still collate them.
    static std::optional<Finding> describeOddOnes(const std::string& name, const Field& field) {
        if (field.forms.size() < 2 || field.forms.size() > maxForms) return std::nullopt;
        const auto usual = std::ranges::max_element(field.forms, {}, &Form::count);
        const double agreement = shareOf(usual->count, field.count);
        if (agreement < minAgreement) return std::nullopt;

        const Form& odd = usual == field.forms.begin() ? field.forms[1] : field.forms[0];
        Finding finding{.subject = fmt::format("field {} ", name),
                        .severity = Severity::Note,
                        .title = fmt::format("Field \"{}\" has an odd shape in a few samples", name),
                        .fix = "convert those samples to the usual shape and type, or exclude them",
                        .figures = {{"Samples that agree", withThreshold(fmt::format("{:.1f}%", 100 * agreement),
                                                                         formatPercent(minAgreement))}},
                        .sites = {{"Collated", odd.first}},
                        .at = odd.first,
                        .batch = odd.firstBatch};
        for (const Form& form : field.forms) {
            if (&form != &*usual)
                finding.samples.insert(finding.samples.end(), form.samples.begin(), form.samples.end());
        }
        finding.message =
            fmt::format("Field \"{}\" is {} in nearly every sample, but not in {}. The first is {}.", name,
                        describeForm(*usual), listSamples(finding.samples, finding.samples.size()), describeForm(odd));
        return finding;
    }

    LoadFailures loadFailures_;
    SwallowedReads swallowed_;
    std::map<LoaderId, Failures> failures_;
    std::map<std::tuple<LoaderId, std::string, bool>, Flaw> flaws_;
    std::map<LoaderId, std::uint64_t> samplesRead_;
    std::map<std::pair<LoaderId, std::string>, Field> fields_;
    bool anyRead_ = false;
};

}  // namespace

extern const FindingKind badSampleKind{.name = "bad-sample",
                                       .makeRule = makeRule<BadSampleRule>,
                                       .needs = Evidence::Samples,
                                       .alsoUses = Evidence::Batches | Evidence::Layouts | Evidence::Values};

}  // namespace loaderscope::inline findings
