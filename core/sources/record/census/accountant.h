#pragma once

#include "core/sources/record/census/attribution.h"
#include "core/sources/record/logs/process_log.h"

namespace loaderscope::inline sources {

/// Turns the processes' censuses into CensusTaken events, and counts by itself where a program takes none.
///
/// A family is a process that takes censuses of its own, or else the first, with all other processes under it.
class Accountant {
public:
    using BlockLister = std::function<LiveBlocks(std::uint32_t process)>;

    Accountant(RecordingContext& context, std::string logFolder, BlockLister blocksOf)
        : context_(context), logFolder_(std::move(logFolder)), blocksOf_(std::move(blocksOf)) {}

    /// Learns of processes, and of how their memory moves.
    void observe(const Event& event);
    static bool isCensusRecord(const LogRecord& record);
    /// False if the record is malformed.
    bool take(const LogRecord& record);
    /// Call when the logs have been read to their ends.
    void poll();
    /// Of any one family, so far. The program times its censuses by it.
    std::uint64_t mostWorkersGrowthBytes() const { return mostWorkersGrowthBytes_; }

private:
    struct Process {
        event::ProcessStarted start;
        bool isWorker = false;
        bool isHead = false;
        std::shared_ptr<const LiveBlocks> inherited;
        std::string claims;  ///< Like `pages`, of a census that is still arriving.
        std::string pages;
        std::optional<ProcessCensus> census;
        std::uint64_t anonymousBytes = 0;
        std::optional<std::uint64_t> firstAnonymousBytes;
        std::uint64_t copiedBytes = 0;
        std::optional<std::uint64_t> firstCopiedBytes;

        // For a head, as its family was last counted.
        std::int64_t lastActiveNs = 0;
        std::uint64_t countedLevelBytes = 0;
        std::uint64_t totalBytes = 0;
    };
    struct Levels {
        std::uint64_t bytes = 0;
        std::uint64_t workersGrowthBytes = 0;
    };

    void start(std::uint32_t process, const event::ProcessStarted& started);
    void noteReading(Process& process, const event::ProcessRead& read);
    /// 0 for a process that is not known.
    std::uint32_t headOf(std::uint32_t process) const;
    Levels levelsOf(std::uint32_t head) const;
    ProcessMemory memoryOf(std::uint32_t process) const;
    bool endCensus(const Stamp& stamp, Process& process, logged::CensusEnded ended);
    void countFromOutside(std::uint32_t head, std::int64_t timeNs);
    void count(const Stamp& stamp, ProcessPages pages, event::CensusTaken census);

    RecordingContext& context_;
    std::string logFolder_;
    BlockLister blocksOf_;
    std::map<std::uint32_t, Process> processes_;
    std::map<SegmentId, std::pair<std::uint32_t, event::SegmentMapped>> segments_;  ///< Each with its process.
    SpaceId pinnedSpace_{};
    std::optional<std::uint64_t> limitBytes_;
    std::uint64_t mostWorkersGrowthBytes_ = 0;
    std::int64_t newestNs_ = 0;
    std::int64_t nextCountNs_ = 0;
    bool hasNewReadings_ = false;
};

}  // namespace loaderscope::inline sources
