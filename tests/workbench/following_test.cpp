#include "core/trace/events/event.h"
#include "core/trace/file/trace_writer.h"
#include "core/workbench/program/program_output.h"
#include "core/workbench/session.h"
#include "tests/support/suite.h"

#include <fstream>

namespace loaderscope::test {
namespace {

/// Writes a trace as a recorder on another machine would.
class DistantRun {
public:
    explicit DistantRun(const std::filesystem::path& path) : writer_(valueOf(TraceWriter::create(path))) {
        add(event::SourceDeclared{"recorded program", "train.py", Evidence::Batches, {{"live-folder", "/nowhere"}}});
        for (const std::uint32_t rank : {0, 1}) add(event::LoaderCreated{.loader = LoaderId{rank + 1}, .rank = rank});
    }

    void deliver(int batches) {
        for (; batches > 0; --batches, ++number_) {
            for (const std::uint64_t rank : {0, 1}) {
                const BatchId batch{100 + 2 * number_ + rank};
                add(event::BatchBegan{batch, LoaderId{rank + 1}, 0, number_});
                add(event::BatchDelivered{batch});
            }
        }
        valueOf(writer_->flush());
    }
    void end(std::uint32_t status) {
        add(event::ProcessStarted{});
        add(event::ProcessEnded{status});
        valueOf(writer_->finish());
    }

private:
    template <class Kind> void add(Kind what) { writer_->append(Event({timeNs_ += 1000, 7}, std::move(what))); }

    std::unique_ptr<TraceWriter> writer_;
    std::int64_t timeNs_ = 0;
    std::uint64_t number_ = 0;
};

RunViewState stateAtRest(Session& session) {
    do session.advance();
    while (session.progress() || session.navigator().lagsBehindHead());
    return session.viewState();
}

}  // namespace

class FollowingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aGrowingTraceIsFollowedUntilTheCursorIsMoved() {
        const Folder folder;
        DistantRun run(folder / "run.lstrace");
        run.deliver(2);
        const auto session = valueOf(Session::open({.path = folder / "run.lstrace"}));
        QCOMPARE(stateAtRest(*session).transport.batchNumber, 0);
        run.deliver(3);
        RunViewState viewState = stateAtRest(*session);
        QCOMPARE(viewState.transport.position, "batch 4, rank 0");
        QCOMPARE(viewState.status.text, "Running elsewhere");
        QVERIFY(viewState.transport.playing && !viewState.status.isControlled);

        VERIFY_OK(session->source().step(StepUnit::Batch, Direction::Back));
        run.deliver(3);
        QCOMPARE(stateAtRest(*session).transport.position, "batch 3, rank 0");
        session->navigator().setPlaying(true);
        QCOMPARE(stateAtRest(*session).transport.position, "batch 7, rank 0");
        run.end(2);
        viewState = stateAtRest(*session);
        QCOMPARE(viewState.status.text, "Failed with exit status 2");
        QVERIFY(!viewState.transport.playing);
    }

    void aTraceThatIsWrittenAfreshIsReadAgain() {
        const Folder folder;
        DistantRun first(folder / "run.lstrace");
        first.deliver(9);
        const auto session = valueOf(Session::open({.path = folder / "run.lstrace"}));
        stateAtRest(*session);
        DistantRun second(folder / "run.lstrace");
        second.deliver(2);
        stateAtRest(*session);
        second.deliver(1);
        QCOMPARE(stateAtRest(*session).transport.batchNumber, 2);
    }

    void bytesThatComeAfterTheFilesSizeAreNoDamage() {
        const Folder folder;
        DistantRun run(folder / "whole.lstrace");
        run.deliver(1);
        const std::size_t firstBytes = std::filesystem::file_size(folder / "whole.lstrace");
        run.deliver(20);
        const std::string whole(asText(valueOf(readWholeFile(folder / "whole.lstrace", MiB))));
        const auto session = valueOf(
            Session::open({.path = folder.write("seen.lstrace", whole.substr(0, firstBytes) + std::string(64, 0))}));
        QVERIFY(stateAtRest(*session).failure);
        std::ofstream(folder / "seen.lstrace", std::ios::in | std::ios::binary) << whole;
        const RunViewState viewState = stateAtRest(*session);
        QVERIFY(!viewState.failure);
        QCOMPARE(viewState.transport.batchNumber, 20);
    }

    void outputReadsAsInATerminal() {
        const Folder folder;
        ProgramOutput output(folder / "out");
        output.look();
        QVERIFY(!output.text());
        for (const char letter : std::string_view("\x1b[31mred\x1b[0m\r\n 10%\r 20%\x1b[A\r100%\nend\r")) {
            std::ofstream(folder / "out", std::ios::app) << letter;
            output.look();
        }
        QCOMPARE(*output.text(), "red\n100%\nend");
        std::ofstream(folder / "out", std::ios::app) << std::string(4 * MiB, 'x') << "\nlast";
        output.look();
        QVERIFY(output.text()->size() <= 256 * KiB && output.text()->ends_with("x\nlast"));
    }
};

LOADERSCOPE_TEST(FollowingTest)

}  // namespace loaderscope::test

#include "following_test.moc"
