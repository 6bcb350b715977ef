#include "tests/capture/walked_frames.h"
#include "tests/support/suite.h"

#include <atomic>
#include <random>
#include <set>
#include <thread>
#include <unwind.h>

extern "C" {
#include "core/capture/known_walks.h"
}

using namespace loaderscope::test;

namespace {

/// Holds the native frames of each call against those that libgcc finds.
struct WalkTally {
    [[gnu::noinline]] void check() {
        stack found{};
        recalled += find_native_frames(&found, false) ? 1 : 0;
        std::vector<std::uintptr_t> expected;
        _Unwind_Backtrace(
            [](_Unwind_Context* frame, void* context) {
                auto& addresses = *static_cast<std::vector<std::uintptr_t>*>(context);
                if (_Unwind_GetIP(frame) != 0) addresses.push_back(_Unwind_GetIP(frame));
                return addresses.size() < MAX_NATIVE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
            },
            &expected);
        // The innermost frame is this function's, at two different calls.
        expected.front() = found.native[0];
        const bool isRight = std::ranges::equal(expected, std::span(found.native, found.native_count)) &&
                             found.native_hash == hash_addresses(expected.data(), expected.size()) &&
                             found.python[0].code == nullptr;
        wrong += isRight ? 0 : 1;
        stacks.insert(expected);
        depths.insert(__builtin_frame_address(0));
    }

    /// Takes all the paths in turn, and that `rounds` times.
    void take(const std::vector<std::vector<FrameKind>>& paths, int rounds) {
        for (int round = 0; round < rounds; ++round) {
            for (const std::vector<FrameKind>& path : paths) callThrough(path, [this] { check(); });
        }
    }

    std::size_t recalled = 0;
    std::size_t wrong = 0;
    std::set<std::vector<std::uintptr_t>> stacks;
    std::set<const void*> depths;
};

std::vector<std::vector<FrameKind>> randomPaths(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_int_distribution kinds(0, static_cast<int>(FrameKind::LongAlloca));
    std::vector<std::vector<FrameKind>> paths(count);
    for (std::vector<FrameKind>& path : paths) {
        path.resize(random() % 12);
        for (FrameKind& kind : path) kind = static_cast<FrameKind>(kinds(random));
    }
    return paths;
}

}  // namespace

class KnownWalksTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase() {
#ifndef __x86_64__
        QSKIP("Elsewhere every stack is walked by libgcc.");
#endif
    }

    void pathsOfEqualDepthAreToldApart() {
        std::vector<std::vector<FrameKind>> paths(16);
        for (unsigned path = 0; path < paths.size(); ++path) {
            for (unsigned call = 0; call < 4; ++call)
                paths[path].push_back((path >> call & 1U) != 0 ? FrameKind::Twin : FrameKind::OtherTwin);
        }
        WalkTally tally;
        tally.take(paths, 3);
        QCOMPARE(tally.depths.size(), 1U);
        QCOMPARE(tally.stacks.size(), paths.size());
        QCOMPARE(tally.wrong, 0U);
        // Where the stack lies decides which walks contend for a place in the index.
        QVERIFY(tally.recalled >= paths.size());
    }

    void anOldReturnAddressInsideAFrameIsNoCall() {
        WalkTally tally;
        callOverAnOldFrame([&] { tally.check(); });
        QCOMPARE(tally.depths.size(), 1U);
        QCOMPARE(tally.stacks.size(), 2U);
        QCOMPARE(tally.wrong, 0U);
    }

    void stacksTooDeepToGiveWholeOrToRememberAreRight() {
        WalkTally tally;
        tally.take({std::vector(2 * MAX_NATIVE_FRAMES, FrameKind::ShortAlloca),
                    {FrameKind::Twin, FrameKind::HalfMegabyte},
                    {FrameKind::OtherTwin, FrameKind::HalfMegabyte}},
                   2);
        QCOMPARE(tally.wrong, 0U);
        QCOMPARE(tally.recalled, 1U);
    }

    void morePathsThanAreRememberedAreRight() {
        WalkTally tally;
        tally.take(randomPaths(3000, 0), 2);
        QCOMPARE(tally.wrong, 0U);
        QVERIFY(tally.stacks.size() > 1000 && tally.recalled > 0);
    }

    void threadsThatShareTheirNotesGetTheirOwnStacks() {
        std::atomic<std::size_t> wrong = 0;
        {
            std::vector<std::jthread> threads;
            for (unsigned seed = 1; seed <= 20; ++seed) {
                threads.emplace_back([&wrong, seed] {
                    WalkTally tally;
                    tally.take(randomPaths(50, seed), 10);
                    wrong += tally.wrong;
                });
            }
        }
        QCOMPARE(wrong.load(), 0U);
    }
};

LOADERSCOPE_TEST(KnownWalksTest)
#include "known_walks_test.moc"
