#include "core/sources/record/control/pause_cutter.h"
#include "core/sources/record/control/pause_watchdog.h"
#include "core/sources/record/logs/log_folder.h"
#include "core/trace/state/state.h"
#include "tests/support/suite.h"

namespace loaderscope::test {
namespace {

/// The run's clock as events of several processes go through a PauseCutter.
struct CutRun {
    template <class Kind> void at(std::int64_t timeNs, std::uint32_t process, Kind what) {
        cutter.pass(Event({timeNs, process, process}, std::move(what)));
    }

    State state;
    PauseCutter cutter{[this](const Event& event) { state.apply(event); }};
};

}  // namespace

class PauseTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void timePassesInAPauseOnlyWhileAWorkerLoads() {
        CutRun run;
        run.at(100, 2, event::BatchBegan{BatchId{10}});
        run.at(110, 1, event::PauseBegan{});
        run.at(130, 2, event::BatchReady{BatchId{10}});
        QCOMPARE(run.state.now.timeNs, 30);
        run.at(5'000, 1, event::ThreadStarted{});
        run.at(6'000, 1, event::ProcessRead{});
        QCOMPARE(run.state.eventCount, 4);
        run.at(7'000, 2, event::BatchBegan{BatchId{12}});
        run.at(7'005, 2, event::BatchReady{BatchId{12}});
        QVERIFY(run.state.paused);
        run.at(9'000, 1, event::PauseEnded{});
        run.at(9'007, 1, event::WaitBegan{});
        QCOMPARE(run.state.now.timeNs, 42);
    }

    void aPauseLastsUntilEveryRankHasGoneOnOrDied() {
        CutRun run;
        run.at(100, 1, event::PauseBegan{});
        run.at(200, 2, event::PauseBegan{});
        run.at(300, 1, event::PauseEnded{});
        QVERIFY(run.state.paused);
        run.at(400, 2, event::ProcessEnded{.signal = 9});
        QVERIFY(!run.state.paused);
        QCOMPARE(run.state.now.timeNs, 0);
    }

    void thePauseControlOpensOnlyForItsOwnTraceAndAPrivateFolder() {
        const ls_pause_control initial = PauseWatchdog::initialControl(false, false);
        const LogFolder logs = valueOf(LogFolder::create({.pausing = initial}));
        VERIFY_OK(PauseControl::open(logs.path(), initial.token));
        VERIFY_FAILS(PauseControl::open(logs.path(), initial.token + 1), "not this user's recording");
        const Folder other;
        other.write("control", "too short");
        VERIFY_FAILS(PauseControl::open(other.path(), initial.token), "not this user's recording");
        std::filesystem::permissions(logs.path(), std::filesystem::perms::group_exec,
                                     std::filesystem::perm_options::add);
        VERIFY_FAILS(PauseControl::open(logs.path(), initial.token), "not this user's recording");
    }

    void theRecorderLetsGoOnceTheWindowHasGone() {
        const ls_pause_control initial = PauseWatchdog::initialControl(true, false);
        const LogFolder logs = valueOf(LogFolder::create({.pausing = initial}));
        PauseWatchdog watchdog = valueOf(PauseWatchdog::open(logs.path(), initial));
        PauseControl second = valueOf(PauseControl::open(logs.path(), initial.token));
        watchdog.look();
        QVERIFY(second[&ls_pause_control::is_holding] != 0);
        {
            PauseControl window = valueOf(PauseControl::open(logs.path(), initial.token));
            QVERIFY(window.tryLock() && window.isRecording());
            window[&ls_pause_control::is_watched] = 1;
            window[&ls_pause_control::stop_at_batch] = 5;
            watchdog.look();
            QVERIFY(!second.tryLock() && second[&ls_pause_control::is_holding] != 0);
        }
        watchdog.look();
        QVERIFY(second[&ls_pause_control::is_holding] == 0 && second[&ls_pause_control::stop_at_batch] == 0 &&
                !watchdog.isWatched());
        QVERIFY(second.tryLock());
    }
};

LOADERSCOPE_TEST(PauseTest)

}  // namespace loaderscope::test

#include "pause_test.moc"
