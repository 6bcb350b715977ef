#include "core/datasets/formats/array_shard.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

class UnopenedArrayShard final : public ArrayShard {
public:
    explicit UnopenedArrayShard(Error problem) : ArrayShard({}), problem_(std::move(problem)) {}
    std::vector<Error> index(const Publish& /*publish*/, const std::stop_token& /*stop*/) override {
        return {problem_};
    }

private:
    Error problem_;
};

std::vector<StoredArray> onlyArrayOf(const DataFile& file, ArrayLayout layout, ReadCaches& caches) {
    std::vector<StoredArray> arrays;
    arrays.emplace_back(StoredFile(file.path, {}, caches), std::move(layout), caches);
    return arrays;
}

}  // namespace

StoredArray::StoredArray(StoredFile file, ArrayLayout layout, ReadCaches& caches)
    : file_(std::move(file)), layout_(std::move(layout)), caches_(&caches) {}

std::uint64_t StoredArray::offsetOf(std::uint64_t row) const {
    return layout_.dataOffsetBytes + row * rowStrideBytes();
}

std::optional<Error> StoredArray::measure(std::uint64_t fileBytes) {
    const std::uint64_t heldBytes = std::max(fileBytes, layout_.dataOffsetBytes) - layout_.dataOffsetBytes;
    const std::uint64_t neededBytes = layout_.rows * layout_.rowBytes;
    wholeRows_ = layout_.rows;
    if (heldBytes == neededBytes) return std::nullopt;
    if (heldBytes > neededBytes) {
        return Error{.cause = fmt::format("the array ends here, and the {} after it are not read",
                                          formatBytes(heldBytes - neededBytes)),
                     .fix = "if more arrays were appended, save each to a file of its own",
                     .file = file_.path(),
                     .offsetBytes = file_.placeOf(layout_.dataOffsetBytes + neededBytes)};
    }
    // In either order, the last bytes of the file are the last pieces of the last rows.
    wholeRows_ -= std::min((neededBytes - heldBytes + rowStrideBytes() - 1) / rowStrideBytes(), layout_.rows);
    return Error{.cause = fmt::format("the file is cut short: it holds {} of its {} whole", formatCount(wholeRows_),
                                      formatCount(layout_.rows, "row")),
                 .fix = "download or write this file again",
                 .kind = ErrorKind::Damaged,
                 .file = file_.path(),
                 .offsetBytes = file_.placeOf(offsetOf(wholeRows_))};
}

Result<void> StoredArray::readRow(std::uint64_t row, std::span<std::byte> into) const {
    if (!layout_.isFortranOrder) return file_.readExactly(offsetOf(row), into);
    // In Fortran order each item of a row takes a read of its own, so each read fetches that item of a band of rows.
    const std::uint64_t bandRows =
        std::max(std::min(4 * KiB / layout_.itemBytes, 16 * MiB / layout_.rowBytes), std::uint64_t{1});
    const std::uint64_t firstRow = row / bandRows * bandRows;
    auto band = caches_->findBlock({this, firstRow});
    if (!band) {
        LS_ASSIGN(Bytes rows, readBand(firstRow, std::min(bandRows, wholeRows_ - firstRow)));
        band = caches_->keepBlock({this, firstRow}, std::move(rows));
    }
    std::copy_n(band->data() + (row - firstRow) * layout_.rowBytes, into.size(), into.begin());
    return {};
}

Result<Bytes> StoredArray::readBand(std::uint64_t firstRow, std::uint64_t rows) const {
    const Shape& shape = layout_.rowShape;
    const Shape strides = contiguousStrides(shape);
    const std::uint64_t itemBytes = layout_.itemBytes;
    Bytes band(rows * layout_.rowBytes);
    Bytes run(rows * itemBytes);
    for (std::uint64_t stored = 0; stored < layout_.rowBytes / itemBytes; ++stored) {
        LS_TRY(file_.readExactly(offsetOf(stored * layout_.rows + firstRow), run));
        std::uint64_t place = 0;
        for (std::uint64_t axis = 0, rest = stored; axis < shape.size(); rest /= shape[axis++])
            place += rest % shape[axis] * strides[axis];
        for (std::uint64_t row = 0; row < rows; ++row)
            std::memcpy(&band[row * layout_.rowBytes + place * itemBytes], &run[row * itemBytes], itemBytes);
    }
    return band;
}

std::uint64_t ArrayShard::wholeSamples() const {
    return std::ranges::min_element(arrays_, {}, &StoredArray::wholeRows)->wholeRows();
}

std::uint64_t ArrayShard::sampleBytes() const {
    std::uint64_t bytes = 0;
    for (const StoredArray& array : arrays_) bytes += array.layout().rowBytes;
    return bytes;
}

Result<std::vector<Field>> ArrayShard::read(std::uint64_t sample) const {
    LS_TRY(requireReadableSize("the sample", sampleBytes()));
    std::vector<Field> fields;
    for (const StoredArray& array : arrays_) {
        Bytes row(array.layout().rowBytes);
        LS_TRY(array.readRow(sample, row));
        std::ranges::move(array.layout().decodeRow(row), std::back_inserter(fields));
    }
    return fields;
}

SampleOrigin ArrayShard::locate(std::uint64_t sample) const {
    const StoredArray& first = arrays_.front();
    return {first.file().path(), arrays_.size() == 1 ? first.file().placeOf(first.offsetOf(sample)) : std::nullopt,
            sampleBytes()};
}

Result<Bytes> ArrayShard::readStored(std::uint64_t sample, std::uint64_t limitBytes) const {
    Bytes rows(std::min({sampleBytes(), limitBytes, limits::sampleBytes}));
    std::span<std::byte> rest = rows;
    for (const StoredArray& array : arrays_) {
        const std::size_t count = std::min(rest.size(), array.layout().rowBytes);
        LS_TRY(array.readRow(sample, rest.first(count)));
        rest = rest.subspan(count);
    }
    return rows;
}

Result<std::vector<StoredRange>> ArrayShard::framing(std::uint64_t /*sample*/) const {
    std::vector<StoredRange> ranges;
    std::uint64_t rowOffset = 0;
    for (const StoredArray& array : arrays_) {
        for (const ArrayColumn& column : array.layout().columns)
            ranges.push_back(
                {RangeRole::Value, column.name, rowOffset + column.offsetBytes, column.count * column.itemBytes});
        rowOffset += array.layout().rowBytes;
    }
    return ranges;
}

bool ArrayShard::isLike(const ArrayShard& other) const {
    const auto fieldsOf = [](const ArrayShard& shard) {
        std::map<std::string, std::pair<DType, Shape>> fields;
        for (const StoredArray& array : shard.arrays_)
            for (const ArrayColumn& column : array.layout().columns) fields[column.name] = {column.dtype, column.shape};
        return fields;
    };
    return fieldsOf(*this) == fieldsOf(other);
}

PlainArrayShard::PlainArrayShard(const DataFile& file, ArrayLayout layout, ReadCaches& caches)
    : ArrayShard(onlyArrayOf(file, std::move(layout), caches)), fileBytes_(file.stamp.sizeBytes) {}

std::vector<Error> PlainArrayShard::index(const Publish& publish, const std::stop_token& /*stop*/) {
    const auto problem = arrays().front().measure(fileBytes_);
    publish(wholeSamples(), 1);
    return problem ? std::vector{*problem} : std::vector<Error>();
}

Result<OpenedShards> openArrayFiles(const DatasetLocation& source,
                                    const std::function<OpenedArrays(const DataFile&, OpenedShards&)>& open) {
    OpenedShards contents;
    const ArrayShard* first = nullptr;
    std::string firstName;
    std::optional<Error> firstError;
    for (const DataFile& file : source.files) {
        OpenedArrays shard = open(file, contents);
        if (!shard) {
            if (shard.error().file.empty()) shard.error().file = file.path;
            if (!firstError) firstError = shard.error();
            contents.shards.push_back(std::make_unique<UnopenedArrayShard>(std::move(shard.error())));
            continue;
        }
        if (!first) {
            first = shard->get();
            firstName = file.path.filename();
        } else if (!first->isLike(**shard)) {
            // Features and labels, say: reading one after the other would be nonsense.
            return fail(
                {.cause = fmt::format("{} and {} are not shards of one array: their rows differ in type or shape",
                                      firstName, file.path.filename().native()),
                 .fix = "open one of the files",
                 .kind = ErrorKind::Unsupported,
                 .file = source.path});
        }
        contents.shards.push_back(std::move(*shard));
    }
    if (!first && firstError) return fail(std::move(*firstError));
    return contents;
}

}  // namespace loaderscope::inline datasets
