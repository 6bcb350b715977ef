#include "core/base/owner.h"
#include "tests/support/suite.h"

#include <latch>
#include <random>
#include <set>
#include <thread>

using namespace loaderscope;

namespace {

std::mutex freedMutex;
std::vector<int> freed;
std::vector<std::string> reported;
std::function<void()> whileFreeing;

/// Negative values fail to free.
struct Logged {
    using Raw = int;
    static constexpr Raw none = 0;
    static Result<void> free(Raw raw) noexcept {
        const std::lock_guard lock(freedMutex);
        freed.push_back(raw);
        if (whileFreeing) whileFreeing();
        if (raw < 0) return fail({.cause = "stuck on " + std::to_string(raw)});
        return {};
    }
};
using Number = Handle<Logged>;
using Numbers = std::vector<int>;

}  // namespace

class HandleTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() {
        freed.clear();
        reported.clear();
        whileFreeing = {};
        setUnreturnableErrorHandler([](const Error& error) { reported.push_back(error.cause); });
    }
    void cleanup() { setUnreturnableErrorHandler(nullptr); }

    void isMoveOnlyAndAdoptsExplicitly() {
        static_assert(!std::is_copy_constructible_v<Number> && !std::is_copy_assignable_v<Number>);
        static_assert(std::is_constructible_v<Number, int> && !std::is_convertible_v<int, Number>);
        static_assert(sizeof(Number) == sizeof(int), "the raw value lives in one place");
        Number handle(1);
        handle = Number(2);
        QCOMPARE(freed, Numbers{1});
        QCOMPARE(handle.get(), 2);
    }

    void anEmptyHandleFreesNothing() {
        VERIFY_OK(Number().release());
        QVERIFY(freed.empty());
    }

    void anyMixOfReleasesAndMovesFreesOnce() {
        std::mt19937 random(1);
        Numbers created;
        {
            std::array<Number, 4> handles;
            for (int step = 1; step <= 2000; ++step) {
                Number& one = handles[random() % handles.size()];
                Number& other = handles[random() % handles.size()];
                switch (random() % 4) {
                case 0: one = Number(created.emplace_back(step)); break;
                case 1: one = std::move(other); break;
                case 2: VERIFY_OK(one.release()); break;
                default: const Number taken(std::move(one));
                }
            }
        }
        std::sort(freed.begin(), freed.end());
        QCOMPARE(freed, created);
    }

    void racingReleasesFreeOnce() {
        std::vector<Number> handles;
        for (int value = 1; value <= 20000; ++value) handles.emplace_back(value);
        std::latch start(2);
        const auto releaseAll = [&] {
            start.arrive_and_wait();
            for (Number& handle : handles) reportIfFailed(handle.release());
        };
        std::thread rival(releaseAll);
        releaseAll();
        rival.join();
        QCOMPARE(freed.size(), handles.size());
        QCOMPARE(std::set(freed.begin(), freed.end()).size(), handles.size());
    }

    void emptiesBeforeItFreesAndNeverRetries() {
        {
            Number handle(-1);
            bool wasEmpty = false;
            whileFreeing = [&] { wasEmpty = !handle; };
            VERIFY_FAILS(handle.release(), "stuck on -1");
            QVERIFY(wasEmpty);
            VERIFY_OK(handle.release());
        }
        QCOMPARE(freed, Numbers{-1});
        QVERIFY(reported.empty());
    }

    void aDestructorReportsItsFailure() {
        static_assert(std::is_nothrow_destructible_v<Number>);
        {
            const Number handle(-2);
        }
        QCOMPARE(reported, std::vector<std::string>{"stuck on -2"});
    }

    void anOwnerReleasesItsChildrenNewestFirst() {
        {
            Owner owner(Number(1));
            owner.adopt(Number(2));
            owner.adopt(Owner(Number(3))).adopt(Number(4));
            QCOMPARE(owner.adopt(Number(5)).get(), 5);
            const Owner moved = std::move(owner);
            QVERIFY(freed.empty());
        }
        QCOMPARE(freed, Numbers({5, 4, 3, 2, 1}));
    }

    void anOwnerGoesOnPastFailures() {
        Owner owner(Number(1));
        for (const int child : {-2, 3, -4}) owner.adopt(Number(child));
        VERIFY_FAILS(owner.release(), "stuck on -4");
        QCOMPARE(reported, std::vector<std::string>{"stuck on -2"});
        VERIFY_OK(owner.release());
        QCOMPARE(freed, Numbers({-4, 3, -2, 1}));
    }
};

LOADERSCOPE_TEST(HandleTest)
#include "handle_test.moc"
