#include "core/trace/file/checkpoint.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"
#include "core/trace/state/undo_log.h"
#include "tests/trace/random_run.h"

#include <QFile>
#include <random>
#include <set>

namespace loaderscope::test {

class TraceFileTest : public QObject {
    Q_OBJECT

    Folder folder_;

    static std::string bytesOf(const std::filesystem::path& path) {
        QFile file(path);
        return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
    }

    static bool holdsAPrefixOf(TraceReader& trace, const std::vector<Event>& events) {
        std::size_t matching = 0;
        valueOf(trace.forEach(0, trace.eventCount(), [&](const Event& event) {
            matching += encoded(event) == encoded(events.at(matching)) ? 1 : 0;
        }));
        return matching == trace.eventCount();
    }

private Q_SLOTS:
    void anySeekGivesTheStateOfAPlainReplay() {
        std::vector<Event> events = randomRun(2, 30'000);
        // From the middle on, the state is large enough for the undo log.
        std::vector<Event> ballast;
        for (std::uint64_t id = 1 << 20; ballast.size() < UndoLog::worthwhileNodes; ++id)
            ballast.emplace_back(events[15'000].stamp, event::Allocated{NodeId{id}, SpaceId{1}, {}, id * 8192, 16});
        events.insert(events.begin() + 15'000, ballast.begin(), ballast.end());
        std::mt19937 random(2);
        std::vector<std::uint64_t> stops(25);
        std::ranges::generate(stops, [&] { return 1 + random() % events.size(); });
        std::map<std::uint64_t, std::string> expected;
        State state;
        for (const Event& event : events) {
            state.apply(event);
            if (std::ranges::count(stops, state.eventCount) > 0) expected[state.eventCount] = encodeCheckpoint(state);
        }
        TraceReader trace = valueOf(TraceReader::open(writeTrace(folder_ / "seek.lstrace", events)));
        QVERIFY(trace.complete());
        UndoLog undoLog;
        for (UndoLog* undoLogOrNone : {static_cast<UndoLog*>(nullptr), &undoLog}) {
            for (const std::uint64_t stop : stops) {
                VERIFY_OK(trace.seek(state, stop, undoLogOrNone));
                QVERIFY(encodeCheckpoint(state) == expected[stop]);
            }
        }
    }

    void aBorrowedStateGivesTheSameFileHoweverSoonItFallsBehind() {
        const std::vector<Event> events = randomRun(7, 20'000);
        const auto fileWith = [&](std::optional<std::uint64_t> lentEvents) {
            State lent;
            const auto writer = valueOf(TraceWriter::create(folder_ / "borrowed.lstrace"));
            if (lentEvents) writer->borrowState(lent);
            for (const Event& event : events) {
                if (lent.eventCount < lentEvents) lent.apply(event);
                writer->append(event);
            }
            valueOf(writer->finish());
            return bytesOf(folder_ / "borrowed.lstrace");
        };
        const std::string unborrowed = fileWith(std::nullopt);
        for (const std::uint64_t lentEvents : {0, 1, 9'001, 20'000}) QVERIFY(fileWith(lentEvents) == unborrowed);
    }

    void aCutTraceOpensUpToItsLastWholeChunk() {
        const std::vector<Event> events = randomRun(3, 100);
        const std::string whole = bytesOf(writeTrace(folder_ / "whole.lstrace", events, 20));
        std::set<std::uint64_t> counts;
        for (std::size_t size = sizeof(TraceFileHeader); size < whole.size(); size += 7) {
            TraceReader trace = valueOf(TraceReader::open(folder_.write("cut.lstrace", whole.substr(0, size))));
            QVERIFY(!trace.complete() && !trace.damage() && holdsAPrefixOf(trace, events));
            counts.insert(trace.eventCount());
        }
        QCOMPARE(counts, (std::set<std::uint64_t>{0, 20, 40, 60, 80, 100}));
    }

    void aFlippedBitNeverReadsAsOtherEvents() {
        const std::vector<Event> events = randomRun(4, 100);
        const std::string whole = bytesOf(writeTrace(folder_ / "whole.lstrace", events, 20));
        for (std::size_t offset = sizeof(TraceFileHeader); offset < whole.size(); offset += 3) {
            std::string flipped = whole;
            flipped[offset] = static_cast<char>(flipped[offset] ^ (1 << (offset % 8)));
            TraceReader trace = valueOf(TraceReader::open(folder_.write("flipped.lstrace", flipped)));
            QVERIFY(!trace.complete() && holdsAPrefixOf(trace, events));
            QVERIFY(!trace.damage() || trace.damage()->offsetBytes <= offset);
        }
    }

    void aGrowingTraceIsFollowedAndACopyOfItIsComplete() {
        const std::vector<Event> events = randomRun(5, 10);
        const auto writer = valueOf(TraceWriter::createScratch());
        TraceReader trace = valueOf(TraceReader::open(valueOf(writer->reopen())));
        for (const Event& event : events) writer->append(event);
        trace.refresh();
        QCOMPARE(trace.eventCount(), 0);
        VERIFY_OK(writer->flush());
        trace.refresh();
        VERIFY_OK(trace.saveCopy(folder_ / "copy.lstrace"));
        TraceReader copy = valueOf(TraceReader::open(folder_ / "copy.lstrace"));
        QVERIFY(!trace.complete() && copy.complete() && copy.eventCount() == 10 && holdsAPrefixOf(copy, events));
    }

    void aTraceThatShrinksWhileOpenIsAnError() {
        const auto path = writeTrace(folder_ / "shrinking.lstrace", randomRun(6, 100), 20);
        TraceReader trace = valueOf(TraceReader::open(path));
        std::filesystem::resize_file(path, 100);
        VERIFY_FAILS(trace.forEach(0, 100, [](const Event&) {}), "has shrunk");
    }

    void otherFilesAreRefusedWithTheReason() {
        VERIFY_FAILS(TraceReader::open(folder_.write("empty.lstrace", "")), "empty.lstrace, byte 0: the file is empty");
        VERIFY_FAILS(TraceReader::open(folder_.write("text.lstrace", "a line of ordinary text")),
                     "does not start like");
        VERIFY_FAILS(TraceReader::open(folder_.write("newer.lstrace", {"LSTRACE\n\x63\0\0\0\0\0\0\0", 16})),
                     "version 99");
    }
};

LOADERSCOPE_TEST(TraceFileTest)

}  // namespace loaderscope::test

#include "trace_file_test.moc"
