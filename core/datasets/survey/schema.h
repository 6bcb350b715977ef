#pragma once

#include "core/datasets/survey/sample_facts.h"

#include <map>

namespace loaderscope::inline datasets {

/// What one field has looked like in the samples seen so far.
struct FieldSchema {
    std::string name;
    std::uint64_t samples = 0;            ///< That have it.
    std::vector<std::string_view> types;  ///< "int64" or "JPEG", in order of appearance.
    bool picture = false;                 ///< In some sample it is an encoded one.
    bool numbers = false;                 ///< Likewise.
    bool fractions = false;               ///< Likewise: of a floating type.
    bool single = true;                   ///< It always holds exactly one number or string.
    Shape smallest;                       ///< Axis by axis, among the samples with as many axes as the first.
    Shape largest;
    bool ranksDiffer = false;
    std::uint64_t totalBytes = 0;

    /// "JPEG or PNG [120–900, 375, 3]"
    std::string describe() const;
    /// Whether it can be shown as a picture or a heat map.
    bool planar() const { return picture || (numbers && largest.size() >= 2); }
};

class Schema {
public:
    /// Further fields are left out.
    static constexpr std::size_t mostFields = 2'000;

    void add(const SampleFacts& facts);

    /// In order of appearance.
    const std::vector<FieldSchema>& fields() const { return fields_; }
    const FieldSchema* find(std::string_view name) const;
    /// That could be read.
    std::uint64_t samples() const { return samples_; }
    bool hasKeys() const { return hasKeys_; }

private:
    FieldSchema* entryFor(const std::string& name, std::size_t likelyPosition);

    std::vector<FieldSchema> fields_;
    std::map<std::string, std::size_t, std::less<>> positions_;
    std::uint64_t samples_ = 0;
    bool hasKeys_ = false;
};

/// Whether a field of this name is likely to hold a sample's class: "label", "image/class/label", "cls".
bool namesLabel(std::string_view fieldName);

}  // namespace loaderscope::inline datasets
