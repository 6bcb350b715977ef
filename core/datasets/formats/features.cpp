#include "core/datasets/formats/features.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>
#include <protozero/pbf_reader.hpp>

// Both formats store a map from names to features, and a feature holds one list of values. Only the lists' field
// numbers differ. protozero reports bad input by exception, so this file does too, as far as its entry points.

namespace loaderscope::inline datasets {
namespace {

using protozero::data_view;
using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// By field number, from 1.
constexpr std::array exampleListTypes{DType::Bytes, DType::Float32, DType::Int64};
constexpr std::array ofRecordListTypes{DType::Bytes, DType::Float32, DType::Float64, DType::Int32, DType::Int64};

struct MalformedMessage : std::runtime_error {
    using std::runtime_error::runtime_error;
};
struct OversizedMessage : std::exception {};

data_view delimitedValue(pbf_reader& message) {
    if (message.wire_type() != pbf_wire_type::length_delimited)
        throw MalformedMessage("a field has the wrong wire type");
    return message.get_view();
}

/// Calls `visit(name, value)` for each entry of the map in field 1.
template <class Visit> void visitMap(pbf_reader map, const Visit& visit) {
    while (map.next(1)) {
        pbf_reader entry(delimitedValue(map));
        data_view name("");
        data_view value("");
        while (entry.next()) {
            switch (entry.tag()) {
            case 1: name = delimitedValue(entry); break;
            case 2: value = delimitedValue(entry); break;
            default: entry.skip();
            }
        }
        visit(name, value);
    }
}

class FeatureDecoder {
public:
    explicit FeatureDecoder(std::span<const DType> listTypes) : listTypes_(listTypes) {}

    void addFeatures(pbf_reader map) {
        visitMap(map, [&](data_view name, data_view feature) {
            keep(std::string(name), decodeFeature(pbf_reader(feature)));
        });
    }

    void addFeatureLists(pbf_reader map) {
        visitMap(map, [&](data_view key, data_view value) {
            std::string name(key);
            pbf_reader list(value);
            if (fields_.contains(name)) name.insert(0, "feature_lists.");
            std::vector<Field> steps;
            while (list.next(1)) {
                spend(sizeof(Field));
                steps.push_back(decodeFeature(pbf_reader(delimitedValue(list))));
            }
            const auto isLikeFirst = [&](const Field& step) {
                return step.dtype == steps[0].dtype && step.shape == steps[0].shape;
            };
            if (steps.empty()) return;
            if (std::ranges::all_of(steps, isLikeFirst)) return keep(name, stacked(steps));
            for (std::size_t step = 0; step < steps.size(); ++step)
                keep(fmt::format("{}.{}", name, step), std::move(steps[step]));
        });
    }

    /// Writers put a map's entries in any order, and not the same one in every record.
    std::vector<Field> takeFields() {
        std::vector<Field> fields;
        fields.reserve(fields_.size());
        for (auto& [name, field] : fields_) {
            field.name = name;
            fields.push_back(std::move(field));
        }
        return fields;
    }

private:
    /// A byte of a message can stand for eight in a field, so the record's own limit is not enough.
    void spend(std::uint64_t bytes) {
        spentBytes_ += bytes;
        if (spentBytes_ > limits::sampleBytes) throw OversizedMessage();
    }

    /// Of two entries with one name, the later counts.
    void keep(const std::string& name, Field field) {
        spend(name.size());
        fields_.insert_or_assign(name, std::move(field));
        if (fields_.size() > limits::fieldsPerSample) throw OversizedMessage();
    }

    static Field stacked(const std::vector<Field>& steps) {
        Field field{.dtype = steps[0].dtype, .shape = steps[0].shape};
        field.shape.insert(field.shape.begin(), std::ssize(steps));
        for (const Field& step : steps) {
            for (const std::uint64_t end : step.ends) field.ends.push_back(field.data.size() + end);
            field.data.insert(field.data.end(), step.data.begin(), step.data.end());
        }
        return field;
    }

    Field decodeFeature(pbf_reader feature) {
        Field field;
        while (feature.next()) {
            if (feature.tag() > listTypes_.size()) {
                feature.skip();
                continue;
            }
            // As in any protobuf, a list of the same type adds to the last, and one of another type replaces it.
            if (const DType dtype = listTypes_[feature.tag() - 1]; dtype != field.dtype) field = {.dtype = dtype};
            for (pbf_reader list(delimitedValue(feature)); list.next(1);) appendValues(list, field);
        }
        if (isNumeric(field.dtype))
            field.shape = {static_cast<std::int64_t>(field.data.size() / elementBytes(field.dtype))};
        else if (field.ends.size() != 1)
            field.shape = {std::ssize(field.ends)};
        return field;
    }

    void appendBytes(Field& field, const void* source, std::size_t count) {
        spend(count);
        const auto* bytes = static_cast<const std::byte*>(source);
        field.data.insert(field.data.end(), bytes, bytes + count);
    }

    void appendPackedIntegers(Field& field, data_view packed) {
        const std::size_t width = elementBytes(field.dtype);
        const char* next = packed.data();
        const char* end = next + packed.size();
        const std::size_t count = std::count_if(next, end, [](char byte) { return (byte & 0x80) == 0; });
        spend(count * width);
        std::size_t at = field.data.size();
        field.data.resize(at + count * width);
        for (; next != end; at += width) {
            const std::uint64_t value = protozero::decode_varint(&next, end);
            if (width == sizeof value)
                std::memcpy(&field.data[at], &value, sizeof value);
            else
                std::memcpy(&field.data[at], &value, sizeof(std::int32_t));
        }
    }

    /// Numbers come one to a field, or packed.
    void appendValues(pbf_reader& list, Field& field) {
        const std::size_t width = elementBytes(field.dtype);
        const bool isInteger = field.dtype == DType::Int32 || field.dtype == DType::Int64;
        const auto appendNumber = [&](std::uint64_t bits) { appendBytes(field, &bits, width); };
        if (isInteger && list.wire_type() == pbf_wire_type::varint) return appendNumber(list.get_uint64());
        if (field.dtype == DType::Float32 && list.wire_type() == pbf_wire_type::fixed32)
            return appendNumber(list.get_fixed32());
        if (field.dtype == DType::Float64 && list.wire_type() == pbf_wire_type::fixed64)
            return appendNumber(list.get_fixed64());

        const data_view value = delimitedValue(list);
        if (isInteger) return appendPackedIntegers(field, value);
        if (value.size() % width != 0) throw MalformedMessage("a list of numbers ends inside one");
        appendBytes(field, value.data(), value.size());
        if (field.dtype == DType::Bytes) {
            spend(sizeof(std::uint64_t));
            field.ends.push_back(field.data.size());
        }
    }

    std::span<const DType> listTypes_;
    std::map<std::string, Field> fields_;
    std::uint64_t spentBytes_ = 0;
};

/// `parse(decoder, message)` reads a message whose own fields are numbered up to `lastTag`.
template <class Parse>
Result<std::vector<Field>> decodeMessage(ByteSpan bytes, std::string_view type, std::span<const DType> listTypes,
                                         protozero::pbf_tag_type lastTag, const Parse& parse) {
    const auto malformed = [&](std::string_view detail) {
        return fail({.cause = fmt::format("the record is not a valid {} message: {}", type, detail),
                     .fix = "write this file again, or leave this sample out",
                     .kind = ErrorKind::Damaged});
    };
    try {
        const pbf_reader message(asText(bytes).data(), bytes.size());
        // Protobuf passes over unknown fields, so a message of another type would read as a sample with none.
        bool isOfThisType = bytes.empty();
        for (pbf_reader probe = message; !isOfThisType && probe.next(); probe.skip())
            isOfThisType = probe.tag() <= lastTag;
        if (!isOfThisType) return malformed("it has only fields of some other message");
        FeatureDecoder decoder(listTypes);
        parse(decoder, message);
        return decoder.takeFields();
    } catch (const protozero::end_of_buffer_exception&) {
        return malformed("a field runs past its end");
    } catch (const protozero::exception&) {
        return malformed("it has an impossible field tag or number");
    } catch (const MalformedMessage& error) {
        return malformed(error.what());
    } catch (const OversizedMessage&) {
        return fail(
            {.cause = fmt::format("the record holds over {} of values or over {}, the limits for one sample",
                                  formatBytes(limits::sampleBytes), formatCount(limits::fieldsPerSample, "field")),
             .fix = "store the data as smaller samples",
             .kind = ErrorKind::Unsupported});
    }
}

/// The values themselves, where the feature wraps a single run of them; else all of the feature.
data_view valuesIn(data_view feature) {
    data_view inner = feature;
    for (int wrapper = 0; wrapper < 2; ++wrapper) {
        pbf_reader message(inner);
        if (!message.next() || message.wire_type() != pbf_wire_type::length_delimited) break;
        const data_view content = message.get_view();
        if (message.next()) break;
        inner = content;
    }
    return inner;
}

/// `visitMaps(message, visit)` calls `visit` with each of the message's maps.
template <class VisitMaps> std::vector<StoredRange> labelMessage(ByteSpan bytes, const VisitMaps& visitMaps) {
    std::vector<StoredRange> ranges;
    const auto add = [&](RangeRole role, std::string label, data_view part) {
        if (ranges.size() >= 2 * limits::fieldsPerSample) throw OversizedMessage();
        if (!part.empty())
            ranges.push_back(
                {role, std::move(label), static_cast<std::uint64_t>(part.data() - asText(bytes).data()), part.size()});
    };
    try {
        visitMaps(pbf_reader(asText(bytes).data(), bytes.size()), [&](pbf_reader map) {
            visitMap(map, [&](data_view name, data_view feature) {
                add(RangeRole::Key, "key", name);
                add(RangeRole::Value, std::string(name), valuesIn(feature));
            });
        });
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what precedes the damage keeps its labels
    }
    std::ranges::sort(ranges, {}, &StoredRange::offsetBytes);
    return ranges;
}

}  // namespace

std::vector<StoredRange> labelExample(ByteSpan message) {
    return labelMessage(message, [](pbf_reader example, const auto& visit) {
        while (example.next()) example.tag() <= 2 ? visit(pbf_reader(delimitedValue(example))) : example.skip();
    });
}

std::vector<StoredRange> labelOfRecord(ByteSpan message) {
    return labelMessage(message, [](pbf_reader record, const auto& visit) { visit(record); });
}

Result<std::vector<Field>> decodeExample(ByteSpan message) {
    return decodeMessage(message, "tf.train.Example", exampleListTypes, 2,
                         [](FeatureDecoder& decoder, pbf_reader example) {
                             for (pbf_reader context = example; context.next(1);)
                                 decoder.addFeatures(pbf_reader(delimitedValue(context)));
                             while (example.next(2)) decoder.addFeatureLists(pbf_reader(delimitedValue(example)));
                         });
}

Result<std::vector<Field>> decodeOfRecord(ByteSpan message) {
    return decodeMessage(message, "OFRecord", ofRecordListTypes, 1,
                         [](FeatureDecoder& decoder, pbf_reader record) { decoder.addFeatures(record); });
}

}  // namespace loaderscope::inline datasets
