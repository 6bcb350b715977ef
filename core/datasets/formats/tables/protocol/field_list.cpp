#include "core/datasets/formats/tables/protocol/field_list.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope::inline datasets {
namespace {

Error oversizedRow(const std::string& limit) {
    return {.cause = fmt::format("the row holds over {}, the limit for one sample", limit),
            .fix = "store the data as smaller samples",
            .kind = ErrorKind::Unsupported};
}

void widenToFloat64(Field& field) {
    for (std::size_t at = 0; at < field.data.size(); at += sizeof(double)) {
        const double value = elementAsDouble(field.dtype, &field.data[at]);
        std::memcpy(&field.data[at], &value, sizeof value);
    }
}

}  // namespace

Result<void> FieldList::spend(std::uint64_t bytes) {
    spentBytes_ += std::min(bytes, limits::sampleBytes + 1);
    if (spentBytes_ <= limits::sampleBytes) return {};
    return fail(oversizedRow(formatBytes(limits::sampleBytes) + " of values"));
}

Result<void> FieldList::add(Field field) {
    LS_TRY(spend(sizeof(Field) + field.name.size() + field.data.size() + std::span(field.ends).size_bytes()));
    fields_.push_back(std::move(field));
    return {};
}

void FieldList::closeList(const std::string& name, std::size_t first, std::size_t count, Mixing mixing) {
    const std::span elements = std::span(fields_).subspan(first);
    if (count == 0 || elements.size() != count) return;
    const auto isWidened = [&](DType dtype) {
        return mixing == Mixing::IntegersWithFloats &&
               (dtype == DType::Int64 || dtype == DType::UInt64 || dtype == DType::Float64);
    };
    Field list{.name = name, .dtype = elements[0].dtype, .shape = elements[0].shape, .isJson = elements[0].isJson};
    bool hasFloats = false;
    bool isMixed = false;
    for (const Field& element : elements) {
        const bool isLeaf = element.name.find('.', name.size() + 1) == std::string::npos;
        if (!isLeaf || element.dtype == DType::None || element.shape != list.shape) return;
        if (element.dtype != list.dtype && !(isWidened(element.dtype) && isWidened(list.dtype))) return;
        isMixed |= element.dtype != list.dtype;
        hasFloats |= element.dtype == DType::Float64;
    }
    if (isMixed && !hasFloats) return;
    if (isMixed) list.dtype = DType::Float64;

    list.shape.insert(list.shape.begin(), std::ssize(elements));
    list.data.reserve(isNumeric(list.dtype) ? count * elements[0].data.size() : 0);
    for (Field& element : elements) {
        if (element.dtype != list.dtype) widenToFloat64(element);
        for (const std::uint64_t end : element.ends) list.ends.push_back(list.data.size() + end);
        list.data.insert(list.data.end(), element.data.begin(), element.data.end());
        spentBytes_ -= sizeof(Field);
    }
    spentBytes_ += sizeof(Field);
    fields_.resize(first);
    fields_.push_back(std::move(list));
}

Result<std::vector<Field>> FieldList::take() {
    if (fields_.size() > limits::fieldsPerSample)
        return fail(oversizedRow(formatCount(limits::fieldsPerSample, "field")));
    std::vector<std::string_view> names;
    names.reserve(fields_.size());
    for (const Field& field : fields_) names.push_back(field.name);
    std::sort(names.begin(), names.end());
    if (std::adjacent_find(names.begin(), names.end()) == names.end()) return std::move(fields_);

    std::unordered_map<std::string, std::size_t> places;
    std::vector<Field> unique;
    for (Field& field : fields_) {
        const auto [place, isNew] = places.try_emplace(field.name, unique.size());
        (isNew ? unique.emplace_back() : unique[place->second]) = std::move(field);
    }
    return unique;
}

std::string memberName(std::string_view parent, std::string_view member) {
    std::string name;
    name.reserve(parent.size() + 1 + member.size());
    name.append(parent).append(1, '.').append(member);
    return name;
}

std::string memberName(std::string_view list, std::size_t position) {
    return memberName(list, fmt::format_int(position).c_str());
}

void makeNamesUnique(std::vector<std::string>& names) {
    std::unordered_set<std::string> taken(names.begin(), names.end());
    std::unordered_map<std::string, std::size_t> repeats;
    for (std::string& name : names) {
        const auto [entry, isFirst] = repeats.try_emplace(name, 0);
        while (!isFirst && !taken.insert(name).second) name = memberName(entry->first, ++entry->second);
    }
}

}  // namespace loaderscope::inline datasets
