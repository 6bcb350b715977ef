#include "core/base/units.h"
#include "core/datasets/formats/tables/programs/arrow_files.h"
#include "core/datasets/formats/tables/programs/arrow_rows.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>

namespace loaderscope::inline datasets {
namespace {

class ParquetFile final : public ReaderFile {
public:
    explicit ParquetFile(std::unique_ptr<parquet::arrow::FileReader> reader)
        : reader_(std::move(reader)), metadata_(reader_->parquet_reader()->metadata()) {}

    void describe(Packer& description) const override {
        std::string entry = huggingFaceEntry(metadata_->key_value_metadata().get());
        // Some writers keep it only in the copy of the Arrow schema.
        std::shared_ptr<arrow::Schema> schema;
        if (entry.empty() && reader_->GetSchema(&schema).ok()) entry = huggingFaceEntry(schema->metadata().get());
        description.addBytes(asBytes(entry));
    }

    Result<ScanStep> scan(std::uint64_t first, std::uint64_t count) override {
        const auto groups = static_cast<std::uint64_t>(metadata_->num_row_groups());
        ScanStep step{.isLast = first + count >= groups};
        for (std::uint64_t number = first; number < std::min(first + count, groups); ++number) {
            allowWork();
            const auto group = describeGroup(static_cast<int>(number));
            if (!group) step.problems.push_back(group.error());
            step.add(group.value_or(RowGroup{.blockRows = 1}));
        }
        if (!step.isLast) step.fraction = static_cast<double>(first + count) / static_cast<double>(groups);
        return step;
    }

    Result<void> readRows(const ReaderRequest& request, Packer& rows) override {
        const int group = static_cast<int>(request.locator);
        auto row = static_cast<std::int64_t>(request.first);
        const std::int64_t end = row + static_cast<std::int64_t>(request.count);
        // Taken out, so that none is left after a failure, or at the end of its group.
        Cursor cursor = std::exchange(cursor_, {});
        if (!cursor.batches || cursor.group != group || cursor.batchStart > row) {
            LS_ASSIGN(cursor, startCursor(group));
        }
        while (row < end) {
            if (row >= cursor.batchEnd) {
                LS_TRY(advance(cursor));
                continue;
            }
            const std::int64_t count = std::min(end, cursor.batchEnd) - row;
            packArrowRows(*cursor.batch, row - cursor.batchStart, count, rows);
            row += count;
        }
        if (end < metadata_->RowGroup(group)->num_rows()) cursor_ = std::move(cursor);
        return {};
    }

private:
    /// Pages can only be decoded in turn.
    struct Cursor {
        int group = 0;
        std::uint64_t groupBytes = 0;
        std::unique_ptr<arrow::RecordBatchReader> batches;
        std::shared_ptr<arrow::RecordBatch> batch;
        std::int64_t batchStart = 0;
        std::int64_t batchEnd = 0;
    };

    Result<RowGroup> describeGroup(int number) const {
        const auto group = metadata_->RowGroup(number);
        const std::int64_t rows = group->num_rows();
        std::uint64_t storedBytes = 0;
        bool isSound = rows >= 0 && group->num_columns() == metadata_->num_columns();
        for (int column = 0; isSound && column < group->num_columns(); ++column) {
            const auto chunk = group->ColumnChunk(column);
            const bool isFlat = metadata_->schema()->Column(column)->max_repetition_level() == 0;
            isSound = isFlat ? chunk->num_values() == rows : chunk->num_values() >= rows;
            storedBytes += chunk->total_compressed_size();
        }
        if (!isSound)
            return fail(
                damagedFile(fmt::format("row group {} is left out: its counts in the footer disagree", number)));
        const std::uint64_t rowBytes = group->total_byte_size() / std::max<std::int64_t>(rows, 1);
        return RowGroup{static_cast<std::uint64_t>(rows), rowsPerBlock(rowBytes, group->num_columns(), false), false,
                        static_cast<std::uint64_t>(number), storedBytes};
    }

    Result<Cursor> startCursor(int number) {
        LS_ASSIGN(const RowGroup group, describeGroup(number));
        reader_->set_batch_size(static_cast<std::int64_t>(group.blockRows));
        LS_ASSIGN(auto batches, requireOk(reader_->GetRecordBatchReader(std::vector{number}),
                                          fmt::format("row group {} cannot be read", number)));
        return Cursor{number, static_cast<std::uint64_t>(metadata_->RowGroup(number)->total_byte_size()),
                      std::move(batches)};
    }

    static Result<void> advance(Cursor& cursor) {
        allowWork(cursor.groupBytes);
        const std::string cause =
            fmt::format("row group {} cannot be read from its row {} on", cursor.group, formatCount(cursor.batchEnd));
        LS_TRY(requireOk(cursor.batches->ReadNext(&cursor.batch), cause));
        if (!cursor.batch || cursor.batch->num_rows() == 0)
            return fail(damagedFile(cause + ": its pages hold fewer rows than the footer declares"));
        LS_TRY(requireOk(cursor.batch->Validate(), cause));
        cursor.batchStart = std::exchange(cursor.batchEnd, cursor.batchEnd + cursor.batch->num_rows());
        return {};
    }

    const std::unique_ptr<parquet::arrow::FileReader> reader_;
    const std::shared_ptr<parquet::FileMetaData> metadata_;
    Cursor cursor_;
};

}  // namespace

OpenedFile openParquetFile(const std::string& path) {
    parquet::ReaderProperties pages;
    pages.set_page_checksum_verification(true);
    pages.enable_buffered_stream();  // Or a column's whole chunk would be read before its first row.
    parquet::ArrowReaderProperties columns(/*use_threads=*/false);
    columns.set_pre_buffer(false);

    parquet::arrow::FileReaderBuilder builder;
    allowWork(256 * MiB);
    LS_TRY(requireOk(builder.OpenFile(path, /*memory_map=*/false, pages),
                     "the file is truncated, or its footer is damaged"));
    LS_ASSIGN(auto reader, requireOk(builder.properties(columns)->Build(), "the file's schema cannot be read"));
    return std::make_unique<ParquetFile>(std::move(reader));
}

}  // namespace loaderscope::inline datasets
