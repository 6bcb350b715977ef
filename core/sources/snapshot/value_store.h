#pragma once

#include "core/sources/snapshot/snapshot.h"

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// The values of a snapshot's pickle. A gigabyte of it is millions of events and hundreds of millions of references to
/// a few frames, so each event, frame and stack is reduced to its meaning as soon as it is whole.
namespace loaderscope::inline sources::snapshot_values {

/// Thrown only within the reader: a check after each of its many small steps would hide them.
struct Fault {
    std::string cause;
    ErrorKind kind = ErrorKind::Damaged;
};

/// No GPU comes near it, and sums of sizes below it cannot overflow.
inline constexpr std::uint64_t mostBytes = std::uint64_t{1} << 44;

enum class Kind : std::uint8_t { Unset, Other, Integer, WideInteger, Text, List, Dict, Frame, Stack, Event, Open };

/// A kind, with a number of up to 56 bits that is the value itself or says where it is.
class Value {
public:
    Value() = default;
    Value(Kind kind, std::uint64_t number) : bits_(number << 8U | static_cast<std::uint8_t>(kind)) {}

    Kind kind() const { return static_cast<Kind>(bits_ & 0xFFU); }
    std::uint64_t number() const { return bits_ >> 8U; }
    explicit operator bool() const { return bits_ != 0; }
    bool operator==(const Value&) const = default;

private:
    std::uint64_t bits_ = 0;
};

/// The keys of events and frames, which are the first texts of every store.
enum class Key { Action, Addr, DeviceFree, Size, Stream, TimeUs, Frames, PoolId, Filename, Line, Name, Count };

class Store {
public:
    Store();

    Value addInteger(std::uint64_t bits);
    Value addText(std::string_view text);
    /// A list of frames becomes a Stack. Equal stacks, frames and texts are one value.
    Value addList(std::span<const Value> items);
    /// Keys and values alternate. It may become a Frame or an Event.
    Value addDict(std::span<const Value> entries);

    /// A negative one is in two's complement, and a Boolean is 0 or 1.
    std::optional<std::uint64_t> integer(Value value) const;
    /// Empty for another kind.
    std::string_view text(Value value) const;
    /// Of a List or a Dict.
    std::span<const Value> items(Value value) const;
    /// Unset where it is absent.
    Value find(Value dict, std::string_view key) const;
    /// Of a pair of numbers.
    std::uint64_t privatePool(Value pair) const;
    /// 0 for what is no time.
    std::int64_t unixNs(Value microseconds) const;
    static std::uint32_t stackIndex(Value value) {
        return value.kind() == Kind::Stack ? static_cast<std::uint32_t>(value.number()) : 0;
    }
    const SnapshotEvent& event(Value value) const { return (*events_)[value.number()]; }
    std::uint64_t itemCount() const { return items_.size(); }

    /// Gives up the events, frames and stacks.
    void moveInto(Snapshot& snapshot);

private:
    using Members = std::array<Value, static_cast<std::size_t>(Key::Count)>;
    using FrameKey = std::array<Value, 3>;

    Value addContainer(Kind kind, std::span<const Value> items);
    Value addFrame(const FrameKey& key);
    Value addEvent(const Members& members);

    std::deque<std::string> texts_;
    std::unordered_map<std::string_view, Value> textValues_;
    std::vector<std::uint64_t> wideIntegers_;
    std::vector<Value> items_;  ///< Each container's count, then its items.
    std::deque<FrameKey> frames_;
    std::unordered_map<std::string_view, Value> frameValues_;
    std::deque<std::vector<Value>> stacks_;
    std::unordered_map<std::string_view, Value> stackValues_;
    std::unique_ptr<std::deque<SnapshotEvent>> events_ = std::make_unique<std::deque<SnapshotEvent>>();
};

/// Runs the pickle's operations, of which only those that make plain data are allowed, and returns its one value.
Result<Value> unpickle(const File& file, Store& store, const ImportProgress& progress);

}  // namespace loaderscope::inline sources::snapshot_values
