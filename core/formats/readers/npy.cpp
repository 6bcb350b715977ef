#include "core/formats/format.h"
#include "core/formats/readers/npy_layout.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope {
namespace {

class NpyShard final : public Shard {
public:
    NpyShard(DataFile file, Result<NpyLayout> layout, ReadCaches& caches)
        : file_(std::move(file)), layout_(std::move(layout)), caches_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        if (!layout_) return {layout_.error()};
        const std::uint64_t heldBytes =
            std::max(file_.stamp.sizeBytes, layout_->dataOffsetBytes) - layout_->dataOffsetBytes;
        const std::uint64_t neededBytes = layout_->rows * layout_->rowBytes;
        wholeRows_ = layout_->rows;
        // In either order, the last bytes of the file are the last pieces of the last rows.
        if (heldBytes < neededBytes)
            wholeRows_ -= std::min((neededBytes - heldBytes + rowStrideBytes() - 1) / rowStrideBytes(), layout_->rows);
        publish(wholeRows_, 1);

        if (heldBytes == neededBytes) return {};
        if (heldBytes > neededBytes) {
            return {{.cause = fmt::format("the array ends here, and the {} after it are not read",
                                          formatBytes(heldBytes - neededBytes)),
                     .fix = "if more arrays were appended, save each to a file of its own",
                     .offsetBytes = layout_->dataOffsetBytes + neededBytes}};
        }
        return {{.cause = fmt::format("the file is cut short: it holds {} of its {} whole", formatCount(wholeRows_),
                                      formatCount(layout_->rows, "row")),
                 .fix = "download the file or save the array again",
                 .kind = ErrorKind::Damaged,
                 .offsetBytes = offsetOf(wholeRows_)}};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes row, readStored(sample, layout_->rowBytes));
        return decodeNpyRow(*layout_, row);
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        return {file_.path, offsetOf(sample), layout_->rowBytes};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        Bytes row(std::min(layout_->rowBytes, limitBytes));
        LS_TRY(layout_->isFortranOrder ? gatherRow(sample, row)
                                       : caches_.readExactly(file_.path, offsetOf(sample), row));
        return row;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t /*sample*/) const override {
        std::vector<StoredRange> ranges;
        for (const NpyColumn& column : layout_->columns)
            ranges.push_back({RangeRole::Value, column.name, column.offsetBytes, column.count * column.itemBytes});
        return ranges;
    }

private:
    std::uint64_t rowStrideBytes() const { return layout_->isFortranOrder ? layout_->itemBytes : layout_->rowBytes; }
    std::uint64_t offsetOf(std::uint64_t row) const { return layout_->dataOffsetBytes + row * rowStrideBytes(); }

    /// In Fortran order each item of a row takes a read of its own, so each read fetches that item of a band of rows.
    Result<void> gatherRow(std::uint64_t row, std::span<std::byte> into) const {
        const std::uint64_t bandRows =
            std::max(std::min(4 * KiB / layout_->itemBytes, 16 * MiB / layout_->rowBytes), std::uint64_t{1});
        const std::uint64_t firstRow = row / bandRows * bandRows;
        auto band = caches_.findBlock({this, firstRow});
        if (!band) {
            LS_ASSIGN(Bytes rows, readBand(firstRow, std::min(bandRows, wholeRows_ - firstRow)));
            band = caches_.keepBlock({this, firstRow}, std::move(rows));
        }
        std::copy_n(band->data() + (row - firstRow) * layout_->rowBytes, into.size(), into.begin());
        return {};
    }

    /// Returns the rows in C order.
    Result<Bytes> readBand(std::uint64_t firstRow, std::uint64_t rows) const {
        LS_ASSIGN(const auto file, caches_.open(file_.path));
        const Shape& shape = layout_->rowShape;
        const Shape strides = contiguousStrides(shape);
        const std::uint64_t itemBytes = layout_->itemBytes;
        Bytes band(rows * layout_->rowBytes);
        Bytes run(rows * itemBytes);
        for (std::uint64_t stored = 0; stored < layout_->rowBytes / itemBytes; ++stored) {
            LS_TRY(file->readExactly(offsetOf(stored * layout_->rows + firstRow), run));
            std::uint64_t place = 0;
            for (std::uint64_t axis = 0, rest = stored; axis < shape.size(); rest /= shape[axis++])
                place += rest % shape[axis] * strides[axis];
            for (std::uint64_t row = 0; row < rows; ++row)
                std::memcpy(&band[row * layout_->rowBytes + place * itemBytes], &run[row * itemBytes], itemBytes);
        }
        return band;
    }

    const DataFile file_;
    const Result<NpyLayout> layout_;
    ReadCaches& caches_;
    std::uint64_t wholeRows_ = 0;
};

bool haveLikeRows(const NpyLayout& left, const NpyLayout& right) {
    return std::ranges::equal(left.columns, right.columns, [](const NpyColumn& one, const NpyColumn& other) {
        return one.name == other.name && one.dtype == other.dtype && one.shape == other.shape;
    });
}

Result<Contents> openNpyFiles(const Source& source, ReadCaches& caches) {
    Contents contents;
    std::optional<std::pair<std::string, NpyLayout>> first;
    std::optional<Error> firstError;
    for (const DataFile& file : source.files) {
        auto layout = readNpyLayout(caches.readerOf(file.path));
        if (!layout) {
            layout.error().file = file.path;
            if (!firstError) firstError = layout.error();
        } else if (!first) {
            first.emplace(file.path.filename(), *layout);
        } else if (!haveLikeRows(first->second, *layout)) {
            // Features and labels, say: reading one after the other would be nonsense.
            return fail(
                {.cause = fmt::format("{} and {} are not shards of one array: their rows differ in type or shape",
                                      first->first, file.path.filename().native()),
                 .fix = "open one of the files",
                 .kind = ErrorKind::Unsupported,
                 .file = source.path});
        }
        contents.shards.push_back(std::make_unique<NpyShard>(file, std::move(layout), caches));
    }
    if (!first && firstError) return fail(std::move(*firstError));
    return contents;
}

}  // namespace

const Format& npyFormat() {
    static constexpr Format format{
        .name = "npy",
        .title = "NumPy array",
        .description = "NumPy .npy files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".npy"}); },
        .matchesContent = [](ByteSpan head) { return asText(head).starts_with(npySignature); },
        .open = openNpyFiles,
    };
    return format;
}

}  // namespace loaderscope
