#pragma once

#include "core/datasets/check/notes/sample_list.h"

#include <algorithm>
#include <optional>

namespace loaderscope::inline datasets {

/// Which samples have which form, such as a type or a shape. Forms past the first few are lumped together, so the usual
/// one is missed if that many others come before it, but no sample is ever wrongly called odd.
template <class Form> class FormTally {
public:
    static constexpr std::size_t mostForms = 64;

    struct Odd {
        Form usual;
        Form first;  ///< Of the odd sample with the lowest index.
        SampleList samples;
    };

    void add(const Form& form, std::uint64_t sample) { listFor(form, sample).add(sample); }

    /// `firstSample` is added to the other's indices.
    void merge(const FormTally& other, std::uint64_t firstSample) {
        for (const Entry& entry : other.entries_)
            listFor(entry.form, firstSample + entry.firstSample).merge(entry.samples, firstSample);
        if (const std::optional<Entry>& rest = other.rest_)
            listOfRest(rest->form, firstSample + rest->firstSample).merge(rest->samples, firstSample);
    }

    /// The samples without the commonest form, if there are some and at least this share of all has it.
    std::optional<Odd> oddOnes(double leastAgreement) const {
        if (entries_.size() < 2) return std::nullopt;
        const Entry& usual = *std::min_element(entries_.begin(), entries_.end(), isCommoner);
        SampleList odd;
        const Entry* first = nullptr;
        const auto take = [&](const Entry& entry) {
            if (&entry == &usual) return;
            odd.merge(entry.samples);
            if (!first || entry.firstSample < first->firstSample) first = &entry;
        };
        std::for_each(entries_.begin(), entries_.end(), take);
        if (rest_) take(*rest_);
        const auto agreeing = static_cast<double>(usual.samples.count());
        if (agreeing / (agreeing + odd.count()) < leastAgreement) return std::nullopt;
        return Odd{usual.form, first->form, std::move(odd)};
    }

private:
    struct Entry {
        Form form;
        std::uint64_t firstSample = 0;
        SampleList samples;
        LOADERSCOPE_FIELDS(form, firstSample, samples)
    };

    static bool isCommoner(const Entry& left, const Entry& right) {
        return left.samples.count() != right.samples.count() ? left.samples.count() > right.samples.count()
                                                             : left.firstSample < right.firstSample;
    }

    SampleList& listFor(const Form& form, std::uint64_t sample) {
        for (Entry& entry : entries_) {
            if (entry.form != form) continue;
            entry.firstSample = std::min(entry.firstSample, sample);
            return entry.samples;
        }
        if (entries_.size() < mostForms) return entries_.emplace_back(Entry{form, sample}).samples;
        return listOfRest(form, sample);
    }

    SampleList& listOfRest(const Form& form, std::uint64_t sample) {
        if (!rest_) rest_.emplace();
        if (rest_->samples.count() == 0 || sample < rest_->firstSample) {
            rest_->form = form;
            rest_->firstSample = sample;
        }
        return rest_->samples;
    }

    std::vector<Entry> entries_;
    std::optional<Entry> rest_;  ///< With the form of its first sample.

public:
    LOADERSCOPE_FIELDS(entries_, rest_)
};

}  // namespace loaderscope::inline datasets
