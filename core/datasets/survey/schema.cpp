#include "core/datasets/survey/schema.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace loaderscope::inline datasets {

std::string FieldSchema::describe() const {
    std::vector<std::string> extents;
    extents.reserve(largest.size());
    for (std::size_t axis = 0; axis < largest.size(); ++axis) {
        const bool fixed = smallest[axis] == largest[axis];
        extents.push_back(fixed ? fmt::to_string(largest[axis]) : fmt::format("{}–{}", smallest[axis], largest[axis]));
    }
    const std::string shape = extents.empty() ? "" : fmt::format(" [{}]", fmt::join(extents, ", "));
    return fmt::format("{}{}{}", fmt::join(types, " or "), shape, ranksDiffer ? " and other shapes" : "");
}

FieldSchema* Schema::entryFor(const std::string& name, std::size_t likelyPosition) {
    if (likelyPosition < fields_.size() && fields_[likelyPosition].name == name) return &fields_[likelyPosition];
    if (const auto found = positions_.find(name); found != positions_.end()) return &fields_[found->second];
    if (fields_.size() == mostFields) return nullptr;
    positions_.emplace(name, fields_.size());
    return &fields_.emplace_back(FieldSchema{name});
}

void Schema::add(const SampleFacts& facts) {
    hasKeys_ = hasKeys_ || !facts.sample.origin.key.empty();
    if (facts.error) return;
    ++samples_;
    for (std::size_t position = 0; position < facts.sample.fields.size(); ++position) {
        const Field& field = facts.sample.fields[position];
        FieldSchema* entry = entryFor(field.name, position);
        if (!entry) continue;
        const std::optional<ImageHeader>& picture = facts.pictures[position];
        const std::string_view type = picture ? nameOf(picture->codec) : nameOf(field.dtype);
        if (std::ranges::find(entry->types, type) == entry->types.end()) entry->types.push_back(type);
        entry->picture = entry->picture || picture;
        entry->numbers = entry->numbers || isNumeric(field.dtype);
        entry->fractions = entry->fractions || isFloating(field.dtype);
        entry->single = entry->single && valueCount(field) == 1;
        entry->totalBytes += field.data.size();

        const Shape shape = facts.shapeOf(position);
        if (entry->samples++ == 0) entry->smallest = entry->largest = shape;
        if (shape.size() != entry->largest.size()) {
            entry->ranksDiffer = true;
            continue;
        }
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            entry->smallest[axis] = std::min(entry->smallest[axis], shape[axis]);
            entry->largest[axis] = std::max(entry->largest[axis], shape[axis]);
        }
    }
}

const FieldSchema* Schema::find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &fields_[found->second];
}

bool namesLabel(std::string_view fieldName) {
    constexpr std::array<std::string_view, 8> words{"label",    "labels", "cls", "class",
                                                    "category", "target", "y",   "class_id"};
    std::string word(fieldName.substr(fieldName.find_last_of("/.") + 1));
    for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return word.ends_with("_label") || word == "y_train" || word == "y_test" ||
           std::ranges::find(words, word) != words.end();
}

}  // namespace loaderscope::inline datasets
