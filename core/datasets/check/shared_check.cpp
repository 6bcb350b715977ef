#include "core/datasets/check/shared_check.h"

#include "core/base/atomic_file.h"
#include "core/datasets/check/shard_check.h"
#include "core/trace/events/field_codec.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <numeric>
#include <queue>
#include <sys/file.h>
#include <thread>
#include <xxhash.h>

namespace loaderscope::inline datasets {
namespace {

/// Raise this whenever what is stored, or what a check looks for, changes.
constexpr int resultRevision = 3;

struct StoredProblem : Error {
    LOADERSCOPE_FIELDS(cause, fix, kind, file, offsetBytes, sample)
};

struct StoredResult {
    CheckProgress totals;
    std::vector<StoredProblem> shardProblems;
    std::vector<StoredProblem> sampleProblems;
    FieldNotes notes;
    IndexNotes indexNotes;
    std::vector<SampleHash> hashes;
    LOADERSCOPE_FIELDS(totals, shardProblems, sampleProblems, notes, indexNotes, hashes)
};

/// After a checksum of it.
std::string encodeResult(ShardCheck check) {
    CheckTally& tally = check.tally;
    StoredResult stored{.totals = tally.totals,
                        .notes = std::move(tally.fields),
                        .indexNotes = std::move(tally.indexNotes),
                        .hashes = std::move(check.hashes)};
    for (Error& problem : tally.shardProblems) stored.shardProblems.push_back({std::move(problem)});
    for (Error& problem : tally.sampleProblems) stored.sampleProblems.push_back({std::move(problem)});
    std::string body;
    FieldWriter(body).writeFields(stored);
    return fmt::format("{:016x}", XXH3_64bits(body.data(), body.size())) + body;
}

std::optional<ShardCheck> decodeResult(std::string_view bytes) {
    const std::string_view body = bytes.substr(std::min<std::size_t>(bytes.size(), 16));
    if (!bytes.starts_with(fmt::format("{:016x}", XXH3_64bits(body.data(), body.size())))) return std::nullopt;
    StoredResult stored;
    FieldReader reader(body);
    reader.readFields(stored);
    if (!reader.ok()) return std::nullopt;
    return ShardCheck{{.totals = stored.totals,
                       .shardProblems = {stored.shardProblems.begin(), stored.shardProblems.end()},
                       .sampleProblems = {stored.sampleProblems.begin(), stored.sampleProblems.end()},
                       .fields = std::move(stored.notes),
                       .indexNotes = std::move(stored.indexNotes)},
                      std::move(stored.hashes)};
}

/// Each shard's task. The largest go first, each to the task with the least so far.
std::vector<std::uint32_t> dealToTasks(const DatasetShards& shards, std::uint32_t tasks) {
    const auto weightOf = [&](std::size_t shard) {
        return shards.files().empty() ? 1 : shards.files()[shard].stamp.sizeBytes;
    };
    std::vector<std::size_t> order(shards.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), weightOf);
    using Load = std::pair<std::uint64_t, std::uint32_t>;
    std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
    for (std::uint32_t task = 0; task < std::min<std::size_t>(tasks, shards.size()); ++task) loads.emplace(0, task);
    std::vector<std::uint32_t> owners(shards.size());
    for (const std::size_t shard : order) {
        const auto [load, task] = loads.top();
        loads.pop();
        loads.emplace(load + weightOf(shard), owners[shard] = task);
    }
    return owners;
}

class CheckTask {
public:
    CheckTask(const SharedCheck& check, DatasetShards shards, DatasetShards listed, std::stop_token stop)
        : check_(check), shards_(std::move(shards)), listed_(std::move(listed)), stop_(std::move(stop)),
          names_(shards_.size()), outcome_{shards_.info(), shards_.size()} {}

    Result<SharedCheckOutcome> run() && {
        const bool merges = check_.task.rank == 0;
        for (std::size_t shard = 0; merges && shard < shards_.size(); ++shard) outcome_.foundDone += isDone(shard);
        const std::vector<std::uint32_t> owners = dealToTasks(shards_, check_.task.count);
        for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
            if (owners[shard] == check_.task.rank) LS_TRY(tryToCheck(shard));
        }
        if (merges) LS_TRY(merge());
        return std::move(outcome_);
    }

private:
    /// It names all that the result depends on, so that none is taken for another's.
    std::filesystem::path resultOf(std::size_t shard) {
        if (names_[shard].empty()) {
            const OpenOptions& open = check_.open;
            std::string facts =
                fmt::format("{}/{}/{}/{}/{}/{}/{}", resultRevision, shards_.info().format, shards_.info().split,
                            check_.check.checksumsOnly, nameOf(open.tokenDtype.value_or(DType::None)),
                            open.sequenceLength.value_or(0), check_.dataset.native());
            facts += "/" + open.textKey() + (check_.check.declared ? check_.check.declared->key() : "");
            const auto add = [&](const DataFile& file) {
                facts +=
                    fmt::format("//{}/{}/{}", file.path.native(), file.stamp.sizeBytes, file.stamp.modifiedNanoseconds);
            };
            std::ranges::for_each(shards_.companions(), add);
            if (shards_.files().empty())
                facts += listed_.indexOne(shard)->fingerprint();
            else
                add(shards_.files()[shard]);
            names_[shard] = fmt::format("shard-{}-{:016x}", shard, XXH3_64bits(facts.data(), facts.size()));
        }
        return check_.folder / names_[shard];
    }

    bool isDone(std::size_t shard) {
        std::error_code ignored;
        return std::filesystem::exists(resultOf(shard), ignored);
    }

    /// False if another task is at it. The system drops the lock of one that dies. Where a file system has no locks,
    /// two tasks may check one shard, to the same result.
    Result<bool> tryToCheck(std::size_t shard) {
        if (stop_.stop_requested() || isDone(shard)) return true;
        const std::filesystem::path lockPath = resultOf(shard) += ".lock";
        const Descriptor lock(::open(lockPath.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
        if (!lock) return fail(systemError("create it", lockPath, errno));
        if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
        if (!isDone(shard)) {
            CheckOptions options = check_.check;
            options.onProgress = [this](const CheckProgress&) { showProgress(); };
            ShardCheck checked = checkShard(shards_, shard, options, stop_);
            if (!checked.tally.complete) return true;
            LS_TRY(writeFileAtomically(resultOf(shard), asBytes(encodeResult(std::move(checked)))));
            ++outcome_.checkedHere;
        }
        std::error_code ignored;
        std::filesystem::remove(lockPath, ignored);
        showProgress();
        return true;
    }

    void showProgress() const {
        const auto done = static_cast<double>(outcome_.checkedHere * check_.task.count + outcome_.foundDone);
        if (check_.check.onProgress)
            check_.check.onProgress({.fraction = std::min(done / static_cast<double>(shards_.size()), 1.0)});
    }

    Result<void> merge() {
        // From the back, since the others work from the front.
        for (bool isAllDone = false; !isAllDone;) {
            isAllDone = true;
            for (std::size_t shard = shards_.size(); shard-- > 0;) {
                LS_ASSIGN(const bool isOver, tryToCheck(shard));
                isAllDone = isAllDone && isOver;
            }
            showProgress();
            if (!isAllDone) std::this_thread::sleep_for(std::chrono::milliseconds(200));
        }
        ShardCheckSum sum(shards_, check_.check);
        for (std::size_t shard = 0; shard < shards_.size() && isDone(shard); ++shard) {
            LS_ASSIGN(const Bytes bytes, readWholeFile(resultOf(shard), 64 * GiB));
            std::optional<ShardCheck> result = decodeResult(asText(bytes));
            if (!result) {
                return fail({.cause = "this result of a shard's check is damaged",
                             .fix = "delete it, and run the check again",
                             .kind = ErrorKind::Damaged,
                             .file = resultOf(shard)});
            }
            sum.add(std::move(*result));
        }
        LS_ASSIGN(const DatasetShards unindexed, DatasetShards::open(check_.dataset, check_.open));
        outcome_.report = std::move(sum).finish(unindexed);
        return {};
    }

    const SharedCheck& check_;
    const DatasetShards shards_;
    const DatasetShards listed_;  ///< The same again, since an image folder is told apart by its listing.
    const std::stop_token stop_;
    std::vector<std::string> names_;
    SharedCheckOutcome outcome_;
};

}  // namespace

Result<SharedCheckOutcome> runSharedCheck(const SharedCheck& check, const std::stop_token& stop) {
    LS_ASSIGN(DatasetShards shards, DatasetShards::open(check.dataset, check.open));
    LS_ASSIGN(DatasetShards listed, DatasetShards::open(check.dataset, check.open));
    std::error_code failure;
    std::filesystem::create_directories(check.folder, failure);
    if (failure) return fail(systemError("create it", check.folder, failure.value()));
    SharedCheck settled = check;
    if (!check.check.checksumsOnly) {
        LS_ASSIGN(const auto whole, openDataset(check.dataset, check.open));
        settled.check.declared.emplace(*whole, stop);
    }
    return CheckTask(settled, std::move(shards), std::move(listed), stop).run();
}

}  // namespace loaderscope::inline datasets
