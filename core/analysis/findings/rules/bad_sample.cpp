#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/statistics.h"
#include "core/analysis/findings/wording.h"
#include "core/events/event.h"

#include <algorithm>
#include <set>

namespace loaderscope {
namespace {

/// A sample fails to load, or has another shape or type than nearly all the rest.
class BadSampleRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* failed = event.as<event::SampleFailed>()) noteFailure(*failed, run.state.now);
        if (event.as<event::SampleRead>()) anyRead_ = true;
        if (const Delivery* delivery = run.deliveries.now()) {
            for (const auto& [name, field] : delivery->batch.fields)
                noteForms(delivery->batch, field, fields_[{delivery->batch.start.loader, name}]);
        }
    }

    Judgement judge(const RunSoFar&) const override {
        Judgement judgement;
        if (!failed_.empty()) judgement.findings.push_back(describeFailures());
        for (const auto& [key, field] : fields_) {
            if (std::optional<Finding> odd = describeOddOnes(key.second, field)) judgement.findings.push_back(*odd);
        }
        if (!anyRead_) judgement.whyUndecided = "no sample has been read; run at least one batch";
        return judgement;
    }

private:
    static constexpr double minAgreement = 0.99;
    /// A field with more forms than this is ragged by nature.
    static constexpr std::size_t maxForms = 8;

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

    void noteFailure(const event::SampleFailed& failure, const Moment& now) {
        if (failed_.empty()) {
            first_ = failure;
            firstAt_ = now;
        }
        const bool isNew = failed_.insert(failure.sample).second;
        if (isNew && failed_.size() > 1 && others_.size() < 4) others_.push_back({"Also", problemWith(failure)});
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

    static std::string problemWith(const event::SampleFailed& failure) {
        return Error{.cause = failure.message,
                     .file = failure.file,
                     .offsetBytes = failure.offsetBytes,
                     .sample = failure.sample}
            .message();
    }

    Finding describeFailures() const {
        Finding finding{.subject = "unreadable",
                        .severity = Severity::Error,
                        .title = failed_.size() == 1 ? fmt::format("Sample {} cannot be loaded", first_.sample)
                                                     : formatCount(failed_.size(), "sample") + " cannot be loaded",
                        .message = problemWith(first_) + ".",
                        .fix = first_.fix.empty() ? "repair the samples, or exclude them before sampling" : first_.fix,
                        .figures = {{"Samples that failed", withThreshold(formatCount(failed_.size()), "1")}},
                        .sites = {{"Failed", firstAt_}},
                        .samples = {first_.sample},
                        .file = first_.file,
                        .at = firstAt_,
                        .batch = first_.batch};
        for (auto next = failed_.begin(); next != failed_.end() && finding.samples.size() < maxListedSamples; ++next) {
            if (*next != first_.sample) finding.samples.push_back(*next);
        }
        if (failed_.size() > 1)
            finding.message += fmt::format(" In all, {} fail.", listSamples(finding.samples, failed_.size()));
        finding.figures.insert(finding.figures.end(), others_.begin(), others_.end());
        return finding;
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
        Finding finding{.subject = "field " + name,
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

    std::set<std::uint64_t> failed_;
    event::SampleFailed first_;
    Moment firstAt_;
    std::vector<FindingFigure> others_;
    std::map<std::pair<LoaderId, std::string>, Field> fields_;
    bool anyRead_ = false;
};

}  // namespace

std::unique_ptr<Rule> makeBadSampleRule() {
    return std::make_unique<BadSampleRule>();
}

}  // namespace loaderscope
