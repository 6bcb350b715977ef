#include "core/trace/file/event_columns.h"

#include "core/trace/events/field_codec.h"
#include "core/trace/file/column_rules.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

namespace loaderscope::inline trace {
namespace {

constexpr std::int64_t nsPerTick = 1000;
/// Stages that never end, as when a transform raises, must not pile up.
constexpr std::size_t mostOpenStages = 16;

enum class SampleCode : std::uint8_t { Absent, Same, Next, Other };
enum class DurationCode : std::uint8_t { Absent, Zero, Other };
enum class BlockCode : std::uint8_t { None, Other, Newest };  // Higher values go further back.

/// Differences wrap round, so any pair has one.
std::int64_t difference(std::uint64_t value, std::uint64_t from) {
    return static_cast<std::int64_t>(value - from);
}

/// One thread's events. Each thread repeats itself, although their mixture does not.
template <class Column> struct Lane {
    std::vector<NodeId>* blocks = nullptr;  ///< Those that its process has allocated, by rising id.
    std::uint32_t process = 0;
    std::uint32_t thread = 0;
    bool isInStretch = false;
    Column steady{};
    Column places{};
    std::uint64_t batch = 0;
    std::uint64_t batchNumber = 0;
    std::uint64_t sample = 0;
    std::uint64_t processorNs = 0;
    std::vector<std::uint64_t> openStages;
};

/// What the encoder and the decoder both remember.
template <class Column> struct ColumnMemory {
    void beginStage() {
        if (lane->openStages.size() == mostOpenStages) lane->openStages.clear();
        lane->openStages.push_back(timeNs);
    }

    std::uint64_t timeSinceStageBegan() {
        if (lane->openStages.empty()) return 0;
        const std::uint64_t beganNs = lane->openStages.back();
        lane->openStages.pop_back();
        return timeNs - beganNs;
    }

    void addLane(std::uint32_t process, std::uint32_t thread) {
        lanes.push_back({.blocks = &blocksByProcess[process], .process = process, .thread = thread});
    }

    void noteBlock(NodeId block) {
        if (lane->blocks->empty() || lane->blocks->back() < block) lane->blocks->push_back(block);
    }

    /// An allocator mostly hands out the block of that size that it handed out last.
    std::uint64_t& lastAddressFor(std::uint64_t bytes) {
        const std::uint64_t key = (bytes + 7) / 16 * 0x9E37'79B1 + lane->thread;
        return lastAddresses[key % lastAddresses.size()];
    }

    std::deque<Lane<Column>> lanes;
    Lane<Column>* lane = nullptr;
    std::map<std::uint32_t, std::vector<NodeId>> blocksByProcess;
    std::uint64_t timeNs = 0;
    std::uint64_t newestBlock = 0;
    std::uint64_t otherBlock = 0;
    std::array<std::uint64_t, 1021> lastAddresses{};
};

}  // namespace

class ColumnEncoder::Coder : public ColumnMemory<std::string> {
public:
    void add(const Event& event) {
        ++count;
        enterLane(event.stamp);
        const std::size_t laneBytes = lane->steady.size() + lane->places.size();
        const auto nowNs = static_cast<std::uint64_t>(event.stamp.timeNs);
        span(times_, difference(nowNs, std::exchange(timeNs, nowNs)));
        steady(event.declaration().number, event.stamp.stack);
        std::visit([this](const auto& body) { addBody(body); }, event.body);
        bytesInLanes_ += lane->steady.size() + lane->places.size() - laneBytes;
    }

    std::size_t sizeBytes() const {
        return order_.size() + times_.size() + noise_.size() + loose_.size() + bytesInLanes_;
    }

    std::vector<std::string> take() {
        std::string steadyParts;
        std::string placeParts;
        for (Lane<std::string>* each : std::exchange(inStretch_, {})) {
            FieldWriter(steadyParts).write(each->steady);
            FieldWriter(placeParts).write(each->places);
            each->steady.clear();
            each->places.clear();
            each->isInStretch = false;
        }
        std::vector<std::string> parts(1);
        for (std::string* column : {&order_, &steadyParts, &placeParts, &loose_, &times_, &noise_}) {
            FieldWriter(parts[0]).write(column->size());
            parts.push_back(std::exchange(*column, {}));
        }
        count = bytesInLanes_ = 0;
        return parts;
    }

    void steady(const auto&... values) { (FieldWriter(lane->steady).write(values), ...); }
    void noise(const auto&... values) { (FieldWriter(noise_).write(values), ...); }
    void loose(const auto&... values) { (FieldWriter(loose_).write(values), ...); }

    void batch(BatchId id) {
        steady(id != BatchId::None);
        if (id != BatchId::None) steady(stepTo(static_cast<std::uint64_t>(id), lane->batch));
    }
    void batchNumber(std::uint64_t number) { steady(stepTo(number, lane->batchNumber)); }
    void processorTime(std::optional<std::uint64_t> totalNs) {
        steady(totalNs.has_value());
        if (totalNs) span(noise_, stepTo(*totalNs, lane->processorNs));
    }
    void duration(std::optional<std::uint64_t> lengthNs) {
        steady(lengthNs.value_or(0) != 0 ? DurationCode::Other : lengthNs ? DurationCode::Zero : DurationCode::Absent);
        if (lengthNs.value_or(0) != 0) span(noise_, static_cast<std::int64_t>(*lengthNs));
    }

    void sample(std::optional<std::uint64_t> index) {
        if (!index) return steady(SampleCode::Absent);
        const std::int64_t step = stepTo(*index, lane->sample);
        steady(step == 0 ? SampleCode::Same : step == 1 ? SampleCode::Next : SampleCode::Other);
        if (step != 0 && step != 1) noise(*index);
    }

    void newBlock(NodeId id) {
        steady(stepTo(static_cast<std::uint64_t>(id), newestBlock));
        noteBlock(id);
    }

    void block(NodeId id) {
        if (id == NodeId::None) return steady(BlockCode::None);
        const std::vector<NodeId>& known = *lane->blocks;
        const auto found = !known.empty() && known.back() == id ? known.end() - 1 : std::ranges::lower_bound(known, id);
        if (found != known.end() && *found == id)
            return steady(static_cast<std::uint64_t>(BlockCode::Newest) +
                          static_cast<std::uint64_t>(known.end() - found - 1));
        steady(BlockCode::Other);
        loose(stepTo(static_cast<std::uint64_t>(id), otherBlock));
    }

    void place(SegmentId segment, std::uint64_t address, std::uint64_t bytes, std::uint64_t requestedBytes) {
        FieldWriter places(lane->places);
        places.write(segment);
        places.write(bytes);
        places.write(bytes - requestedBytes);
        places.write(stepTo(address, lastAddressFor(bytes)));
    }

    void endStage(std::uint64_t durationNs) {
        const std::int64_t excessNs = difference(durationNs, timeSinceStageBegan());
        steady(excessNs != 0);
        if (excessNs != 0) span(times_, excessNs);
    }

    void hashes(const std::vector<std::uint64_t>& values) {
        const bool areShort = std::ranges::all_of(values, [](std::uint64_t value) { return value <= UINT32_MAX; });
        steady(areShort);
        if (!areShort) return loose(values);
        steady(values.size());
        for (const std::uint64_t value : values) {
            for (int shift = 0; shift < 32; shift += 8) loose_.push_back(static_cast<char>(value >> shift));
        }
    }

    std::uint32_t count = 0;

private:
    static std::int64_t stepTo(std::uint64_t value, std::uint64_t& last) {
        return difference(value, std::exchange(last, value));
    }

    static void span(std::string& column, std::int64_t lengthNs) {
        FieldWriter writer(column);
        if (lengthNs % nsPerTick == 0) return writer.write(1 + protozero::encode_zigzag64(lengthNs / nsPerTick));
        writer.write(0U);
        writer.write(lengthNs);
    }

    void enterLane(const Stamp& stamp) {
        FieldWriter order(order_);
        if (!lane || lane->process != stamp.process || lane->thread != stamp.thread) {
            const auto [entry, isNew] = laneNumbers_.try_emplace({stamp.process, stamp.thread}, lanes.size());
            if (isNew) {
                addLane(stamp.process, stamp.thread);
                loose(stamp.process, stamp.thread);
            }
            laneNumber_ = entry->second;
            lane = &lanes[laneNumber_];
        }
        order.write(laneNumber_);
        if (!std::exchange(lane->isInStretch, true)) inStretch_.push_back(lane);
    }

    template <class Kind> void addBody(const Kind& body) {
        if constexpr (requires { columns::code(*this, body); })
            columns::code(*this, body);
        else if constexpr (FieldGroup<Kind>)
            loose(body);
        else
            loose(std::string());
    }

    std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> laneNumbers_;
    std::size_t laneNumber_ = 0;
    std::vector<Lane<std::string>*> inStretch_;
    std::size_t bytesInLanes_ = 0;
    std::string order_;
    std::string loose_;
    std::string times_;
    std::string noise_;
};

class ColumnDecoder::Coder : public ColumnMemory<FieldReader> {
public:
    bool begin(std::string_view stretch) {
        for (Lane<FieldReader>* each : std::exchange(inStretch_, {})) each->isInStretch = false;
        const std::array columns{&order_, &steadyParts_, &placeParts_, &loose_, &times_, &noise_};
        FieldReader reader(stretch);
        std::array<std::size_t, columns.size()> lengths{};
        for (std::size_t& length : lengths) reader.read(length);
        for (std::size_t index = 0; index < columns.size(); ++index)
            *columns[index] = FieldReader(reader.readBytes(lengths[index]));
        return isSound_ = isSound_ && reader.ok() && reader.rest().empty();
    }

    bool isAtEnd() const { return order_.rest().empty(); }

    bool next(Event& event) {
        if (!isSound_ || !enterLane()) return isSound_ = false;
        timeNs += span(times_);
        event.stamp = {static_cast<std::int64_t>(timeNs), lane->process, lane->thread};
        std::uint16_t kind = 0;
        steady(kind, event.stamp.stack);
        switch (kind) {
#define LOADERSCOPE_DECODE(Name)                                                                                       \
    case event::Name::declaration.number: readBody(event.body.emplace<event::Name>()); break;
            LOADERSCOPE_EACH_EVENT(LOADERSCOPE_DECODE)
#undef LOADERSCOPE_DECODE
        default: event.body = std::monostate(); loose_.readSized();
        }
        for (const FieldReader* column : {&lane->steady, &lane->places, &loose_, &times_, &noise_})
            isSound_ = isSound_ && column->ok();
        return isSound_;
    }

    void steady(auto&... values) { (lane->steady.read(values), ...); }
    void noise(auto&... values) { (noise_.read(values), ...); }
    void loose(auto&... values) { (loose_.read(values), ...); }

    void batch(BatchId& id) {
        if (take<bool>(lane->steady)) id = BatchId{stepBy(lane->steady, lane->batch)};
    }
    void batchNumber(std::uint64_t& number) { number = stepBy(lane->steady, lane->batchNumber); }
    void processorTime(std::optional<std::uint64_t>& totalNs) {
        if (take<bool>(lane->steady)) totalNs = lane->processorNs += span(noise_);
    }
    void duration(auto& lengthNs) {
        const auto code = take<DurationCode>(lane->steady);
        if (code != DurationCode::Absent) lengthNs = code == DurationCode::Zero ? 0 : span(noise_);
    }

    void sample(auto& index) {
        const auto code = take<SampleCode>(lane->steady);
        if (code == SampleCode::Next) ++lane->sample;
        if (code == SampleCode::Other) noise(lane->sample);
        if (code != SampleCode::Absent) index = lane->sample;
    }

    void newBlock(NodeId& id) {
        id = NodeId{stepBy(lane->steady, newestBlock)};
        noteBlock(id);
    }

    void block(NodeId& id) {
        const auto code = take<std::uint64_t>(lane->steady);
        const std::uint64_t back = code - static_cast<std::uint64_t>(BlockCode::Newest);
        if (code == static_cast<std::uint64_t>(BlockCode::Other))
            id = NodeId{stepBy(loose_, otherBlock)};
        else if (back < lane->blocks->size())
            id = (*lane->blocks)[lane->blocks->size() - 1 - back];
        else if (code != static_cast<std::uint64_t>(BlockCode::None))
            isSound_ = false;
    }

    void place(SegmentId& segment, std::uint64_t& address, std::uint64_t& bytes, std::uint64_t& requestedBytes) {
        lane->places.read(segment);
        lane->places.read(bytes);
        requestedBytes = bytes - take<std::uint64_t>(lane->places);
        address = stepBy(lane->places, lastAddressFor(bytes));
    }

    void endStage(std::uint64_t& durationNs) {
        durationNs = timeSinceStageBegan();
        if (take<bool>(lane->steady)) durationNs += span(times_);
    }

    void hashes(std::vector<std::uint64_t>& values) {
        if (!take<bool>(lane->steady)) return loose(values);
        for (auto left = take<std::uint64_t>(lane->steady); left > 0; --left) {
            const std::string_view bytes = loose_.readBytes(sizeof(std::uint32_t));
            if (bytes.empty()) return;
            values.push_back(loadUnaligned<std::uint32_t>(std::as_bytes(std::span(bytes)).data()));
        }
    }

private:
    template <class Number> static Number take(FieldReader& column) {
        Number number{};
        column.read(number);
        return number;
    }

    static std::uint64_t stepBy(FieldReader& column, std::uint64_t& last) {
        return last += static_cast<std::uint64_t>(take<std::int64_t>(column));
    }

    static std::uint64_t span(FieldReader& column) {
        const auto code = take<std::uint64_t>(column);
        if (code == 0) return static_cast<std::uint64_t>(take<std::int64_t>(column));
        return static_cast<std::uint64_t>(protozero::decode_zigzag64(code - 1)) * nsPerTick;
    }

    bool enterLane() {
        const auto number = take<std::size_t>(order_);
        if (!order_.ok() || number > lanes.size()) return false;
        if (number == lanes.size()) {
            const auto process = take<std::uint32_t>(loose_);
            addLane(process, take<std::uint32_t>(loose_));
        }
        lane = &lanes[number];
        if (!std::exchange(lane->isInStretch, true)) {
            inStretch_.push_back(lane);
            lane->steady = FieldReader(steadyParts_.readSized());
            lane->places = FieldReader(placeParts_.readSized());
        }
        return true;
    }

    template <class Kind> void readBody(Kind& body) {
        if constexpr (requires { columns::code(*this, body); })
            columns::code(*this, body);
        else
            loose(body);
    }

    std::vector<Lane<FieldReader>*> inStretch_;
    FieldReader order_;
    FieldReader steadyParts_;
    FieldReader placeParts_;
    FieldReader loose_;
    FieldReader times_;
    FieldReader noise_;
    bool isSound_ = true;
};

ColumnEncoder::ColumnEncoder() : coder_(std::make_unique<Coder>()) {}
ColumnEncoder::ColumnEncoder(ColumnEncoder&& other) noexcept = default;
ColumnEncoder& ColumnEncoder::operator=(ColumnEncoder&& other) noexcept = default;
ColumnEncoder::~ColumnEncoder() = default;

void ColumnEncoder::add(const Event& event) {
    coder_->add(event);
}

std::uint32_t ColumnEncoder::count() const {
    return coder_->count;
}

std::size_t ColumnEncoder::sizeBytes() const {
    return coder_->sizeBytes();
}

std::vector<std::string> ColumnEncoder::take() {
    return coder_->take();
}

ColumnDecoder::ColumnDecoder() : coder_(std::make_unique<Coder>()) {}
ColumnDecoder::~ColumnDecoder() = default;

bool ColumnDecoder::begin(std::string_view stretch) {
    return coder_->begin(stretch);
}

bool ColumnDecoder::isAtEnd() const {
    return coder_->isAtEnd();
}

bool ColumnDecoder::next(Event& event) {
    return coder_->next(event);
}

}  // namespace loaderscope::inline trace
