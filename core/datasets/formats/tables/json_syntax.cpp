#include "core/datasets/formats/tables/protocol/field_list.h"
#include "core/datasets/formats/tables/text_syntax.h"
#include "core/datasets/input_limits.h"

#include <charconv>
#include <fmt/format.h>
#include <limits>
#include <simdjson.h>

namespace loaderscope::inline datasets {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view notUtf8 = "it is not UTF-8";

struct JsonNumber {
    DType dtype = DType::None;
    std::uint64_t bits = 0;

    double asDouble() const { return elementAsDouble(dtype, reinterpret_cast<const std::byte*>(&bits)); }
};

JsonNumber jsonFloat(double value) {
    return {DType::Float64, std::bit_cast<std::uint64_t>(value)};
}

/// What Python's json module writes and reads, but simdjson refuses: NaN, infinities and integers of over 64 bits.
std::optional<JsonNumber> pythonNumber(std::string_view token) {
    const double infinity = std::numeric_limits<double>::infinity();
    if (token == "NaN") return jsonFloat(std::numeric_limits<double>::quiet_NaN());
    if (token == "Infinity") return jsonFloat(infinity);
    if (token == "-Infinity") return jsonFloat(-infinity);
    const std::string_view digits = token.substr(token.starts_with('-') ? 1 : 0);
    double value = 0;
    if (digits.empty() || digits[0] == '0' || digits.find_first_not_of("0123456789") != digits.npos ||
        std::from_chars(token.begin(), token.end(), value).ec != std::errc{})
        return std::nullopt;
    return jsonFloat(value);
}

Error malformedJson(std::string_view noun, std::string_view detail) {
    return {.cause = fmt::format("the {} is not valid JSON: {}", noun, detail),
            .fix = detail == notUtf8 ? std::string(nameTheEncoding) : fmt::format("correct or remove this {}", noun),
            .kind = ErrorKind::Damaged};
}

/// simdjson's own texts speak to programmers.
std::string_view wordingOf(simdjson::error_code code) {
    switch (code) {
    case simdjson::UTF8_ERROR: return notUtf8;
    case simdjson::UNCLOSED_STRING: return "a string is not closed";
    case simdjson::UNESCAPED_CHARS: return "a string holds a control character that is not escaped";
    case simdjson::STRING_ERROR: return "a string has a bad escape, or half of a surrogate pair";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT: return "an object or list is not closed";
    case simdjson::NUMBER_ERROR:
    case simdjson::INCORRECT_TYPE: return "a value is misspelt or out of range";
    default: return "a comma, colon, quote or bracket is missing or out of place";
    }
}

class JsonFlattener {
public:
    explicit JsonFlattener(std::string_view noun) : noun_(noun) {}

    Result<std::vector<Field>> flatten(ondemand::object object) {
        LS_TRY(addMembers(object, nullptr, 1));
        return fields_.take();
    }

private:
    Result<void> require(simdjson::error_code code, const std::string* name) const {
        if (code == simdjson::SUCCESS) return {};
        if (!name) return fail(malformedJson(noun_, wordingOf(code)));
        return fail(malformedJson(noun_, fmt::format("{}, in the field {}", wordingOf(code), *name)));
    }

    /// Nothing, and the value unread, if it is no number.
    static std::optional<JsonNumber> numberOf(ondemand::value& value) {
        const std::string_view token = trimmedText(value.raw_json_token());
        const char first = token.empty() ? ' ' : token[0];
        if (first != '-' && (first < '0' || first > '9')) return pythonNumber(token);
        if (token.find_first_of(".eE") != token.npos) {
            if (double real = 0; value.get_double().get(real) == simdjson::SUCCESS) return jsonFloat(real);
            return std::nullopt;
        }
        if (std::int64_t integer = 0; value.get_int64().get(integer) == simdjson::SUCCESS)
            return JsonNumber{DType::Int64, static_cast<std::uint64_t>(integer)};
        if (std::uint64_t large = 0; value.get_uint64().get(large) == simdjson::SUCCESS)
            return JsonNumber{DType::UInt64, large};
        return pythonNumber(token);
    }

    Result<void> addNumber(std::string name, JsonNumber number) {
        const ByteSpan bytes = std::as_bytes(std::span(&number.bits, 1));
        return fields_.add({.name = std::move(name), .dtype = number.dtype, .data = {bytes.begin(), bytes.end()}});
    }

    Result<void> addMembers(ondemand::object object, const std::string* parent, int depth) {
        for (auto member : object) {
            std::string_view key;
            ondemand::value value;
            LS_TRY(require(member.unescaped_key().get(key), parent));
            LS_TRY(require(member.value().get(value), parent));
            LS_TRY(addValue(value, parent ? memberName(*parent, key) : std::string(key), depth));
        }
        return {};
    }

    /// A list of numbers only, which may be long, takes no field for each of them.
    Result<void> addNumbers(const std::string& name, const std::vector<JsonNumber>& numbers, DType dtype) {
        Field field{.name = name, .dtype = dtype, .shape = {std::ssize(numbers)}};
        field.data.resize(numbers.size() * sizeof(std::uint64_t));
        for (std::size_t at = 0; at < numbers.size(); ++at) {
            const JsonNumber number = dtype == DType::Float64 ? jsonFloat(numbers[at].asDouble()) : numbers[at];
            std::memcpy(&field.data[at * sizeof number.bits], &number.bits, sizeof number.bits);
        }
        return fields_.add(std::move(field));
    }

    /// None where no one type holds them all.
    static DType commonTypeOf(const std::vector<JsonNumber>& numbers) {
        bool hasNegative = false;
        bool hasLarge = false;
        for (const JsonNumber& number : numbers) {
            if (number.dtype == DType::Float64) return DType::Float64;
            hasLarge |= number.dtype == DType::UInt64;
            hasNegative |= number.dtype == DType::Int64 && static_cast<std::int64_t>(number.bits) < 0;
        }
        if (!hasLarge) return DType::Int64;
        return hasNegative ? DType::None : DType::UInt64;
    }

    Result<void> addElements(ondemand::array array, const std::string& name, int depth) {
        const std::size_t first = fields_.size();
        std::size_t count = 0;
        std::vector<JsonNumber> leadingNumbers;
        const auto addLeadingNumbers = [&]() -> Result<void> {
            for (const JsonNumber& number : std::exchange(leadingNumbers, {}))
                LS_TRY(addNumber(memberName(name, count++), number));
            return {};
        };
        for (auto element : array) {
            ondemand::value value;
            LS_TRY(require(std::move(element).get(value), &name));
            if (const auto number = count == 0 ? numberOf(value) : std::nullopt) {
                if (leadingNumbers.size() * sizeof *number > limits::sampleBytes)
                    return fields_.spend(limits::sampleBytes + 1);
                leadingNumbers.push_back(*number);
                continue;
            }
            LS_TRY(addLeadingNumbers());
            LS_TRY(addValue(value, memberName(name, count++), depth));
        }
        if (const DType dtype = commonTypeOf(leadingNumbers); !leadingNumbers.empty() && dtype != DType::None)
            return addNumbers(name, leadingNumbers, dtype);
        LS_TRY(addLeadingNumbers());
        fields_.closeList(name, first, count, FieldList::Mixing::IntegersWithFloats);
        return {};
    }

    Result<void> addValue(ondemand::value& value, std::string name, int depth) {
        if (depth > limits::rowNesting) {
            return fail({.cause = fmt::format("the {} is nested over {} deep, the limit", noun_, limits::rowNesting),
                         .fix = "store flatter samples",
                         .kind = ErrorKind::Unsupported});
        }
        const std::string_view token = trimmedText(value.raw_json_token());
        if (token.starts_with('{')) {
            ondemand::object object;
            LS_TRY(require(value.get_object().get(object), &name));
            return addMembers(object, &name, depth + 1);
        }
        if (token.starts_with('[')) {
            ondemand::array array;
            LS_TRY(require(value.get_array().get(array), &name));
            return addElements(array, name, depth + 1);
        }
        if (token.starts_with('"')) {
            std::string_view text;
            LS_TRY(require(value.get_string().get(text), &name));
            return fields_.add(stringField(std::move(name), text));
        }
        if (token == "null") return fields_.add(nullField(std::move(name)));
        if (token == "true" || token == "false")
            return fields_.add({.name = std::move(name), .dtype = DType::Bool, .data = {std::byte{token == "true"}}});
        if (const auto number = numberOf(value)) return addNumber(std::move(name), *number);
        return require(simdjson::INCORRECT_TYPE, &name);
    }

    std::string_view noun_;
    FieldList fields_;
};

class JsonLinesSyntax final : public TextSyntax {
public:
    std::size_t headBytes() const override { return 256 * KiB; }

    Result<std::size_t> learn(std::string_view head, bool /*isWhole*/) override {
        if (head.find('\n') == head.npos && head.find("}\r{") != head.npos) lineEnd_ = '\r';
        return 0;
    }

    TextRow firstRow(std::string_view text, bool /*isLast*/) const override {
        const std::size_t end = text.find(lineEnd_);
        const bool isEnded = end != text.npos;
        return {isEnded ? end + 1 : text.size(), isEnded, trimmedText(text.substr(0, end)).empty()};
    }

    Result<std::vector<Field>> decode(std::string_view row) const override {
        // Files that were joined keep their marks.
        return decodeJsonObject(row.substr(row.starts_with(byteOrderMark) ? 3 : 0), "line");
    }

private:
    char lineEnd_ = '\n';
};

}  // namespace

Result<std::vector<Field>> decodeJsonObject(std::string_view text, std::string_view noun) {
    const std::string_view line = trimmedText(text);
    if (!line.starts_with('{')) return fail(malformedJson(noun, "it does not start an object with {"));

    // A parser takes several times its text's size, so only one for short lines is kept.
    thread_local ondemand::parser reusedParser;
    ondemand::parser ownParser;
    const simdjson::padded_string padded(line);
    ondemand::document document;
    ondemand::object object;
    simdjson::error_code code = (line.size() < MiB ? reusedParser : ownParser).iterate(padded).get(document);
    if (code == simdjson::MEMALLOC || !padded.data()) throw std::bad_alloc();
    if (code == simdjson::SUCCESS) code = document.get_object().get(object);
    if (code != simdjson::SUCCESS) return fail(malformedJson(noun, wordingOf(code)));

    LS_ASSIGN(std::vector<Field> fields, JsonFlattener(noun).flatten(object));
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
        return fail(malformedJson(noun, "more follows the end of its object"));
    return fields;
}

bool isCleanText(std::string_view text) {
    return text.find('\0') == text.npos && simdjson::validate_utf8(text.data(), text.size());
}

std::unique_ptr<TextSyntax> makeJsonLinesSyntax() {
    return std::make_unique<JsonLinesSyntax>();
}

}  // namespace loaderscope::inline datasets
