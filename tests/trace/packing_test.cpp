#include "core/trace/events/codec.h"
#include "core/trace/events/field_codec.h"
#include "core/trace/file/event_packing.h"
#include "core/trace/file/trace_reader.h"
#include "tests/trace/random_run.h"

#include <random>

namespace loaderscope::test {

class PackingTest : public QObject {
    Q_OBJECT

    static StoredChunk stored(Bytes bytes) { return {loadUnaligned<ChunkHeader>(bytes.data()), std::move(bytes)}; }

    static std::vector<StoredChunk> chunksOf(const std::vector<Event>& events, std::size_t eventsPerChunk) {
        EventPacker packer;
        std::vector<StoredChunk> chunks;
        for (const Event& event : events) {
            packer.add(event);
            if (packer.count() == eventsPerChunk || &event == &events.back())
                chunks.push_back(stored(valueOf(packer.takeChunk(0))));
        }
        return chunks;
    }

    static Result<std::vector<std::string>> recordsIn(const std::vector<StoredChunk>& chunks) {
        std::unique_ptr<EventUnpacker> unpacker;
        std::vector<std::string> records;
        for (const StoredChunk& chunk : chunks) {
            if (chunk.header.kind != ChunkKind::SeriesPart) unpacker = EventUnpacker::forKind(chunk.header.kind);
            LS_TRY(unpacker->enter(chunk));
            for (Event event; unpacker->left() > 0; records.push_back(encoded(event))) LS_TRY(unpacker->next(event));
        }
        return records;
    }

    static std::vector<std::string> recordsOf(const std::vector<Event>& events) {
        std::vector<std::string> records;
        records.reserve(events.size());
        for (const Event& event : events) records.push_back(encoded(event));
        return records;
    }

    /// Of every kind, with extreme numbers among them.
    static std::vector<Event> anyEvents(std::uint64_t seed, std::size_t count) {
        std::mt19937_64 random(seed);
        const auto any = [&] {
            return random() % 4 == 0 ? 0 - random() % 3 : random() % 4 ? random() % 3 : random() >> (random() % 64);
        };
        std::vector<Event> events;
        while (events.size() < count) {
            std::string record(sizeof(ls_record_header), '\0');
            for (auto fields = random() % 16; fields > 0; --fields) FieldWriter(record).write(any());
            const ls_record_header header{
                .size = static_cast<std::uint32_t>(record.size()),
                .kind = static_cast<std::uint16_t>(random() % 3 ? random() % 180 : 35 + random() % 2),
                .process = static_cast<std::uint32_t>(random() % 3),
                .thread = static_cast<std::uint32_t>(random() % 100),
                .stack = static_cast<std::uint32_t>(any()),
                .time_ns = static_cast<std::int64_t>(any() * (random() % 2 ? 1000 : 1))};
            std::memcpy(record.data(), &header, sizeof header);
            std::string_view rest = record;
            if (Result<Event> event = decodeRecord(rest)) events.push_back(std::move(*event));
        }
        return events;
    }

    /// Each step allocates the same 400 blocks of a GPU and frees them, while a worker's blocks fall in between.
    static std::vector<Event> repeatedSteps(int steps) {
        std::mt19937_64 between(1);
        std::vector<Event> events;
        std::uint64_t lastId = 0;
        for (int step = 0; step < steps; ++step) {
            std::mt19937_64 same(2);
            std::vector<NodeId> live;
            for (int count = 0; count < 400; ++count) {
                const std::uint64_t bytes = same() % 100'000 * 512;
                events.emplace_back(Stamp{0, 1, 1, static_cast<StackId>(same() % 1000)},
                                    event::Allocated{live.emplace_back(NodeId{++lastId}), SpaceId{3},
                                                     SegmentId{same() % 50}, same() >> 20, bytes,
                                                     bytes - same() % 512});
                if (between() % 100 != 0) continue;
                events.emplace_back(Stamp{0, 2, 2}, event::Allocated{NodeId{++lastId}, SpaceId{1}});
                events.emplace_back(Stamp{0, 2, 2}, event::Freed{NodeId{lastId}});
            }
            std::ranges::shuffle(live, same);
            for (const NodeId block : live) events.emplace_back(Stamp{0, 1, 1}, event::Freed{block});
        }
        return events;
    }

private Q_SLOTS:
    void anyEventComesBackAsItWas() {
        for (const std::size_t eventsPerChunk : {1U, 37U, 20'000U}) {
            const std::vector<Event> events = anyEvents(eventsPerChunk, eventsPerChunk == 1 ? 2000 : 20'000);
            QVERIFY(valueOf(recordsIn(chunksOf(events, eventsPerChunk))) == recordsOf(events));
        }
    }

    void aStepThatRepeatsIsStoredAsAMatchEvenInAnotherChunk() {
        const std::vector<Event> events = repeatedSteps(50);
        const std::vector<StoredChunk> chunks = chunksOf(events, events.size() / 50 + 1);
        QVERIFY(chunks.front().bytes.size() > 5000);
        for (const StoredChunk& later : std::span(chunks).subspan(2)) QCOMPARE_LT(later.bytes.size(), 300U);
        QVERIFY(valueOf(recordsIn(chunks)) == recordsOf(events));
    }

    void anyStretchOfALongTraceReadsInAnyOrder() {
        const Folder folder;
        const std::vector<Event> events = repeatedSteps(200);
        TraceReader trace = valueOf(TraceReader::open(writeTrace(folder / "long.lstrace", events, 3000)));
        std::mt19937 random(1);
        for (int round = 0; round < 12; ++round) {
            Sequence next = random() % (events.size() - 4000);
            const Sequence end = next + 4000;
            VERIFY_OK(trace.forEach(next, end,
                                    [&](const Event& event) { QCOMPARE(encoded(event), encoded(events[next++])); }));
            QCOMPARE(next, end);
        }
    }

    void plainBlocksTakeAFewBytesEach() {
        QCOMPARE_LT(chunksOf(heapRun(1, 10'000), 10'000).at(0).bytes.size(), 32'000U);
    }

    void aMalformedPayloadIsRefusedOrGivesAsManyEvents() {
        ColumnEncoder encoder;
        for (const Event& event : anyEvents(2, 100)) encoder.add(event);
        std::string payload;
        for (const std::string& part : encoder.take()) payload += part;
        const auto recordsGiven = [](const std::string& changed, std::uint32_t declared) {
            return recordsIn({stored(valueOf(packChunk(ChunkKind::SeriesStart, 0, declared, changed)))});
        };
        VERIFY_OK(recordsGiven(payload, 100));
        int refused = 0;
        for (std::size_t at = 0; at < payload.size(); ++at) {
            std::string changed = payload;
            changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
            const auto records = recordsGiven(changed, 100);
            refused += records ? 0 : 1;
            QVERIFY(!records || records->size() == 100);
        }
        QVERIFY(refused > 0);
        for (const std::uint32_t declared : {99U, 101U})
            VERIFY_FAILS(recordsGiven(payload, declared), "does not hold the events");
    }
};

LOADERSCOPE_TEST(PackingTest)

}  // namespace loaderscope::test

#include "packing_test.moc"
