#include "core/datasets/formats/tables/programs/hdf5_lzf.h"
#include "core/datasets/formats/tables/programs/hdf5_values.h"
#include "core/datasets/formats/tables/programs/reader_main.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fmt/format.h>
#include <list>

namespace loaderscope::inline datasets {
namespace {

/// Gzip, the usual filter, packs about a thousand bytes into one at best.
constexpr std::uint64_t mostBytesPerStoredByte = 10'000;
constexpr std::uint64_t largestChunkCacheBytes = 512 * MiB;

/// The library's innermost reason for the call that has just failed.
std::string lastReason() {
    std::string reason = "no reason given";
    const auto keep = [](unsigned /*depth*/, const H5E_error2_t* entry, void* kept) -> herr_t {
        if (entry->desc) *static_cast<std::string*>(kept) = entry->desc;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &reason);
    return reason;
}

Error unsupportedDataset(const std::string& name, std::string_view what, std::string fix) {
    return {
        .cause = fmt::format("{} is left out: {}", name, what), .fix = std::move(fix), .kind = ErrorKind::Unsupported};
}

struct Column {
    std::string name;
    Hdf5Id dataset;
    Hdf5Values values;
    std::vector<hsize_t> extents;
    std::uint64_t rowBytes = 0;
    /// How many rows are decoded together, and about how many bytes that makes. One row where nothing is compressed.
    std::uint64_t chunkRows = 1;
    std::uint64_t chunkRowsBytes = 0;
};

/// Some rows of one column.
class Slab {
public:
    Slab(const Column& column, hsize_t first, hsize_t rows)
        : column_(column), first_(first), end_(first + rows), bytes_(rows * column.rowBytes) {
        if (bytes_.empty()) return;
        std::vector<hsize_t> start(column.extents.size(), 0);
        std::vector<hsize_t> count = column.extents;
        start[0] = first;
        count[0] = rows;
        memorySpace_ = Hdf5Id(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
        const Hdf5Id storedSpace(H5Dget_space(column.dataset.get()));
        H5Sselect_hyperslab(storedSpace.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
        allowWork(bytes_.size() + 2 * column.chunkRowsBytes);
        if (H5Dread(column.dataset.get(), column.values.memoryType(), memorySpace_.get(), storedSpace.get(),
                    H5P_DEFAULT, bytes_.data()) < 0)
            failure_ = damagedFile(fmt::format("the dataset {} cannot be read here: {}", column.name, lastReason()));
    }
    Slab(const Slab&) = delete;
    ~Slab() {
        if (memorySpace_) H5Dvlen_reclaim(column_.values.memoryType(), memorySpace_.get(), H5P_DEFAULT, bytes_.data());
    }

    bool hasFailed() const { return failure_.has_value(); }
    std::uint64_t end() const { return end_; }

    Result<void> addRow(FieldList& fields, std::uint64_t row) const {
        if (failure_) return fail(*failure_);
        return column_.values.addTo(fields, column_.name, {column_.extents.begin() + 1, column_.extents.end()},
                                    ByteSpan(bytes_).subspan((row - first_) * column_.rowBytes, column_.rowBytes));
    }

private:
    const Column& column_;
    std::uint64_t first_;
    std::uint64_t end_;
    Bytes bytes_;
    Hdf5Id memorySpace_;
    std::optional<Error> failure_;
};

class Hdf5File final : public ReaderFile {
public:
    Result<void> open(const std::string& path, const std::set<std::string>& leftOut) {
        fileBytes_ = std::filesystem::file_size(path);
        file_ = Hdf5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
        if (!file_) return fail(damagedFile("the file is truncated or damaged, or is not HDF5: " + lastReason()));
        LS_ASSIGN(const std::vector<std::string> names, findLongestDatasets(leftOut));
        for (const std::string& name : names) {
            allowWork();
            if (auto added = addColumn(name); !added) problems_.push_back(std::move(added.error()));
        }
        if (columns_.empty() && !problems_.empty()) return fail(problems_[0]);
        if (columns_.empty()) {
            return fail({.cause = "the file is empty of datasets that have rows",
                         .fix = "store each field as a dataset whose first axis runs over the samples",
                         .kind = ErrorKind::Unsupported});
        }
        return planGroups();
    }

    void describe(Packer& description) const override {
        description.addBytes({});
        for (const auto& [name, rows] : lengths_) {
            description.addBytes(asBytes(name));
            description.addNumber(rows);
        }
    }

    Result<ScanStep> scan(std::uint64_t first, std::uint64_t count) override {
        ScanStep step{.problems = first == 0 ? problems_ : std::vector<Error>{}};
        std::uint64_t row = first * group_.rows;
        for (; row < rows_ && count > 0; row += group_.rows, --count) {
            RowGroup group = group_;
            group.rows = std::min(group.rows, rows_ - row);
            group.locator = row;
            group.storedBytes = static_cast<std::uint64_t>(static_cast<double>(fileBytes_) * group.rows / rows_);
            step.add(group);
        }
        step.isLast = row >= rows_;
        step.fraction = static_cast<double>(std::min(row, rows_)) / static_cast<double>(rows_);
        return step;
    }

    Result<void> readRows(const ReaderRequest& request, Packer& packer) override {
        const std::uint64_t first = request.locator + request.first;
        const std::uint64_t end = first + request.count;
        if (first < windowFirst_ || end > windowEnd_)
            loadWindow(first, std::max(end, std::min({first + windowRows_, request.locator + group_.rows, rows_})));
        allowWork(limits::sampleBytes);
        for (std::uint64_t row = first; row < end; ++row) packer.addRow(fieldsOf(row));
        return {};
    }

private:
    void loadWindow(std::uint64_t first, std::uint64_t end) {
        windowEnd_ = 0;
        window_.clear();
        for (const Column& column : columns_) {
            std::deque<Slab>& slabs = window_.emplace_back();
            if (!slabs.emplace_back(column, first, end - first).hasFailed()) continue;
            // Again a chunk at a time, so that only the damaged rows are lost.
            slabs.clear();
            for (std::uint64_t row = first; row < end; row = slabs.back().end())
                slabs.emplace_back(column, row, std::min(column.chunkRows - row % column.chunkRows, end - row));
        }
        windowFirst_ = first;
        windowEnd_ = end;
    }

    Result<std::vector<Field>> fieldsOf(std::uint64_t row) const {
        FieldList fields;
        for (const std::deque<Slab>& slabs : window_) {
            const auto slab = std::ranges::partition_point(slabs, [&](const Slab& each) { return each.end() <= row; });
            LS_TRY(slab->addRow(fields, row));
        }
        return fields.take();
    }

    /// Nothing for a scalar.
    Result<std::vector<hsize_t>> extentsOf(hid_t dataset, const std::string& name) const {
        const Hdf5Id space(H5Dget_space(dataset));
        hsize_t extents[H5S_MAX_RANK];
        hsize_t largest[H5S_MAX_RANK];
        const int axes = H5Sget_simple_extent_dims(space.get(), extents, largest);
        if (axes < 0 || !std::equal(extents, extents + axes, largest, std::less_equal()))
            return fail(damagedFile(fmt::format("the shape of the dataset {} is damaged", name)));
        return std::vector(extents, extents + axes);
    }

    /// The first axis of a dataset, or zero for any other object.
    Result<std::uint64_t> rowsOf(const std::string& name) const {
        const Hdf5Id object(H5Oopen(file_.get(), name.c_str(), H5P_DEFAULT));
        if (!object) return fail(damagedFile(fmt::format("{} cannot be opened: {}", name, lastReason())));
        if (H5Iget_type(object.get()) != H5I_DATASET) return 0;
        LS_ASSIGN(const std::vector<hsize_t> extents, extentsOf(object.get(), name));
        return extents.empty() ? 0 : extents[0];
    }

    Result<std::vector<std::string>> findLongestDatasets(const std::set<std::string>& leftOut) {
        struct Links {
            std::vector<std::string> names;
            std::vector<Error>& problems;
        } links{{}, problems_};
        const auto visit = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* context) -> herr_t {
            auto& [names, problems] = *static_cast<Links*>(context);
            allowWork();
            if (link->type == H5L_TYPE_HARD) names.emplace_back(name);
            if (link->type == H5L_TYPE_EXTERNAL)
                problems.push_back(unsupportedDataset(name, "it is a link into another file", "open that file"));
            return names.size() + problems.size() > limits::fieldsPerSample ? 1 : 0;
        };
        const herr_t visited = H5Lvisit(file_.get(), H5_INDEX_NAME, H5_ITER_INC, visit, &links);
        if (visited < 0) return fail(damagedFile("the file's groups are damaged: " + lastReason()));
        if (visited > 0) {
            return fail({.cause = fmt::format("the file has over {} groups and datasets, the limit",
                                              formatCount(limits::fieldsPerSample)),
                         .fix = "store each field as one dataset whose first axis runs over the samples",
                         .kind = ErrorKind::Unsupported});
        }
        std::vector<std::string> longest;
        for (std::string& name : links.names) {
            allowWork();
            // PyTables, and so pandas, keeps its indexes in such groups.
            if (leftOut.contains(name) || name.starts_with("_i_") || name.find("/_i_") != std::string::npos) continue;
            const auto rows = rowsOf(name);
            if (!rows) problems_.push_back(rows.error());
            if (rows.value_or(0) == 0) continue;
            lengths_.emplace_back(name, *rows);
            if (*rows < rows_) continue;
            if (std::exchange(rows_, *rows) < *rows) longest.clear();
            longest.push_back(std::move(name));
        }
        return longest;
    }

    static Result<void> requireReadableStorage(const std::string& name, hid_t creation) {
        if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
            return fail(unsupportedDataset(name, "its values are in other files", "open those, or run h5repack"));
        for (int at = 0; at < H5Pget_nfilters(creation); ++at) {
            char filterName[64] = "";
            std::size_t parameters = 0;
            const H5Z_filter_t filter =
                H5Pget_filter2(creation, at, nullptr, &parameters, nullptr, sizeof filterName, filterName, nullptr);
            if (H5Zfilter_avail(filter) > 0) continue;
            return fail(unsupportedDataset(
                name, fmt::format("it needs the filter {} ({}), which is not installed", filter, filterName),
                "install hdf5-filter-plugin or another plugin that has it, or set HDF5_PLUGIN_PATH"));
        }
        return {};
    }

    Result<void> addColumn(const std::string& name) {
        Hdf5Id dataset(H5Dopen2(file_.get(), name.c_str(), H5P_DEFAULT));
        const Hdf5Id creation(H5Dget_create_plist(dataset.get()));
        LS_TRY(requireReadableStorage(name, creation.get()));
        auto values = Hdf5Values::of(Hdf5Id(H5Dget_type(dataset.get())).get());
        if (!values) {
            return fail(unsupportedDataset(name, "its type is damaged, or is a reference or a time",
                                           "store numbers or strings"));
        }
        LS_ASSIGN(std::vector<hsize_t> extents, extentsOf(dataset.get(), name));
        Shape shape(extents.begin(), extents.end());
        shape.push_back(static_cast<std::int64_t>(values->sizeBytes()));
        const std::uint64_t bytes = elementCount(shape).value_or(UINT64_MAX);
        if (bytes / mostBytesPerStoredByte > fileBytes_ || rows_ / limits::tableRowsPerByte > fileBytes_) {
            shape.pop_back();
            return fail(damagedFile(fmt::format("the dataset {} has the shape {}, far more than a file of {} holds: it "
                                                "is damaged, or was never filled",
                                                name, formatShape(shape), formatBytes(fileBytes_))));
        }
        Column column{name, std::move(dataset), std::move(*values), std::move(extents), bytes / rows_};
        hsize_t chunk[H5S_MAX_RANK];
        if (H5Pget_nfilters(creation.get()) > 0 && H5Pget_chunk(creation.get(), H5S_MAX_RANK, chunk) > 0)
            reopenForChunks(column, chunk);
        columns_.push_back(std::move(column));
        return {};
    }

    /// With a cache for all the chunks that one row touches, the next row inflates none of them again.
    void reopenForChunks(Column& column, const hsize_t* chunk) const {
        column.chunkRows = std::clamp<std::uint64_t>(chunk[0], 1, rows_);
        double chunks = 1;
        double bytes = static_cast<double>(chunk[0]) * column.values.sizeBytes();
        for (std::size_t axis = 1; axis < column.extents.size(); ++axis) {
            const hsize_t across = (column.extents[axis] + chunk[axis] - 1) / std::max<hsize_t>(chunk[axis], 1);
            chunks *= across;
            bytes *= static_cast<double>(across) * chunk[axis];
        }
        column.chunkRowsBytes = static_cast<std::uint64_t>(std::min<double>(bytes, limits::readerMemoryBytes));
        const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
        H5Pset_chunk_cache(access.get(), static_cast<std::size_t>(std::min(16 * chunks, 1e6)) | 1,
                           std::min(column.chunkRowsBytes + MiB, largestChunkCacheBytes), 1);
        column.dataset = {};  // Or the library would go on with its cache.
        column.dataset = Hdf5Id(H5Dopen2(file_.get(), column.name.c_str(), access.get()));
    }

    Result<void> planGroups() {
        std::uint64_t rowBytes = 0;
        for (const Column& column : columns_) rowBytes += column.rowBytes;
        LS_TRY(FieldList().spend(rowBytes));
        // Strings and lists are stored apart from their rows.
        rowBytes = std::max(rowBytes, fileBytes_ / rows_);
        const Column& costliest = *std::ranges::max_element(columns_, {}, &Column::chunkRowsBytes);
        const bool isDirect = costliest.chunkRowsBytes <= 64 * KiB || costliest.chunkRows == 1;
        group_ = {isDirect ? rows_ : costliest.chunkRows, rowsPerBlock(rowBytes, columns_.size(), isDirect), isDirect};
        // The library is slow to gather a few rows from many chunks.
        if (!isDirect) windowRows_ = 32 * MiB / std::max(rowBytes, KiB);
        return {};
    }

    Hdf5Id file_;
    std::uint64_t fileBytes_ = 0;
    std::uint64_t rows_ = 0;
    std::vector<std::pair<std::string, std::uint64_t>> lengths_;
    std::vector<Column> columns_;
    std::vector<Error> problems_;
    RowGroup group_;  ///< What all groups but the last are like.
    /// The rows read last, by column, and how many are read at once if that is more than a block.
    std::list<std::deque<Slab>> window_;
    std::uint64_t windowFirst_ = 0;
    std::uint64_t windowEnd_ = 0;
    std::uint64_t windowRows_ = 0;
};

}  // namespace

OpenedFile openReaderFile(const std::string& path, const std::set<std::string>& leftOut) {
    // A lock would keep a writer out, and fail where one is at work.
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    registerLzfFilter();
    auto file = std::make_unique<Hdf5File>();
    LS_TRY(file->open(path, leftOut));
    return file;
}

}  // namespace loaderscope::inline datasets
