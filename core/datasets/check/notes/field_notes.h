#pragma once

#include "core/datasets/check/notes/check_note.h"
#include "core/datasets/check/notes/form_tally.h"
#include "core/datasets/sample.h"

#include <map>

namespace loaderscope::inline datasets {

/// Finds fields that are not finite, and samples whose fields differ from nearly all the others'.
class FieldNotes {
public:
    /// Of more fields than this, those whose names sort first are followed.
    static constexpr std::size_t mostFields = 1024;
    /// Merging more samples than this at once may lump forms together that adding them would not.
    static constexpr std::size_t mostSamplesMerged = FormTally<Shape>::mostForms;

    void add(const Sample& sample);
    /// `firstSample` is added to the other's indices.
    void merge(const FieldNotes& other, std::uint64_t firstSample = 0);
    /// Without their files.
    std::vector<CheckNote> notes() const;

private:
    struct Tallies {
        SampleList withNan;
        SampleList withInfinity;
        FormTally<std::string> types;
        FormTally<Shape> shapes;
        FormTally<std::size_t> ranks;
        FormTally<std::string> colours;
        FormTally<std::string> soundForms;
        SampleList deepGrey;
        SampleList opaque;
        LOADERSCOPE_FIELDS(withNan, withInfinity, types, shapes, ranks, colours, soundForms, deepGrey, opaque)

        void addContent(const Field& field, std::uint64_t sample);
    };

    /// Null for a field that is not followed.
    Tallies* talliesOf(const std::string& field);
    static void addNotes(const std::string& field, const Tallies& tallies, std::vector<CheckNote>& notes);

    std::map<std::string, Tallies> fields_;
    FormTally<std::vector<std::string>> names_;  ///< Sorted.

public:
    LOADERSCOPE_FIELDS(fields_, names_)
};

}  // namespace loaderscope::inline datasets
