#include "core/datasets/check/notes/field_notes.h"

#include "core/base/units.h"
#include "core/datasets/field_summary.h"
#include "core/datasets/images/image.h"
#include "core/datasets/media.h"
#include "core/datasets/sounds/clip.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

constexpr double nearlyAll = 0.95;
constexpr std::size_t longestFieldName = 256;

struct NonFinite {
    bool nan = false;
    bool infinity = false;
};

/// Without its sign, a NaN's bits are above infinity's.
template <class Bits> NonFinite findNonFinite(ByteSpan data, Bits infinity) {
    constexpr Bits withoutSign = std::numeric_limits<Bits>::max() >> 1;
    NonFinite found;
    for (std::size_t at = 0; at + sizeof(Bits) <= data.size(); at += sizeof(Bits)) {
        const Bits magnitude = loadUnaligned<Bits>(data.data() + at) & withoutSign;
        if (magnitude >= infinity) (magnitude == infinity ? found.infinity : found.nan) = true;
    }
    return found;
}

NonFinite findNonFinite(const Field& field) {
    switch (field.dtype) {
    case DType::Float16: return findNonFinite<std::uint16_t>(field.data, 0x7C00);
    case DType::Float32:
    case DType::Complex64: return findNonFinite<std::uint32_t>(field.data, 0x7F80'0000);
    case DType::Float64:
    case DType::Complex128: return findNonFinite<std::uint64_t>(field.data, 0x7FF0'0000'0000'0000);
    default: return {};
    }
}

std::string coloursOf(const ImageHeader& header) {
    constexpr std::array<const char*, 4> byChannels{"grey", "grey with alpha", "RGB", "RGB with alpha"};
    return header.isCmyk ? "CMYK" : byChannels.at(header.channels - 1);
}

bool holdsOpaqueBytes(const Field& field) {
    for (std::size_t at = 0; field.dtype == DType::Bytes && at < field.ends.size(); ++at) {
        if (!mediumOfContent(field.stringAt(at)) && !showsAsText(field.dtype, asText(field.stringAt(at)))) return true;
    }
    return false;
}

CheckNote noteOn(const SampleList& samples, std::string kind, std::string field, std::string message, std::string fix) {
    return {.kind = std::move(kind),
            .message = std::move(message),
            .fix = std::move(fix),
            .field = std::move(field),
            .count = samples.count(),
            .samples = samples.lowest()};
}

/// "but grey in sample 4", or for several samples, the first one's form.
std::string butIn(const SampleList& odd, std::string_view firstForm) {
    if (odd.count() == 1) return fmt::format("but {} in {}", firstForm, odd.describe());
    return fmt::format("but not in {}; the first is {}", odd.describe(), firstForm);
}

CheckNote noteOnNames(const FormTally<std::vector<std::string>>::Odd& odd) {
    const auto [usual, first] = std::mismatch(odd.usual.begin(), odd.usual.end(), odd.first.begin(), odd.first.end());
    const bool lacks = first == odd.first.end() || (usual != odd.usual.end() && *usual < *first);
    const std::string& field = lacks ? *usual : *first;
    return noteOn(odd.samples, "odd-fields", field,
                  fmt::format("nearly all samples have the same fields, but not {}: {} {} \"{}\"",
                              odd.samples.describe(), odd.samples.count() == 1 ? "it" : "the first",
                              lacks ? "has no value for" : "also has", field),
                  "give every sample the same fields, or collate them with a default for what is missing");
}

}  // namespace

void FieldNotes::Tallies::addContent(const Field& field, std::uint64_t sample) {
    const std::optional<Medium> medium = mediumOf(field);
    types.add(std::string(medium ? oneOf(*medium) : nameOf(field.dtype)), sample);
    if (medium == Medium::Picture) {
        const Result<ImageHeader> header = readImageHeader(field.data);
        if (header) colours.add(coloursOf(*header), sample);
        if (header && header->isDeepGrey) deepGrey.add(sample);
    } else if (medium == Medium::Sound) {
        if (const Result<ClipHeader> clip = readClipHeader(field.data))
            soundForms.add(fmt::format("{} Hz in {}", formatCount(clip->rate), formatCount(clip->channels, "channel")),
                           sample);
    } else if (holdsOpaqueBytes(field)) {
        opaque.add(sample);
    }
}

void FieldNotes::add(const Sample& sample) {
    std::vector<std::string> names;
    names.reserve(sample.fields.size());
    for (const Field& field : sample.fields) {
        if (field.name.size() > longestFieldName) continue;
        names.push_back(field.name);
        Tallies* tallies = talliesOf(field.name);
        if (!tallies) continue;
        const NonFinite found = findNonFinite(field);
        if (found.nan) tallies->withNan.add(sample.index);
        if (found.infinity) tallies->withInfinity.add(sample.index);
        tallies->shapes.add(field.shape, sample.index);
        tallies->ranks.add(field.shape.size(), sample.index);
        tallies->addContent(field, sample.index);
    }
    std::sort(names.begin(), names.end());
    if (names.size() > mostFields) names = {names.begin(), names.begin() + mostFields};
    names_.add(names, sample.index);
}

void FieldNotes::merge(const FieldNotes& other, std::uint64_t firstSample) {
    names_.merge(other.names_, firstSample);
    for (const auto& [field, theirs] : other.fields_) {
        Tallies* ours = talliesOf(field);
        if (!ours) continue;
        ours->withNan.merge(theirs.withNan, firstSample);
        ours->withInfinity.merge(theirs.withInfinity, firstSample);
        ours->types.merge(theirs.types, firstSample);
        ours->shapes.merge(theirs.shapes, firstSample);
        ours->ranks.merge(theirs.ranks, firstSample);
        ours->colours.merge(theirs.colours, firstSample);
        ours->soundForms.merge(theirs.soundForms, firstSample);
        ours->deepGrey.merge(theirs.deepGrey, firstSample);
        ours->opaque.merge(theirs.opaque, firstSample);
    }
}

std::vector<CheckNote> FieldNotes::notes() const {
    std::vector<CheckNote> notes;
    if (const auto odd = names_.oddOnes(nearlyAll)) notes.push_back(noteOnNames(*odd));
    for (const auto& [field, tallies] : fields_) addNotes(field, tallies, notes);
    return notes;
}

FieldNotes::Tallies* FieldNotes::talliesOf(const std::string& field) {
    if (fields_.size() == mostFields && !fields_.contains(field)) {
        if (field > fields_.rbegin()->first) return nullptr;
        fields_.erase(std::prev(fields_.end()));
    }
    return &fields_[field];
}

void FieldNotes::addNotes(const std::string& field, const Tallies& tallies, std::vector<CheckNote>& notes) {
    const auto add = [&](const SampleList& samples, const char* kind, const std::string& predicate, const char* fix) {
        notes.push_back(noteOn(samples, kind, field, fmt::format("\"{}\" {}", field, predicate), fix));
    };
    if (tallies.withNan.count() > 0) {
        add(tallies.withNan, "non-finite", "holds NaN in " + tallies.withNan.describe(),
            "replace or mask the values, since one NaN spreads to the loss and every weight");
    }
    if (tallies.withInfinity.count() > 0) {
        add(tallies.withInfinity, "non-finite", "holds infinity in " + tallies.withInfinity.describe(),
            "clip or replace the values, unless they are meant as a mask");
    }
    if (const auto odd = tallies.types.oddOnes(nearlyAll)) {
        add(odd->samples, "odd-type",
            fmt::format("is {} in nearly all samples, {}", odd->usual, butIn(odd->samples, odd->first)),
            "store the field as one type, or leave those samples out");
    }
    if (const auto odd = tallies.shapes.oddOnes(nearlyAll)) {
        add(odd->samples, "odd-shape",
            fmt::format("has shape {} in nearly all samples, {}", formatShape(odd->usual),
                        butIn(odd->samples, formatShape(odd->first))),
            "resize or pad those samples, or leave them out, since a batch with one cannot be stacked");
    } else if (const auto rank = tallies.ranks.oddOnes(nearlyAll)) {
        add(rank->samples, "odd-shape",
            fmt::format("is {}-dimensional in nearly all samples, {}", rank->usual,
                        butIn(rank->samples, fmt::format("{}-dimensional", rank->first))),
            "give those samples the usual axes, or leave them out");
    }
    if (const auto odd = tallies.colours.oddOnes(0)) {
        add(odd->samples, "odd-colours",
            fmt::format("is most often {}, {}", odd->usual, butIn(odd->samples, odd->first)),
            "convert every image to the same colours as it is decoded, as Pillow's convert(\"RGB\") does");
    }
    if (const auto odd = tallies.soundForms.oddOnes(0)) {
        add(odd->samples, "odd-sound", fmt::format("is most often {}, {}", odd->usual, butIn(odd->samples, odd->first)),
            "resample every sound to one rate, and mix it to the same channels, as it is decoded");
    }
    if (tallies.deepGrey.count() > 0) {
        add(tallies.deepGrey, "deep-grey",
            fmt::format("is grey of over 8 bits in {}, and Pillow's convert(\"RGB\") makes every level above 255 white",
                        tallies.deepGrey.describe()),
            "read those images as arrays and scale them, since torchvision's ImageFolder converts them so, as the "
            "loader here does");
    }
    if (tallies.opaque.count() > 0) {
        add(tallies.opaque, "not-looked-into",
            fmt::format("was not looked into in {}: its bytes are no text, and no image or sound that is decoded here",
                        tallies.opaque.describe()),
            "to have them checked too, give a dataset that decodes them with --dataset");
    }
}

}  // namespace loaderscope::inline datasets
