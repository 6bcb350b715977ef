#include "core/base/units.h"
#include "core/datasets/formats/tables/programs/arrow_files.h"
#include "core/datasets/formats/tables/programs/arrow_rows.h"

#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/byte_size.h>
#include <deque>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;
using Message = std::unique_ptr<arrow::ipc::Message>;

arrow::ipc::IpcReadOptions readOptions() {
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    return options;
}

/// Record batches that are found by a number, the locator. Each is a group.
class BatchFile : public ReaderFile {
public:
    explicit BatchFile(std::shared_ptr<arrow::Buffer> content) : content_(std::move(content)) {}

    void describe(Packer& description) const override {
        description.addBytes(asBytes(huggingFaceEntry(schema_->metadata().get())));
    }

    Result<ScanStep> scan(std::uint64_t first, std::uint64_t count) override {
        ScanStep step{.isLast = false};
        // Compressed batches are decoded to count their rows, so a step ends after so much of that.
        const std::int64_t allocationsEnd = allocatedBytes() + 32 * static_cast<std::int64_t>(MiB);
        for (std::uint64_t number = first; number < first + count && allocatedBytes() < allocationsEnd; ++number) {
            const auto locator = locate(number, step.fraction);
            if (!locator) step.problems.push_back(locator.error());
            if (!locator || !*locator) {
                step.isLast = true;
                break;
            }
            const auto group = describeGroup(**locator);
            if (!group) step.problems.push_back(group.error());
            if (!group) step.problems.back().cause.insert(0, fmt::format("batch {} is left out, as ", number));
            step.add(group.value_or(RowGroup{.blockRows = 1}));
        }
        return step;
    }

    Result<void> readRows(const ReaderRequest& request, Packer& rows) override {
        LS_TRY(load(request.locator));
        packArrowRows(*batch_, static_cast<std::int64_t>(request.first), static_cast<std::int64_t>(request.count),
                      rows);
        return {};
    }

protected:
    static constexpr std::string_view undecodable = "the batch cannot be decoded";

    /// Nothing after the last batch. Sets the fraction of the file that lies before it.
    virtual Result<std::optional<std::uint64_t>> locate(std::uint64_t number, double& fraction) = 0;
    virtual Result<Batch> decode(std::uint64_t locator) = 0;

    const std::shared_ptr<arrow::Buffer> content_;
    std::shared_ptr<arrow::Schema> schema_;

private:
    static std::int64_t allocatedBytes() { return arrow::default_memory_pool()->total_bytes_allocated(); }

    Result<void> load(std::uint64_t locator) {
        if (batch_ && batchLocator_ == locator) return {};
        batch_ = nullptr;
        allowWork(8 * content_->size());
        LS_ASSIGN(Batch batch, decode(locator));
        LS_TRY(requireOk(batch->Validate(), undecodable));
        batch_ = std::move(batch);
        batchLocator_ = locator;
        return {};
    }

    Result<RowGroup> describeGroup(std::uint64_t locator) try {
        batch_ = nullptr;
        const std::int64_t allocatedBefore = allocatedBytes();
        LS_TRY(load(locator));
        const auto bytes = static_cast<std::uint64_t>(arrow::util::TotalBufferSize(*batch_));
        const auto rows = static_cast<std::uint64_t>(batch_->num_rows());
        // A batch that is not compressed is used where it is mapped.
        const bool isDirect = allocatedBytes() - allocatedBefore < 16 * static_cast<std::int64_t>(KiB);
        const std::uint64_t rowBytes = bytes / std::max<std::uint64_t>(rows, 1);
        return RowGroup{rows, rowsPerBlock(rowBytes, batch_->num_columns(), isDirect), isDirect, locator, bytes};
    } catch (const std::bad_alloc&) {
        return fail(damagedFile("it declares more bytes than there is memory for"));
    }

    Batch batch_;
    std::uint64_t batchLocator_ = 0;
};

/// The locator is the batch's place in the footer.
class FooterFile final : public BatchFile {
public:
    using BatchFile::BatchFile;

    Result<void> open() {
        LS_ASSIGN(reader_, requireOk(arrow::ipc::RecordBatchFileReader::Open(
                                         std::make_shared<arrow::io::BufferReader>(content_), readOptions()),
                                     "the file is truncated, or its footer is damaged"));
        schema_ = reader_->schema();
        return {};
    }

private:
    Result<std::optional<std::uint64_t>> locate(std::uint64_t number, double& fraction) override {
        if (number >= static_cast<std::uint64_t>(reader_->num_record_batches())) return std::nullopt;
        fraction = static_cast<double>(number + 1) / reader_->num_record_batches();
        return number;
    }

    Result<Batch> decode(std::uint64_t locator) override {
        return requireOk(reader_->ReadRecordBatch(static_cast<int>(locator)), undecodable);
    }

    std::shared_ptr<arrow::ipc::RecordBatchFileReader> reader_;
};

/// Lets the stream reader, which only reads onwards, be given any messages.
class MessageQueue final : public arrow::ipc::MessageReader {
public:
    arrow::Result<Message> ReadNextMessage() override {
        if (messages.empty()) return nullptr;
        Message next = std::move(messages.front());
        messages.pop_front();
        return next;
    }

    std::deque<Message> messages;
};

/// The locator is the offset of the batch's message.
class StreamFile final : public BatchFile {
public:
    using BatchFile::BatchFile;

    Result<void> open() {
        auto queue = std::make_unique<MessageQueue>();
        queue_ = queue.get();
        fedUpTo_ = 0;
        auto schema = messageAt(fedUpTo_);
        if (!schema || !*schema) return fail(damagedFile("the file is truncated or damaged, or is not Arrow"));
        queue_->messages.push_back(std::move(*schema));
        LS_ASSIGN(reader_, requireOk(arrow::ipc::RecordBatchStreamReader::Open(std::move(queue), readOptions()),
                                     "the stream's schema is damaged"));
        schema_ = reader_->schema();
        hasDictionaries_ = holdsDictionary(arrow::StructType(schema_->fields()));
        return {};
    }

private:
    static bool holdsDictionary(const arrow::DataType& type) {
        if (type.id() == arrow::Type::EXTENSION)
            return holdsDictionary(*static_cast<const arrow::ExtensionType&>(type).storage_type());
        return type.id() == arrow::Type::DICTIONARY ||
               std::ranges::any_of(type.fields(), [](const auto& field) { return holdsDictionary(*field->type()); });
    }

    /// Moves the offset past the message. Null at the end of the stream.
    Result<Message> messageAt(std::int64_t& offsetBytes) const {
        const std::string cause =
            fmt::format("the stream is cut short or damaged at byte {}", formatCount(offsetBytes));
        arrow::io::BufferReader input(arrow::SliceBuffer(content_, offsetBytes));
        LS_ASSIGN(Message message, requireOk(arrow::ipc::ReadMessage(&input), cause));
        if (!message) {
            // The end is no bytes, or a size of zero with or without the marker before it.
            const std::string_view rest = std::string_view(*content_).substr(offsetBytes);
            const std::string_view end("\xFF\xFF\xFF\xFF\0\0\0\0", 8);
            if (rest.empty() || rest == end || rest == end.substr(4)) return nullptr;
            return fail(damagedFile(cause + ": it seems to end there, but the file does not"));
        }
        offsetBytes += input.Tell().ValueOr(0);
        return message;
    }

    Result<std::optional<std::uint64_t>> locate(std::uint64_t number, double& fraction) override {
        if (number < scannedBatches_) scannedUpTo_ = 0;
        if (scannedUpTo_ == 0) scannedBatches_ = 0;
        for (;;) {
            allowWork();
            const std::int64_t start = scannedUpTo_;
            LS_ASSIGN(const Message message, messageAt(scannedUpTo_));
            if (!message) return std::nullopt;
            fraction = static_cast<double>(scannedUpTo_) / static_cast<double>(content_->size());
            const bool isDictionary = message->type() == arrow::ipc::MessageType::DICTIONARY_BATCH;
            if (start != 0 && !(isDictionary && hasDictionaries_) && scannedBatches_++ == number) return start;
        }
    }

    Result<Batch> decode(std::uint64_t locator) override {
        auto offset = static_cast<std::int64_t>(locator);
        // A batch needs all the dictionaries before it, and none after.
        if (!reader_ || (hasDictionaries_ && offset < fedUpTo_)) LS_TRY(open());
        auto reader = std::exchange(reader_, nullptr);  // So that a failure starts afresh.
        while (hasDictionaries_ && fedUpTo_ < offset) {
            LS_ASSIGN(Message passed, messageAt(fedUpTo_));
            if (!passed) break;
            if (passed->type() == arrow::ipc::MessageType::DICTIONARY_BATCH)
                queue_->messages.push_back(std::move(passed));
        }
        LS_ASSIGN(Message message, messageAt(offset));
        queue_->messages.push_back(std::move(message));
        LS_ASSIGN(Batch batch, requireOk(reader->Next(), undecodable));
        if (!batch) return fail(damagedFile(std::string(undecodable)));
        reader_ = std::move(reader);
        return batch;
    }

    std::shared_ptr<arrow::ipc::RecordBatchStreamReader> reader_;
    MessageQueue* queue_ = nullptr;  ///< The reader owns it.
    bool hasDictionaries_ = false;
    std::int64_t fedUpTo_ = 0;
    std::int64_t scannedUpTo_ = 0;
    std::uint64_t scannedBatches_ = 0;
};

template <class Kind> OpenedFile openAs(std::shared_ptr<arrow::Buffer> content) {
    auto file = std::make_unique<Kind>(std::move(content));
    LS_TRY(file->open());
    return file;
}

}  // namespace

OpenedFile openArrowFile(const std::string& path) {
    constexpr std::string_view unreadable = "the file cannot be mapped";
    LS_ASSIGN(const auto file,
              requireOk(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ), unreadable));
    LS_ASSIGN(auto content, requireOk(file->ReadAt(0, file->GetSize().ValueOr(0)), unreadable));
    const bool hasFooter = std::string_view(*content).starts_with("ARROW1");
    return hasFooter ? openAs<FooterFile>(std::move(content)) : openAs<StreamFile>(std::move(content));
}

}  // namespace loaderscope::inline datasets
