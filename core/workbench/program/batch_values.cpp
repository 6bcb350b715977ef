#include "core/workbench/program/batch_values.h"

#include "core/trace/events/field_codec.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>
#include <sstream>

namespace loaderscope::inline workbench {
namespace {

constexpr std::size_t mostCapturedFields = 256;

std::vector<double> numbersIn(const std::string& text) {
    std::istringstream words(text);
    words.imbue(std::locale::classic());
    return {std::istream_iterator<double>(words), {}};
}

/// Takes the tensor's data from the front of `rest`. False if its description makes no sense.
bool takeData(CapturedTensor& tensor, ByteSpan& rest) {
    if (!tensor.hasData) return true;
    const std::optional<DType> dtype = dtypeNamed(tensor.dtype);
    const Result<std::uint64_t> count = elementCount(tensor.keptShape);
    if (!count || tensor.itemBytes == 0 || *count > rest.size() / tensor.itemBytes ||
        tensor.keptShape.size() != tensor.shape.size() || tensor.steps.size() != tensor.shape.size() ||
        (dtype && elementBytes(*dtype) != tensor.itemBytes))
        return false;
    tensor.data = rest.first(*count * tensor.itemBytes);
    rest = rest.subspan(tensor.data.size());
    return true;
}

Field fieldOfCaptured(const CapturedTensor& tensor, Shape shape, ByteSpan data) {
    if (tensor.isText()) return stringField(tensor.name, asText(data));
    const DType dtype = dtypeNamed(tensor.dtype).value_or(DType::None);
    if (isNarrowFloat(dtype)) {
        // Views share their code with the built-in loader, which lacks these types.
        const std::size_t count = data.size() / elementBytes(dtype);
        Field widened{tensor.name, DType::Float32, std::move(shape), Bytes(count * sizeof(float))};
        for (std::size_t at = 0; at < count; ++at) {
            const auto value = static_cast<float>(elementAsDouble(dtype, &data[at * elementBytes(dtype)]));
            std::memcpy(&widened.data[at * sizeof value], &value, sizeof value);
        }
        return widened;
    }
    if (!isNumeric(dtype)) return bytesField(tensor.name, {data.begin(), data.end()});
    return {tensor.name, dtype, std::move(shape), {data.begin(), data.end()}};
}

}  // namespace

Field CapturedTensor::row(std::size_t index) const {
    const std::size_t rowBytes = data.size() / static_cast<std::size_t>(keptShape.front());
    return fieldOfCaptured(*this, {keptShape.begin() + 1, keptShape.end()}, data.subspan(index * rowBytes, rowBytes));
}

Result<CapturedTensors> readCapturedTensors(ByteSpan bytes) {
    FieldReader reader(asText(bytes));
    CapturedTensors captured;
    reader.read(captured);
    ByteSpan rest = asBytes(reader.rest());
    if (reader.ok() && std::ranges::all_of(captured.tensors, [&](CapturedTensor& one) { return takeData(one, rest); }))
        return captured;
    return fail({.cause = "the values that were kept of this batch are damaged", .kind = ErrorKind::Damaged});
}

Result<std::unique_ptr<BatchValues>> BatchValues::read(Bytes bytes, std::size_t samples) {
    auto values = std::make_unique<BatchValues>();
    values->bytes_ = std::move(bytes);
    LS_ASSIGN(CapturedTensors header, readCapturedTensors(values->bytes_));
    values->about_ = std::move(header.about);
    std::vector<CapturedField>& fields = values->fields_;
    std::uint64_t mostBytes = 0;
    for (CapturedTensor& tensor : header.tensors) {
        const bool goesOn = !fields.empty() && fields.back().isList() && tensor.slot == fields.back().parts.size();
        if (!goesOn && fields.size() == mostCapturedFields) break;
        if (!goesOn) fields.emplace_back();
        if (!tensor.slot && !tensor.isText() && !tensor.shape.empty() && tensor.data.size() > mostBytes) {
            mostBytes = tensor.data.size();
            values->sampleCount_ = static_cast<std::size_t>(std::max<std::int64_t>(tensor.shape.front(), 0));
        }
        if (tensor.slot && mostBytes == 0) values->sampleCount_ = fields.back().parts.size() + 1;
        fields.back().parts.push_back(std::move(tensor));
    }
    if (samples > 0) values->sampleCount_ = samples;
    values->isWhole_ = header.isWhole;
    values->mean_ = numbersIn(header.mean);
    values->deviation_ = numbersIn(header.deviation);
    if (values->mean_.size() != values->deviation_.size()) values->mean_ = values->deviation_ = {};
    values->noteSharing();
    return values;
}

void BatchValues::noteSharing() {
    // Sorted by device and address, storages that overlap are neighbours. NumPy and PyTorch can each see a part of one.
    std::vector<std::pair<const CapturedTensor*, std::size_t>> placed;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
        for (const CapturedTensor& part : fields_[field].parts) {
            if (part.storage != 0) placed.emplace_back(&part, field);
        }
    }
    std::ranges::sort(placed, {},
                      [](const auto& entry) { return std::tie(entry.first->device, entry.first->storage); });
    std::vector<std::set<std::size_t>> sharers(fields_.size());
    for (auto next = placed.begin(); next != placed.end();) {
        const CapturedTensor& first = *next->first;
        std::set<std::size_t> users;
        for (std::uint64_t last = first.storage;
             next != placed.end() && next->first->device == first.device && next->first->storage <= last; ++next) {
            last = std::max(last, next->first->storage + std::max<std::uint64_t>(next->first->storageBytes, 1) - 1);
            users.insert(next->second);
        }
        for (const std::size_t user : users) {
            ++fields_[user].storageCount;
            sharers[user].insert(users.begin(), users.end());
        }
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) {
        for (const std::size_t other : sharers[field]) {
            if (other != field) fields_[field].sharesWith.push_back(fields_[other].name());
        }
    }
}

bool BatchValues::isBySample(const CapturedField& field) const {
    const CapturedTensor& first = field.parts.front();
    if (field.isList()) return field.parts.size() == sampleCount_;
    return !first.isText() && !first.shape.empty() && std::cmp_equal(first.shape.front(), sampleCount_);
}

std::optional<Field> BatchValues::valuesOf(const CapturedField& field, std::size_t slot) const {
    if (field.isList() && !isBySample(field) && field.parts.front().isText()) {
        Field texts{field.name(), DType::String, {std::ssize(field.parts)}};
        for (const CapturedTensor& part : field.parts) {
            texts.data.insert(texts.data.end(), part.data.begin(), part.data.end());
            texts.ends.push_back(texts.data.size());
        }
        return texts;
    }
    if (field.isList() && slot >= field.parts.size()) return std::nullopt;
    const CapturedTensor& tensor = field.parts[field.isList() ? slot : 0];
    if (!tensor.hasData) return std::nullopt;
    if (field.isList() || !isBySample(field)) return fieldOfCaptured(tensor, tensor.keptShape, tensor.data);
    if (std::cmp_greater_equal(slot, tensor.keptShape.front())) return std::nullopt;
    return tensor.row(slot);
}

}  // namespace loaderscope::inline workbench
