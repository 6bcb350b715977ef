#include "core/datasets/formats/tables/reader_pool.h"

#include <algorithm>
#include <thread>

namespace loaderscope::inline datasets {

ReaderPool::Lease::Lease(ReaderPool& pool, const DataFile& file, std::uint64_t group) : pool_(pool) {
    static const unsigned mostReaders = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
    std::unique_lock lock(pool.mutex_);
    pool.returned_.wait(lock, [&] { return !pool.idle_.empty() || pool.readers_ < mostReaders; });
    if (pool.idle_.empty()) {
        pool.idle_.emplace_back(pool.program_);
        ++pool.readers_;
    }
    const auto nearness = [&](const Reader& reader) {
        if (reader.position.file != &file) return 0;
        return reader.position.group == group ? 2 : 1;
    };
    held_.splice(held_.end(), pool.idle_, std::ranges::max_element(pool.idle_, {}, nearness));
    if (nearness(held_.front()) != 2) held_.front().position = {&file, group};
}

ReaderPool::Lease::~Lease() {
    const std::scoped_lock lock(pool_.mutex_);
    pool_.idle_.splice(pool_.idle_.end(), held_);
    pool_.returned_.notify_one();
}

Result<Bytes> ReaderPool::Lease::ask(const ReaderRequest& request) {
    Reader& reader = held_.front();
    const DataFile& file = *reader.position.file;
    LS_ASSIGN(const FileStamp stamp, stampOf(file.path));
    if (stamp.sizeBytes != file.stamp.sizeBytes || stamp.modifiedNanoseconds != file.stamp.modifiedNanoseconds) {
        return fail({.cause = "the file has shrunk or changed since it was opened",
                     .fix = "wait until nothing else is writing the file, then open it again",
                     .kind = ErrorKind::Damaged});
    }
    auto answer = reader.process.ask(request, std::filesystem::absolute(file.path).native() + pool_.leftOut_);
    if (!answer) reader.position.nextBlock = 0;
    return answer;
}

Result<Bytes> ReaderPool::describeFirst(const std::vector<DataFile>& files) {
    constexpr std::size_t mostTriedFiles = 8;
    std::optional<Error> firstFailure;
    for (const DataFile& file : std::span(files).first(std::min(files.size(), mostTriedFiles))) {
        Lease lease(*this, file, 0);
        auto description = lease.ask({ReaderTask::Describe});
        if (description) return description;
        description.error().file = file.path;
        if (description.error().kind == ErrorKind::NotFound) return fail(std::move(description.error()));
        if (!firstFailure) firstFailure = std::move(description.error());
    }
    if (firstFailure && files.size() <= mostTriedFiles) return fail(std::move(*firstFailure));
    return Bytes();
}

Result<ScanStep> ReaderPool::scan(const DataFile& file, std::uint64_t first) {
    // Steps start small, so that the first samples come at once.
    // A crash loses the entries of its step, so smaller steps are tried, to keep those before the damage.
    Lease lease(*this, file, 0);
    for (std::uint64_t count = std::clamp<std::uint64_t>(first, 64, 16384);; count = (count + 3) / 4) {
        const auto answer = lease.ask({ReaderTask::Scan, first, count});
        if (answer) return Unpacker(*answer).step();
        if (count == 1 || !lease.hasDied() || answer.error().kind != ErrorKind::Damaged) return fail(answer.error());
    }
}

}  // namespace loaderscope::inline datasets
