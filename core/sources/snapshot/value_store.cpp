#include "core/sources/snapshot/value_store.h"

#include "core/base/bytes.h"

#include <fmt/format.h>

#include <algorithm>

namespace loaderscope::inline sources::snapshot_values {
namespace {

constexpr std::string_view keyNames[] = {"action", "addr",    "device_free", "size", "stream", "time_us",
                                         "frames", "pool_id", "filename",    "line", "name"};
/// In the order of SnapshotAction, after Other.
constexpr std::string_view actionNames[] = {"alloc",        "free_requested", "free_completed", "segment_alloc",
                                            "segment_free", "segment_map",    "segment_unmap",  "oom"};
static_assert(std::size(keyNames) == static_cast<std::size_t>(Key::Count));

/// With each frame counted in every stack that it is part of, which is how a trace stores them.
constexpr std::uint64_t mostStackTextBytes = 1 * GiB;
constexpr std::size_t mostFramesInStack = 2048;

std::string_view bitsOf(std::span<const Value> values) {
    return asText(std::as_bytes(values));
}

}  // namespace

Store::Store() : stacks_(1) {
    for (const std::string_view name : keyNames) addText(name);
    for (const std::string_view name : actionNames) addText(name);
}

Value Store::addInteger(std::uint64_t bits) {
    if (const Value narrow(Kind::Integer, bits); narrow.number() == bits) return narrow;
    wideIntegers_.push_back(bits);
    return {Kind::WideInteger, wideIntegers_.size() - 1};
}

Value Store::addText(std::string_view text) {
    if (const auto known = textValues_.find(text); known != textValues_.end()) return known->second;
    const Value value(Kind::Text, texts_.size());
    return textValues_[texts_.emplace_back(text)] = value;
}

Value Store::addContainer(Kind kind, std::span<const Value> items) {
    const Value container(kind, items_.size());
    items_.emplace_back(Kind::Integer, items.size());
    items_.insert(items_.end(), items.begin(), items.end());
    return container;
}

Value Store::addList(std::span<const Value> items) {
    if (items.empty()) return {Kind::Stack, 0};
    if (items.front().kind() != Kind::Frame) return addContainer(Kind::List, items);
    items = items.first(std::min(items.size(), mostFramesInStack));
    if (const auto known = stackValues_.find(bitsOf(items)); known != stackValues_.end()) return known->second;
    const Value stack(Kind::Stack, stacks_.size());
    return stackValues_[bitsOf(stacks_.emplace_back(items.begin(), items.end()))] = stack;
}

Value Store::addDict(std::span<const Value> entries) {
    Members members{};
    for (std::size_t at = 0; at < entries.size(); at += 2) {
        if (entries[at].kind() == Kind::Text && entries[at].number() < members.size())
            members[entries[at].number()] = entries[at + 1];
    }
    const auto member = [&](Key key) { return members[static_cast<std::size_t>(key)]; };
    if (member(Key::Action)) return addEvent(members);
    if (member(Key::Filename)) return addFrame({member(Key::Filename), member(Key::Line), member(Key::Name)});
    return addContainer(Kind::Dict, entries);
}

Value Store::addFrame(const FrameKey& key) {
    if (const auto known = frameValues_.find(bitsOf(key)); known != frameValues_.end()) return known->second;
    const Value frame(Kind::Frame, frames_.size());
    return frameValues_[bitsOf(frames_.emplace_back(key))] = frame;
}

Value Store::addEvent(const Members& members) {
    const auto member = [&](Key key) { return members[static_cast<std::size_t>(key)]; };
    const std::uint64_t action = member(Key::Action).number() - std::size(keyNames);
    const bool known = member(Key::Action).kind() == Kind::Text && action < std::size(actionNames);
    SnapshotEvent event{.stream = integer(member(Key::Stream)).value_or(0),
                        .privatePool = privatePool(member(Key::PoolId)),
                        .unixNs = unixNs(member(Key::TimeUs)),
                        .stack = stackIndex(member(Key::Frames)),
                        .action = known ? static_cast<SnapshotAction>(action + 1) : SnapshotAction::Other};
    const bool failure = event.action == SnapshotAction::OutOfMemory;
    const auto address = integer(member(failure ? Key::DeviceFree : Key::Addr));
    const auto bytes = integer(member(Key::Size));
    const bool placed = address && bytes && *bytes <= mostBytes && *address <= UINT64_MAX - 2 * mostBytes;
    if (known && !(failure ? bytes.has_value() : placed))
        throw Fault{fmt::format("an event {:?} lacks a possible size or address", actionNames[action])};
    event.address = address.value_or(0);
    event.hasAddress = address && (!failure || *address <= mostBytes);
    event.bytes = std::min(bytes.value_or(0), std::uint64_t{1} << 62);
    events_->push_back(event);
    return {Kind::Event, events_->size() - 1};
}

std::optional<std::uint64_t> Store::integer(Value value) const {
    if (value.kind() == Kind::Integer) return value.number();
    return value.kind() == Kind::WideInteger ? std::optional(wideIntegers_[value.number()]) : std::nullopt;
}

std::string_view Store::text(Value value) const {
    return value.kind() == Kind::Text ? texts_[value.number()] : std::string_view();
}

std::span<const Value> Store::items(Value value) const {
    if (value.kind() != Kind::List && value.kind() != Kind::Dict) return {};
    return std::span(items_).subspan(value.number() + 1, items_[value.number()].number());
}

Value Store::find(Value dict, std::string_view key) const {
    constexpr std::size_t mostEntries = 256;
    const std::span<const Value> entries = dict.kind() == Kind::Dict ? items(dict) : std::span<const Value>();
    for (std::size_t at = 0; at < std::min(entries.size(), 2 * mostEntries); at += 2) {
        if (text(entries[at]) == key) return entries[at + 1];
    }
    return {};
}

std::uint64_t Store::privatePool(Value pair) const {
    const std::span<const Value> numbers = items(pair);
    return numbers.size() == 2 ? integer(numbers[0]).value_or(0) << 32U | integer(numbers[1]).value_or(0) : 0;
}

std::int64_t Store::unixNs(Value microseconds) const {
    const std::uint64_t number = integer(microseconds).value_or(0);
    return number < INT64_MAX / 2000 ? static_cast<std::int64_t>(number) * 1000 : 0;
}

void Store::moveInto(Snapshot& snapshot) {
    std::uint64_t textBytes = 0;
    const auto spend = [&](const FrameKey& frame) {
        textBytes += text(frame[0]).size() + text(frame[2]).size() + sizeof(StackFrame);
        if (textBytes > mostStackTextBytes) {
            throw Fault{
                fmt::format("its call stacks take over {}, which is the limit", formatBytes(mostStackTextBytes)),
                ErrorKind::Unsupported};
        }
    };
    for (const FrameKey& frame : frames_) {
        spend(frame);
        snapshot.frames.push_back({std::string(text(frame[0])),
                                   static_cast<std::uint32_t>(integer(frame[1]).value_or(0)),
                                   std::string(text(frame[2]))});
    }
    for (const std::vector<Value>& stack : stacks_) {
        std::vector<std::uint32_t>& indices = snapshot.stacks.emplace_back();
        for (const Value frame : stack) {
            if (frame.kind() != Kind::Frame) continue;
            spend(frames_[frame.number()]);
            indices.push_back(static_cast<std::uint32_t>(frame.number()));
        }
    }
    snapshot.eventStore = std::move(events_);
}

}  // namespace loaderscope::inline sources::snapshot_values
