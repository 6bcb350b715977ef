#include "core/base/units.h"
#include "core/engine/memory/caching_allocator.h"
#include "core/engine/memory/power_of_two_allocator.h"
#include "tests/support/suite.h"

#include <random>

using namespace loaderscope;
using test::valueOf;

namespace {

/// Rising addresses with no memory behind them. Segments touch, so that a merge across two would show.
struct PlainSource : SegmentProvider {
    Result<std::uint64_t> map(const SegmentRequest& request) override {
        std::uint64_t usedBytes = request.bytes;
        for (const auto& [address, bytes] : segments) usedBytes += bytes;
        if (usedBytes > capacityBytes) return fail({.cause = "full", .kind = ErrorKind::OutOfMemory});
        segments[next] = request.bytes;
        return std::exchange(next, next + request.bytes);
    }
    void unmap(std::uint64_t address) override { segments.erase(address); }

    std::uint64_t capacityBytes = 1024 * GiB;
    std::uint64_t next = GiB;
    std::map<std::uint64_t, std::uint64_t> segments;
};

/// The rules in the plainest code: one list of all blocks in address order, searched from end to end.
class NaiveCache {
public:
    explicit NaiveCache(PlainSource& source) : source_(source) {}

    std::optional<CachedBlock> allocate(std::uint64_t request, std::uint64_t stream) {
        const std::uint64_t bytes = (request + 511) & ~std::uint64_t{511};
        const bool small = bytes <= MiB;
        std::optional<std::size_t> best;
        for (std::size_t index = 0; index < pieces_.size(); ++index) {
            const Piece& piece = pieces_[index];
            if (piece.used || piece.small != small || piece.stream != stream || piece.block.bytes < bytes) continue;
            if (!best || piece.block.bytes < pieces_[*best].block.bytes) best = index;
        }
        if (!best) {
            const std::uint64_t size = small              ? 2 * MiB
                                       : bytes < 10 * MiB ? 20 * MiB
                                                          : ((bytes - 1) | (2 * MiB - 1)) + 1;
            auto address = source_.map({size});
            if (!address) {
                emptyCache();
                address = source_.map({size});
            }
            if (!address) return {};
            best = pieces_.size();
            pieces_.push_back({{*address, size, *address}, stream, small});
        }
        Piece rest = pieces_[*best];
        rest.block.address += bytes;
        rest.block.bytes -= bytes;
        pieces_[*best].used = true;
        if (rest.block.bytes >= (small ? 512 : MiB + 1)) {
            pieces_[*best].block.bytes = bytes;
            pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(*best) + 1, rest);
        }
        return pieces_[*best].block;
    }

    void free(const CachedBlock& block) {
        std::vector<Piece> merged;
        for (Piece piece : pieces_) {
            if (piece.block == block) piece.used = false;
            const bool joins = !merged.empty() && !piece.used && !merged.back().used &&
                               merged.back().block.segmentAddress == piece.block.segmentAddress;
            if (joins) {
                merged.back().block.bytes += piece.block.bytes;
            } else {
                merged.push_back(piece);
            }
        }
        pieces_ = merged;
    }

    void emptyCache() {
        std::erase_if(pieces_, [&](const Piece& piece) {
            const bool whole = !piece.used && piece.block.bytes == source_.segments.at(piece.block.segmentAddress);
            if (whole) source_.unmap(piece.block.address);
            return whole;
        });
    }

private:
    struct Piece {
        CachedBlock block;
        std::uint64_t stream = 0;
        bool small = false;
        bool used = false;
    };

    PlainSource& source_;
    std::vector<Piece> pieces_;
};

/// Of any magnitude, and often at or beside a boundary of the rules.
std::uint64_t randomSize(std::mt19937& random) {
    if (random() % 2 == 0) return 1 + random() % (std::uint64_t{1} << (random() % 26));
    const std::array<std::uint64_t, 8> edges{KiB, MiB / 2, MiB, 2 * MiB, 9 * MiB, 10 * MiB, 19 * MiB, 20 * MiB};
    const std::array<std::uint64_t, 4> offsets{0, 511, 512, 513};
    const std::uint64_t edge = edges[random() % edges.size()];
    return edge - 512 + offsets[random() % offsets.size()];
}

}  // namespace

class BlockCacheTest : public QObject {
    Q_OBJECT

    static std::uint64_t addressOf(BlockCache& cache, std::uint64_t bytes, std::uint64_t stream = 0) {
        return valueOf(cache.allocate(bytes, stream)).address;
    }

private Q_SLOTS:
    void aFirstRequestGetsItsBlockAndSegment() {
        const std::vector<std::array<std::uint64_t, 3>> requestsBlocksAndSegments{
            {1, 512, 2 * MiB},
            {513, 1024, 2 * MiB},
            {MiB, MiB, 2 * MiB},
            {MiB + 1, MiB + 512, 20 * MiB},
            {10 * MiB - 512, 10 * MiB - 512, 20 * MiB},
            {10 * MiB - 511, 10 * MiB, 10 * MiB},
            {11 * MiB - 512, 11 * MiB - 512, 12 * MiB},
            {11 * MiB, 12 * MiB, 12 * MiB},
        };
        for (const auto& [request, block, segment] : requestsBlocksAndSegments) {
            PlainSource source;
            CachingAllocator cache(source);
            QCOMPARE(valueOf(cache.allocate(request)).bytes, block);
            QCOMPARE(cache.stats().reservedBytes, segment);
        }
    }

    void poolsAndStreamsDoNotLend() {
        PlainSource source;
        CachingAllocator cache(source);
        cache.free(valueOf(cache.allocate(2 * MiB)));
        QCOMPARE(addressOf(cache, 1), GiB + 20 * MiB);
        QCOMPARE(addressOf(cache, 2 * MiB, 1), GiB + 22 * MiB);
        QCOMPARE(addressOf(cache, 2 * MiB), GiB);
    }

    void theSmallestFitWinsAndThenTheLowest() {
        PlainSource source;
        CachingAllocator cache(source);
        std::vector<CachedBlock> holes;
        for (const std::uint64_t bytes : {4 * KiB, 2 * KiB, 2 * KiB}) {
            holes.push_back(valueOf(cache.allocate(bytes)));
            VERIFY_OK(cache.allocate(1));
        }
        for (const CachedBlock& hole : holes) cache.free(hole);
        for (const std::size_t hole : {1, 2, 0}) QCOMPARE(addressOf(cache, 2 * KiB), holes[hole].address);
    }

    void aRefusalReleasesFreeSegmentsAndTriesOnceMore() {
        PlainSource source;
        source.capacityBytes = 44 * MiB;
        CachingAllocator cache(source);
        VERIFY_OK(cache.allocate(2 * MiB));
        cache.free(valueOf(cache.allocate(22 * MiB)));
        VERIFY_OK(cache.allocate(24 * MiB));
        QCOMPARE(cache.stats().retries, 1U);
        // 18 MiB lie free, but in a segment that is in use.
        QCOMPARE(cache.allocate(19 * MiB).error().kind, ErrorKind::OutOfMemory);
        QCOMPARE(cache.allocate(~std::uint64_t{0}).error().kind, ErrorKind::OutOfMemory);
        QCOMPARE(cache.stats().reservedBytes, 44 * MiB);
        QCOMPARE(cache.stats().allocatedBytes, 26 * MiB);
    }

    void theLongestUnusedSegmentGoesFirst() {
        PlainSource source;
        CachingAllocator cache(source);
        for (const std::uint64_t bytes : {10 * MiB, 12 * MiB, 14 * MiB, 10 * MiB})
            cache.free(valueOf(cache.allocate(bytes)));
        cache.releaseFreeSegments(30 * MiB);
        QCOMPARE(cache.stats().reservedBytes, 24 * MiB);
    }

    void agreesWithANaiveModel() {
        int refusals = 0;
        for (unsigned seed = 0; seed < 30; ++seed) {
            std::mt19937 random(seed);
            PlainSource source;
            source.capacityBytes = (50 + 20 * seed) * MiB;
            PlainSource naiveSource = source;
            CachingAllocator cache(source);
            NaiveCache naive(naiveSource);
            std::vector<CachedBlock> live;
            for (int step = 0; step < 1000; ++step) {
                const auto dice = random() % 100;
                if (dice == 0) {
                    cache.releaseFreeSegments(0);
                    naive.emptyCache();
                } else if (dice < 48 && !live.empty()) {
                    std::swap(live[random() % live.size()], live.back());
                    cache.free(live.back());
                    naive.free(live.back());
                    live.pop_back();
                } else {
                    const std::uint64_t bytes = randomSize(random);
                    const std::uint64_t stream = random() % 2;
                    const auto block = cache.allocate(bytes, stream);
                    QCOMPARE(block ? std::optional(*block) : std::nullopt, naive.allocate(bytes, stream));
                    if (block) live.push_back(*block);
                    refusals += !block;
                }
                QCOMPARE(source.segments, naiveSource.segments);
            }
            for (const CachedBlock& block : live) cache.free(block);
            cache.releaseFreeSegments(0);
            QVERIFY(source.segments.empty());
            QCOMPARE(cache.stats().allocatedBytes + cache.stats().reservedBytes, 0U);
        }
        QVERIFY(refusals > 0);
    }

    void pinnedBlocksArePowersOfTwoAndNeverSplit() {
        PlainSource source;
        source.capacityBytes = 200 * MiB;
        PowerOfTwoAllocator cache(source);
        const CachedBlock first = valueOf(cache.allocate(65 * MiB));
        QCOMPARE(first.bytes, 128 * MiB);
        cache.free(first);
        QVERIFY(addressOf(cache, 64 * MiB) != first.address);
        QCOMPARE(valueOf(cache.allocate(128 * MiB, 7)), first);
        cache.free(first);
        VERIFY_OK(cache.allocate(64 * MiB));
        QCOMPARE(cache.stats().reservedBytes, 128 * MiB);
    }
};

LOADERSCOPE_TEST(BlockCacheTest)
#include "block_cache_test.moc"
