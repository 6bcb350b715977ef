#include "core/base/units.h"
#include "core/datasets/formats/tables/programs/reader_main.h"

#include <cinttypes>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <lmdb.h>

namespace loaderscope::inline datasets {
namespace {

Result<void> require(int code, std::string_view cause) {
    if (code == MDB_SUCCESS) return {};
    return fail(damagedFile(fmt::format("{} ({})", cause, mdb_strerror(code))));
}

/// The address of a file's first byte, given any address in its mapping. The library does not say.
std::uintptr_t mappingStart(const void* inside) {
    const auto address = reinterpret_cast<std::uintptr_t>(inside);
    std::ifstream mappings("/proc/self/maps");
    for (std::string line; std::getline(mappings, line);) {
        std::uintptr_t start = 0;
        std::uintptr_t end = 0;
        std::uintptr_t offset = 0;
        std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNxPTR, &start, &end, &offset);
        if (start <= address && address < end) return start - offset;
    }
    return 0;
}

class LmdbFile final : public ReaderFile {
public:
    ~LmdbFile() override {
        if (cursor_) mdb_cursor_close(cursor_);
        if (transaction_) mdb_txn_abort(transaction_);
        if (environment_) mdb_env_close(environment_);
    }

    Result<void> open(const std::string& path) {
        constexpr std::string_view unreadable = "the file is truncated or damaged, or is not LMDB";
        LS_TRY(require(mdb_env_create(&environment_), unreadable));
        // The smallest size maps just what is in use; writers often declare a terabyte.
        mdb_env_set_mapsize(environment_, 1);
        mdb_env_set_maxdbs(environment_, 1);
        LS_TRY(
            require(mdb_env_open(environment_, path.c_str(), MDB_RDONLY | MDB_NOLOCK | MDB_NOSUBDIR, 0), unreadable));

        fileBytes_ = std::filesystem::file_size(path);
        MDB_envinfo info{};
        MDB_stat statistics{};
        mdb_env_info(environment_, &info);
        mdb_env_stat(environment_, &statistics);
        if (statistics.ms_psize == 0 || info.me_last_pgno >= fileBytes_ / statistics.ms_psize) {
            return fail(damagedFile(fmt::format("the file is truncated: it has {}, but its last page is number {}",
                                                formatCount(fileBytes_, "byte"), formatCount(info.me_last_pgno))));
        }
        declaredRecords_ = statistics.ms_entries;
        LS_TRY(require(mdb_txn_begin(environment_, nullptr, MDB_RDONLY, &transaction_), unreadable));
        LS_TRY(require(mdb_dbi_open(transaction_, nullptr, 0, &database_), unreadable));
        LS_TRY(require(mdb_cursor_open(transaction_, database_, &cursor_), unreadable));
        return refuseNamedDatabases();
    }

    Result<ScanStep> scan(std::uint64_t first, std::uint64_t count) override {
        if (first < position_) position_ = 0;
        ScanStep step{.isLast = false};
        while (!step.isLast && position_ < first + count) {
            if (position_ % 4096 == 0) allowWork();
            const auto record = next(step.problems);
            if (!record) step.problems.push_back(record.error());
            step.isLast = !record || !*record;
            if (!step.isLast && position_ > first) step.add(**record);
            if (!step.isLast && position_ <= first) step.problems.clear();  // An earlier step has reported them.
        }
        step.fraction = static_cast<double>(position_) / static_cast<double>(std::max(declaredRecords_, position_ + 1));
        return step;
    }

private:
    /// Nothing after the last.
    Result<std::optional<LmdbRecord>> next(std::vector<Error>& problems) {
        MDB_val key{};
        MDB_val value{};
        const int code = mdb_cursor_get(cursor_, &key, &value, position_ == 0 ? MDB_FIRST : MDB_NEXT);
        if (code == MDB_NOTFOUND && position_ == declaredRecords_) return std::nullopt;
        if (code == MDB_SUCCESS && position_ == 0) mapping_ = mappingStart(key.mv_data);
        const std::uint64_t keyOffset = reinterpret_cast<std::uintptr_t>(key.mv_data) - mapping_;
        // The counts also end a walk that a damaged branch has sent in circles.
        if (code != MDB_SUCCESS || position_ >= std::min(declaredRecords_, fileBytes_) || key.mv_size > UINT16_MAX ||
            keyOffset > fileBytes_ - key.mv_size) {
            return fail(damagedFile(fmt::format("the tree of records is damaged after {} of the {} that it declares",
                                                formatCount(position_), formatCount(declaredRecords_))));
        }
        if (position_ == 0) {
            isInOrder_ = true;
        } else if (isInOrder_ && mdb_cmp(transaction_, database_, &lastKey_, &key) > 0) {
            isInOrder_ = false;
            problems.push_back(damagedFile(
                fmt::format("a key or a branch is damaged: the keys are out of order at record {}", position_)));
        }
        lastKey_ = key;
        ++position_;
        return LmdbRecord{keyOffset, key.mv_size, reinterpret_cast<std::uintptr_t>(value.mv_data) - mapping_,
                          value.mv_size};
    }

    /// Their names are the keys of the main one.
    Result<void> refuseNamedDatabases() {
        MDB_val key{};
        if (mdb_cursor_get(cursor_, &key, nullptr, MDB_FIRST) != MDB_SUCCESS) return {};
        const std::string name(static_cast<const char*>(key.mv_data), key.mv_size);
        MDB_dbi named = 0;
        if (mdb_dbi_open(transaction_, name.c_str(), 0, &named) != MDB_SUCCESS) return {};
        return fail({.cause = fmt::format("the file holds named databases, such as {}, which are not supported", name),
                     .fix = "copy one to a file of its own: mdb_dump -s NAME, then mdb_load",
                     .kind = ErrorKind::Unsupported});
    }

    MDB_env* environment_ = nullptr;
    MDB_txn* transaction_ = nullptr;
    MDB_cursor* cursor_ = nullptr;
    MDB_dbi database_ = 0;
    std::uint64_t fileBytes_ = 0;
    std::uint64_t declaredRecords_ = 0;
    std::uintptr_t mapping_ = 0;
    std::uint64_t position_ = 0;  ///< The count of records that the cursor has passed.
    MDB_val lastKey_{};
    bool isInOrder_ = true;
};

}  // namespace

OpenedFile openReaderFile(const std::string& path, const std::set<std::string>& /*leftOut*/) {
    auto file = std::make_unique<LmdbFile>();
    LS_TRY(file->open(path));
    return file;
}

}  // namespace loaderscope::inline datasets
