#include "core/datasets/formats/tables/programs/reader_main.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <csignal>
#include <list>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

namespace loaderscope::inline datasets {
namespace {

OpenedFile openTarget(const std::string& target) {
    const std::string path = target.substr(0, target.find('\0'));
    std::set<std::string> leftOut;
    for (std::size_t zero = path.size(); zero < target.size(); zero = target.find('\0', zero + 1))
        leftOut.emplace(&target[zero + 1]);
    return openReaderFile(path, leftOut);
}

std::uint64_t heapBytes() {
#if __GLIBC_PREREQ(2, 33)
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    const struct mallinfo heap = mallinfo();
    return std::uint64_t{static_cast<unsigned>(heap.uordblks)} + static_cast<unsigned>(heap.hblkhd);
#endif
}

class OpenFiles {
public:
    Result<ReaderFile*> open(const std::string& target) {
        if (!files_.empty() && files_.front().first != target) {
            // Each holds on to what it has decoded.
            if (heapBytes() > limits::readerMemoryBytes / 8) closeAll();
        }
        const auto found = std::ranges::find(files_, target, &Entry::first);
        if (found != files_.end()) {
            files_.splice(files_.begin(), files_, found);
        } else {
            LS_ASSIGN(auto file, openTarget(target));
            if (files_.size() == mostFiles) files_.pop_back();
            files_.emplace_front(target, std::move(file));
        }
        return files_.front().second.get();
    }

    void closeAll() { files_.clear(); }

private:
    using Entry = std::pair<std::string, std::unique_ptr<ReaderFile>>;
    static constexpr std::size_t mostFiles = 16;

    std::list<Entry> files_;  ///< Most recently used first.
};

Result<void> answer(OpenFiles& files, const ReaderRequest& request, const std::string& target, Packer& packer) try {
    LS_ASSIGN(ReaderFile* const file, files.open(target));
    if (request.task == ReaderTask::ReadRows) {
        LS_TRY(file->readRows(request, packer));
        packer.endRows();
        return {};
    }
    if (request.task == ReaderTask::Describe) {
        file->describe(packer);
        return {};
    }
    LS_ASSIGN(const ScanStep step, file->scan(request.first, request.count));
    packer.addStep(step);
    return {};
} catch (const std::bad_alloc&) {
    files.closeAll();
    return fail({.cause = "decoding it takes more memory than there is, or than the limit of " +
                          formatBytes(limits::readerMemoryBytes),
                 .fix = "if the file is not damaged, write it again with smaller pages, batches or chunks",
                 .kind = ErrorKind::OutOfMemory});
} catch (const std::exception& exception) {
    files.closeAll();
    return fail(damagedFile(std::string("the file is damaged: ") + exception.what()));
}

void lowerLimit(int resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, most);
    setrlimit(resource, &limit);
}

void confineProcess() {
    lowerLimit(RLIMIT_CORE, 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // Their shadow memory would count.
    lowerLimit(RLIMIT_DATA, limits::readerMemoryBytes);
#endif
    // Whatever the starting thread had blocked or ignored, the clock must be able to end this process.
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPROF, SIG_DFL);
}

}  // namespace

void allowWork(std::uint64_t bytes) {
    // Processor time, so that a slow disk or a busy machine does not count.
    const std::uint64_t seconds =
        limits::readerSeconds + std::min(bytes, limits::readerMemoryBytes) / limits::readerBytesPerSecond;
    const itimerval timer{.it_value = {.tv_sec = static_cast<time_t>(seconds)}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

std::uint64_t rowsPerBlock(std::uint64_t rowBytes, std::uint64_t columns, bool isDirect) {
    constexpr std::uint64_t bytesPerField = 24;
    const std::uint64_t blockBytes = isDirect ? 32 * KiB : 256 * KiB;
    return std::clamp<std::uint64_t>(blockBytes / (std::min(rowBytes, GiB) + columns * bytesPerField + 1), 1, 512);
}

Error damagedFile(std::string cause) {
    return {.cause = std::move(cause), .fix = "download or write this file again", .kind = ErrorKind::Damaged};
}

}  // namespace loaderscope::inline datasets

int main() {
    using namespace loaderscope;
    confineProcess();
    OpenFiles files;
    while (const auto message = receiveMessage(STDIN_FILENO)) {
        if (message->content.size() < sizeof(ReaderRequest)) return 1;
        const std::string target(asText(message->content).substr(sizeof(ReaderRequest)));
        allowWork();
        Packer packer;
        const auto answered = answer(files, loadUnaligned<ReaderRequest>(message->content.data()), target, packer);
        if (!answered) (packer = {}).addError(answered.error());
        if (!sendMessage(STDIN_FILENO, !answered, packer.bytes())) return 1;
    }
    return 0;
}
