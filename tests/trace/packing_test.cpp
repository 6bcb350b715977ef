#include "core/trace/file/event_packing.h"
#include "tests/trace/random_run.h"

#include <random>

namespace loaderscope::test {

class PackingTest : public QObject {
    Q_OBJECT

    static StoredChunk chunkOf(const std::vector<Event>& events) {
        EventPacker packer;
        for (const Event& event : events) packer.add(event);
        return stored(valueOf(packer.takeChunk(0)));
    }

    static StoredChunk stored(Bytes bytes) { return {loadUnaligned<ChunkHeader>(bytes.data()), std::move(bytes)}; }

    static Result<std::vector<std::string>> recordsIn(const StoredChunk& chunk) {
        LS_ASSIGN(const auto unpacker, EventUnpacker::open(chunk));
        std::vector<std::string> records;
        for (Event event; unpacker->left() > 0; records.push_back(encoded(event))) LS_TRY(unpacker->next(event));
        return records;
    }

private Q_SLOTS:
    void anyBlockEventComesBackAsItWas() {
        std::mt19937_64 random(1);
        const auto any = [&] { return random() % 3 == 0 ? 0 - random() % 3 * 8 : random() >> (random() % 64); };
        const auto rarely = [&] { return random() % 20 == 0 ? any() : 0; };
        std::vector<Event> events;
        std::vector<std::string> records;
        for (int round = 0; round < 5000; ++round) {
            const Stamp stamp{static_cast<std::int64_t>(any()), 1, static_cast<std::uint32_t>(random() % 200),
                              static_cast<StackId>(any())};
            const std::uint64_t bytes = any();
            if (random() % 2 == 0) {
                events.emplace_back(stamp, event::Allocated{NodeId{any()}, SpaceId{1}, SegmentId{rarely()},
                                                            any() * 8 + rarely(), bytes, bytes + rarely(), rarely(),
                                                            AllocatorFamily::New, BatchId{rarely()}});
            } else {
                events.emplace_back(stamp,
                                    event::Freed{NodeId{any()}, NodeId{rarely()}, AllocatorFamily::Malloc, rarely()});
            }
            records.push_back(encoded(events.back()));
        }
        const StoredChunk chunk = chunkOf(events);
        QVERIFY(chunk.header.kind == ChunkKind::PackedEvents);
        QVERIFY(valueOf(recordsIn(chunk)) == records);
    }

    void plainBlocksTakeAFewBytesEach() { QVERIFY(chunkOf(heapRun(1, 10'000)).bytes.size() < 30'000); }

    void aMalformedPayloadIsRefusedOrGivesAsManyEvents() {
        const StoredChunk chunk = chunkOf(heapRun(2, 200));
        const std::string payload = valueOf(chunk.unpack());
        int refused = 0;
        for (std::size_t at = 0; at < payload.size(); ++at) {
            std::string changed = payload;
            changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
            const auto records = recordsIn(stored(valueOf(packChunk(chunk.header.kind, 0, 200, changed))));
            refused += records ? 0 : 1;
            QVERIFY(!records || records->size() == 200);
        }
        QVERIFY(refused > 0);
        VERIFY_FAILS(recordsIn(stored(valueOf(packChunk(chunk.header.kind, 0, 201, payload)))),
                     "does not hold the events");
    }
};

LOADERSCOPE_TEST(PackingTest)

}  // namespace loaderscope::test

#include "packing_test.moc"
