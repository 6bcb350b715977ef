#include "core/sources/snapshot/snapshot.h"

#include "core/sources/snapshot/value_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace loaderscope::inline sources {
namespace snapshot_values {
namespace {

constexpr std::uint64_t mostDevices = 1024;

/// Finds the parts of a snapshot among its pickle's values.
class Extractor {
public:
    explicit Extractor(Store& store) : store_(store), itemsLeft_(4 * store.itemCount()) {}

    Snapshot extract(Value root) {
        const Value segments = root.kind() == Kind::Dict ? store_.find(root, "segments") : root;
        if (!isList(segments)) throw Fault{"the pickle has no list of segments", ErrorKind::Invalid};
        for (const Value segment : visit(segments)) addSegment(segment);
        std::uint64_t index = 0;
        for (const Value trace : visit(store_.find(root, "device_traces"))) addTrace(index++, trace);
        for (const Value annotation : visit(store_.find(root, "external_annotations"))) addAnnotation(annotation);
        readSettings(store_.find(root, "allocator_settings"));
        store_.moveInto(snapshot_);
        return std::move(snapshot_);
    }

private:
    /// An empty list is taken for a stack.
    static bool isList(Value value) { return value.kind() == Kind::List || value == Value(Kind::Stack, 0); }

    /// A pickle can name one list any number of times, for two bytes each.
    std::span<const Value> visit(Value list) {
        const std::span<const Value> items = list.kind() == Kind::List ? store_.items(list) : std::span<const Value>();
        if (items.size() > itemsLeft_) throw Fault{"the snapshot is damaged: its lists repeat one another"};
        itemsLeft_ -= items.size();
        return items;
    }

    std::optional<std::uint64_t> number(Value dict, std::string_view key) const {
        return store_.integer(store_.find(dict, key));
    }

    std::uint64_t required(Value dict, std::string_view key, std::uint64_t most) const {
        if (const auto found = number(dict, key); found && *found <= most) return *found;
        throw Fault{fmt::format("segment {} lacks a possible {:?}", segmentsRead_, key)};
    }

    SnapshotDevice& device(std::uint64_t index) {
        if (index < mostDevices) return snapshot_.devices[static_cast<std::uint32_t>(index)];
        throw Fault{fmt::format("it has over {} devices, which is the limit", mostDevices), ErrorKind::Unsupported};
    }

    void addSegment(Value dict) {
        const SnapshotSegment segment{.address = required(dict, "address", UINT64_MAX - 2 * mostBytes),
                                      .bytes = required(dict, "total_size", mostBytes),
                                      .stream = number(dict, "stream").value_or(0),
                                      .privatePool = store_.privatePool(store_.find(dict, "segment_pool_id")),
                                      .small = store_.text(store_.find(dict, "segment_type")) == "small",
                                      .expandable = number(dict, "is_expandable").value_or(0) != 0};
        SnapshotDevice& owner = device(number(dict, "device").value_or(0));
        owner.segments.push_back(segment);
        snapshot_.settings.expandable |= segment.expandable;
        std::uint64_t next = segment.address;
        for (const Value block : visit(store_.find(dict, "blocks"))) {
            const std::uint64_t address = number(block, "address").value_or(next);
            const std::uint64_t bytes = required(block, "size", mostBytes);
            if (address < next || address > segment.end() || bytes > segment.end() - address)
                throw Fault{fmt::format("the blocks of segment {} overlap, or lie outside it", segmentsRead_)};
            next = address + bytes;
            const std::string_view state = store_.text(store_.find(block, "state"));
            if (!state.starts_with("active") || bytes == 0) continue;
            // Before PyTorch 2.1, the request and the stack were in a list of the block's history.
            const std::span<const Value> history = store_.items(store_.find(block, "history"));
            const Value origin = history.empty() ? block : history.front();
            const auto requested =
                number(block, "requested_size").value_or(number(origin, "real_size").value_or(bytes));
            owner.blocks.push_back({address, bytes, std::min(requested, bytes), segment.stream,
                                    Store::stackIndex(store_.find(origin, "frames")), state != "active_allocated"});
        }
        ++segmentsRead_;
    }

    void addTrace(std::uint64_t index, Value trace) {
        if (!isList(trace)) throw Fault{fmt::format("the trace of device {} is no list", index)};
        const std::span<const Value> events = visit(trace);
        if (events.empty()) return;
        std::vector<const SnapshotEvent*>& kept = device(index).events;
        kept.reserve(events.size());
        for (const Value event : events) {
            if (event.kind() != Kind::Event)
                throw Fault{fmt::format("event {} of device {} has no action", kept.size(), index)};
            kept.push_back(&store_.event(event));
        }
    }

    void addAnnotation(Value dict) {
        constexpr std::size_t mostNameBytes = 100;
        if (const std::int64_t unixNs = store_.unixNs(store_.find(dict, "time_us"))) {
            snapshot_.annotations.push_back(
                {std::string(store_.text(store_.find(dict, "name")).substr(0, mostNameBytes)),
                 store_.text(store_.find(dict, "stage")) == "START", unixNs});
        }
    }

    /// The text is only what was set last, so the values beside it come first.
    void readSettings(Value dict) {
        AllocatorSettings& settings = snapshot_.settings;
        for (const char* variable : {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"}) {
            if (const std::string_view text = store_.text(store_.find(dict, variable)); !text.empty())
                settings = AllocatorSettings::parse(text).value_or(settings);
        }
        settings.expandable = number(dict, "expandable_segments").value_or(settings.expandable) != 0;
        if (const auto limit = number(dict, "max_split_size")) {
            const bool set = *limit >= settings.largeSegmentBytes && *limit <= mostBytes;
            settings.maxSplitBytes = set ? limit : std::nullopt;
        }
        const Value divisions = store_.find(dict, "roundup_power2_divisions");
        for (std::size_t index = 0; index < settings.divisions.size(); ++index) {
            const auto count = number(divisions, std::to_string(1U << index));
            if (count && std::popcount(*count) <= 1 && *count <= MiB)
                settings.divisions[index] = static_cast<std::uint32_t>(*count);
        }
    }

    Store& store_;
    std::uint64_t itemsLeft_;
    std::uint64_t segmentsRead_ = 0;
    Snapshot snapshot_;
};

Result<Snapshot> readUnplaced(const File& file, const ImportProgress& progress) {
    Store store;
    LS_ASSIGN(const Value root, unpickle(file, store, progress));
    try {
        return Extractor(store).extract(root);
    } catch (Fault& fault) {
        return fail({.cause = std::move(fault.cause), .kind = fault.kind});
    }
}

}  // namespace
}  // namespace snapshot_values

Result<Snapshot> readSnapshot(const File& file, const ImportProgress& progress) {
    return snapshot_values::readUnplaced(file, progress).map_error([&](Error error) {
        error.file = file.path();
        if (error.kind == ErrorKind::Damaged) error.fix = "copy it again, or dump another";
        if (error.kind == ErrorKind::Invalid)
            error.fix = "open a file of torch.cuda.memory._dump_snapshot; nothing in this one was executed";
        if (error.kind == ErrorKind::Unsupported) error.fix = "record it with a lower max_entries";
        return error;
    });
}

}  // namespace loaderscope::inline sources
