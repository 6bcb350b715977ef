#pragma once

#include "core/datasets/formats/format.h"
#include "core/datasets/formats/tables/reader_process.h"

#include <condition_variable>
#include <list>

namespace loaderscope::inline datasets {

/// The readers of one dataset: as many as threads use at once, up to a few. Any thread may use it.
class ReaderPool {
public:
    /// Where a reader left off. It goes on from there more cheaply than another would get there.
    struct Position {
        const DataFile* file = nullptr;
        std::uint64_t group = 0;
        std::uint64_t nextBlock = 0;
    };

    /// One reader, for the holder's sole use.
    class Lease {
    public:
        /// Takes the reader that was last in that group, or else in that file, if it is free.
        Lease(ReaderPool& pool, const DataFile& file, std::uint64_t group);
        Lease(const Lease&) = delete;
        ~Lease();

        Result<Bytes> ask(const ReaderRequest& request);
        bool hasDied() const { return !held_.front().process.isRunning(); }
        /// Zero if the reader was elsewhere.
        std::uint64_t& nextBlock() { return held_.front().position.nextBlock; }

    private:
        friend ReaderPool;
        struct Reader {
            explicit Reader(const ReaderProgram& program) : process(program) {}
            ReaderProcess process;
            Position position;
        };

        ReaderPool& pool_;
        std::list<Reader> held_;
    };

    explicit ReaderPool(const ReaderProgram& program) : program_(program) {}

    /// The answer to ReaderTask::Describe for the first file that opens. Fails if the reader is missing, or if none of
    /// a few files opens.
    Result<Bytes> describeFirst(const std::vector<DataFile>& files);
    /// Before anything is scanned.
    void leaveOut(std::string_view dataset) { leftOut_.append(1, 0).append(dataset); }

    /// The file's next entries, from entry `first`.
    Result<ScanStep> scan(const DataFile& file, std::uint64_t first);

private:
    const ReaderProgram& program_;
    std::string leftOut_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::list<Lease::Reader> idle_;  ///< Least recently used first.
    unsigned readers_ = 0;
};

}  // namespace loaderscope::inline datasets
