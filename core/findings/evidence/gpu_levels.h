#pragma once

#include "core/base/units.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/owners/named_holders.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace loaderscope::inline findings {

class Deliveries;

struct GpuGrowth : GrowthSeries::Growth {
    /// The line that grows most.
    struct Source {
        std::uint64_t riseBytes = 0;
        NodeId newest{};
        Moment allocated;
        bool isOfBatches = false;
    };

    std::optional<NamedHolder> holder(const CensusLog& censuses) const;

    std::uint64_t liveBytes = 0;
    Moment at;
    std::optional<Source> source;
    std::vector<StackId> stacks;  ///< Of the lines with a tenth of the growth or more, in order.
};

/// What was live on a GPU when the most was.
struct GpuPeak {
    struct Share {
        StackId stack{};  ///< Of a block of one line.
        std::uint64_t bytes = 0;
    };

    std::uint64_t bytes = 0;
    std::uint64_t mostReservedBytes = 0;  ///< At any time.
    std::vector<Share> largest;
};

/// Follows the live bytes of each GPU from step to step, in all and by the line that allocated them.
class GpuLevels {
public:
    /// The others already include the event.
    void apply(const Event& event, const State& state, const Catalog& catalog, const Deliveries& deliveries);

    /// Of the GPU that has the most.
    std::uint64_t readings() const;
    std::uint64_t readings(SpaceId space) const;
    /// Absent unless live bytes grow by enough to matter. If the run ends in a failure, a few steps can show that.
    std::optional<GpuGrowth> growth(SpaceId space) const;
    /// Of what is used on the device, but by no recorded allocator.
    std::optional<GpuGrowth> growthOutside(SpaceId space) const;
    GpuPeak peak(SpaceId space) const;

    static constexpr std::uint64_t minGrowthBytes = 32 * MiB;

private:
    struct Line {
        GrowthSeries levels;
        std::uint64_t bytes = 0;
        GpuGrowth::Source source;
    };
    struct Gpu {
        std::map<std::string, Line> lines;
        std::unordered_map<StackId, Line*> lineOfStack;
        GrowthSeries levels;
        GrowthSeries unused;  ///< The past of a line that has not allocated yet.
        GrowthSeries outside;
        std::uint64_t lowestBytes = UINT64_MAX;  ///< Since the last reading.
        std::uint64_t bytesRead = 0;
        Moment lastRead;
        std::uint32_t process = 0;
        std::optional<GpuGrowth> growthAtFailure;
        std::uint64_t readingsAtFailure = 0;
        GpuPeak peak;
        bool isAtPeak = false;
    };

    /// Both are null unless the block is on a GPU.
    std::pair<Gpu*, Line*> placeOf(const BlockState* block, const Catalog& catalog);
    void applyToBlocks(const Event& event, const State& state, const Catalog& catalog);
    static void read(SpaceId space, Gpu& gpu, double step, const State& state, const Catalog& catalog);
    static std::optional<GpuGrowth> growthOver(const Gpu& gpu, std::uint64_t leastReadings);
    static std::vector<GpuPeak::Share> largestLines(const Gpu& gpu);

    std::map<SpaceId, Gpu> gpus_;
    std::map<std::uint32_t, std::uint64_t> deliveriesOfProcess_;
    bool byBatch_ = false;
};

/// Those of the other recorded allocators that are on the same device as this one's.
std::uint64_t bytesReservedBeside(SpaceId space, const State& state, const Catalog& catalog);

}  // namespace loaderscope::inline findings
