#pragma once

#include "core/base/bytes.h"

#include <map>
#include <memory>
#include <optional>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <tuple>
#include <vector>

/// The field coding of core/base/wire/records.h, for any struct with LOADERSCOPE_FIELDS.
namespace loaderscope::inline trace {

template <class T>
concept FieldGroup = requires(T& group) { group.fields(); };
template <class T>
concept FieldNumber = std::is_integral_v<T> || std::is_enum_v<T>;

class FieldWriter {
public:
    explicit FieldWriter(std::string& out) : out_(out) {}

    template <FieldGroup Group> void writeFields(const Group& group) {
        std::apply([&](const auto&... field) { (write(field), ...); }, group.fields());
    }

    template <FieldNumber Number> void write(Number value) {
        if constexpr (std::is_signed_v<Number>)
            writeVarint(protozero::encode_zigzag64(value));
        else
            writeVarint(static_cast<std::uint64_t>(value));
    }
    template <std::unsigned_integral Number> void write(const std::optional<Number>& value) {
        writeVarint(value ? std::uint64_t{*value} + 1 : 0);
    }
    /// As a list of none or one.
    template <FieldGroup Group> void write(const std::optional<Group>& group) {
        writeVarint(group ? 1 : 0);
        if (group) write(*group);
    }
    template <FieldGroup Group> void write(const std::shared_ptr<const Group>& group) {
        writeVarint(group ? 1 : 0);
        if (group) write(*group);
    }
    void write(const std::string& text);
    template <class Item> void write(const std::vector<Item>& items) {
        writeVarint(items.size());
        for (const Item& item : items) write(item);
    }
    template <class Key, class Value> void write(const std::map<Key, Value>& entries) {
        writeVarint(entries.size());
        for (const auto& [key, value] : entries) {
            write(key);
            write(value);
        }
    }
    template <FieldGroup Group> void write(const Group& group) {
        const std::size_t start = out_.size();
        out_.push_back(0);
        writeFields(group);
        fillInLength(start);
    }

private:
    void writeVarint(std::uint64_t value) {
        if (value >= 0x80) return writeLongVarint(value);
        out_.push_back(static_cast<char>(value));
    }
    void writeLongVarint(std::uint64_t value);
    /// Replaces the byte at `start` with the length of all that follows it.
    void fillInLength(std::size_t start);

    std::string& out_;
};

/// After malformed input it reads nothing more, and ok() is false.
class FieldReader {
public:
    FieldReader() = default;
    explicit FieldReader(std::string_view in) : in_(in) {}
    bool ok() const { return ok_; }
    std::string_view rest() const { return in_; }

    /// Fields past the end of the input keep their defaults.
    template <FieldGroup Group> void readFields(Group& group) {
        std::apply([&](auto&... field) { ((in_.empty() ? void() : read(field)), ...); }, group.fields());
    }

    template <FieldNumber Number> void read(Number& value) {
        if constexpr (std::is_signed_v<Number>)
            value = static_cast<Number>(protozero::decode_zigzag64(readVarint()));
        else
            value = static_cast<Number>(readVarint());
    }
    template <std::unsigned_integral Number> void read(std::optional<Number>& value) {
        const std::uint64_t stored = readVarint();
        value = stored == 0 ? std::nullopt : std::optional(static_cast<Number>(stored - 1));
    }
    template <FieldGroup Group> void read(std::optional<Group>& group) {
        if (readVarint() != 0) read(group.emplace());
    }
    template <FieldGroup Group> void read(std::shared_ptr<const Group>& shared) {
        std::optional<Group> group;
        read(group);
        if (group) shared = std::make_shared<const Group>(std::move(*group));
    }
    void read(std::string& text);
    template <class Item> void read(std::vector<Item>& items) {
        for (std::size_t left = readLength(); left > 0 && ok_; --left) read(items.emplace_back());
    }
    template <class Key, class Value> void read(std::map<Key, Value>& entries) {
        for (std::size_t left = readLength(); left > 0 && ok_; --left) {
            Key key{};
            read(key);
            read(entries[key]);
        }
    }
    template <FieldGroup Group> void read(Group& group) {
        FieldReader nested(readSized());
        nested.readFields(group);
        if (!nested.ok()) giveUp();
    }

    /// Both give nothing if the input is too short.
    std::string_view readBytes(std::size_t count);
    std::string_view readSized();

private:
    std::uint64_t readVarint() {
        if (in_.empty() || static_cast<std::uint8_t>(in_.front()) >= 0x80) return readLongVarint();
        const auto value = static_cast<std::uint8_t>(in_.front());
        in_.remove_prefix(1);
        return value;
    }
    std::uint64_t readLongVarint();
    /// A count of things that each take at least a byte, so never more than the input that is left.
    std::size_t readLength();
    void giveUp();

    std::string_view in_;
    bool ok_ = true;
};

}  // namespace loaderscope::inline trace
