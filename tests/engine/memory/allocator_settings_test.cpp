#include "core/engine/memory/caching_allocator.h"
#include "core/engine/memory/simulated_segments.h"
#include "tests/support/suite.h"

using namespace loaderscope;
using test::valueOf;

class AllocatorSettingsTest : public QObject {
    Q_OBJECT

    static AllocatorSettings settingsOf(std::string_view text) { return valueOf(AllocatorSettings::parse(text)); }

private Q_SLOTS:
    void textSurvivesTheRoundTrip() {
        for (const char* text : {"", "expandable_segments:True,max_split_size_mb:128", "roundup_power2_divisions:4",
                                 "large_segment_size_mb:40,max_non_split_rounding_mb:64"})
            QCOMPARE(settingsOf(text).text(), text);
        const AllocatorSettings listed =
            settingsOf("roundup_power2_divisions:[256:1, 512:2,>:8], pinned_use_background_threads:True");
        QVERIFY(settingsOf(listed.text()) == listed);
    }

    void wrongTextIsRefused() {
        VERIFY_FAILS(AllocatorSettings::parse("max_split_size_mb:19"), "from 20");
        VERIFY_FAILS(AllocatorSettings::parse("roundup_power2_divisions:3"), "power of two");
        VERIFY_FAILS(AllocatorSettings::parse("roundup_power2_divisions:[4:2"), "power of two");
        VERIFY_FAILS(AllocatorSettings::parse("backend:cudaMallocAsync"), "native");
        VERIFY_FAILS(AllocatorSettings::parse("expandable_segments"), "True or False");
    }

    void aRunningProgramsOptionsMayBeOfAnyRelease() {
        QCOMPARE(settingsOf("throw_on_cudamalloc_oom:True").text(), "");
        const AllocatorSettings before = settingsOf("expandable_segments:True,max_split_size_mb:64");
        QCOMPARE(before.changedBy("not_yet_invented:1, roundup_power2_divisions:4").text(),
                 "expandable_segments:True,roundup_power2_divisions:4");
    }

    void divisionsDependOnTheSize() {
        QCOMPARE(settingsOf("roundup_power2_divisions:4").roundedSize(1200), 1536U);
        QCOMPARE(settingsOf("roundup_power2_divisions:4").roundedSize(4097), 5120U);
        const AllocatorSettings listed = settingsOf("roundup_power2_divisions:[256:1,512:2,>:8]");
        QCOMPARE(listed.roundedSize(300 * MiB), 300 * MiB);
        QCOMPARE(listed.roundedSize(513 * MiB), 768 * MiB);
        QCOMPARE(listed.roundedSize(1025 * MiB), 1152 * MiB);
    }

    void theSplitLimitHoldsAtItsBoundaries() {
        const auto blockAfterFreeing = [](std::uint64_t freedBytes, std::uint64_t wantedBytes) {
            SimulatedSegments source;
            CachingAllocator cache(source, settingsOf("max_split_size_mb:64"));
            cache.free(valueOf(cache.allocate(freedBytes)));
            const CachedBlock block = valueOf(cache.allocate(wantedBytes));
            return cache.stats().segmentsMapped == 1 ? block.bytes : 0;
        };
        QCOMPARE(blockAfterFreeing(62 * MiB, 30 * MiB), 30 * MiB);
        QCOMPARE(blockAfterFreeing(64 * MiB, 30 * MiB), 0U);
        QCOMPARE(blockAfterFreeing(82 * MiB, 64 * MiB), 82 * MiB);
        QCOMPARE(blockAfterFreeing(84 * MiB, 64 * MiB), 0U);
    }

    void anExpandableSegmentGivesBackOnlyWholePages() {
        SimulatedSegments source;
        CachingAllocator cache(source, settingsOf("expandable_segments:True"));
        const CachedBlock first = valueOf(cache.allocate(30 * MiB));
        const CachedBlock middle = valueOf(cache.allocate(60 * MiB));
        valueOf(cache.allocate(2 * MiB));
        QCOMPARE(middle.address, first.address + 30 * MiB);
        QCOMPARE(cache.stats().reservedBytes, 100 * MiB);
        cache.free(middle);
        cache.releaseFreeSegments(0);
        QCOMPARE(cache.stats().reservedBytes, 60 * MiB);
        QCOMPARE(valueOf(cache.allocate(25 * MiB)).address, middle.address);
        QCOMPARE(cache.stats().reservedBytes, 80 * MiB);
    }
};

LOADERSCOPE_TEST(AllocatorSettingsTest)
#include "allocator_settings_test.moc"
