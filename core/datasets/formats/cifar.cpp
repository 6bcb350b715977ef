#include "core/datasets/formats/array_shard.h"
#include "core/datasets/formats/cifar_pickle.h"
#include "core/datasets/formats/pickle/pickle.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/shard_names.h"

// The binary files have no header, so they are known by their names. The same names without ".bin" are pickles.

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t cifar10RecordBytes = 1 + cifarPictureBytes;
constexpr std::uint64_t cifar100RecordBytes = 2 + cifarPictureBytes;

std::string_view withoutBin(std::string_view name) {
    return name.substr(0, name.size() - (hasExtension(name, {".bin"}) ? 4 : 0));
}

bool hasCifar10Name(std::string_view name) {
    return namePattern(withoutBin(name)) == "data_batch_#" || withoutBin(name) == "test_batch";
}

/// Trainers of language models write a train.bin too, so the labels of the first records must be possible.
bool looksLikeCifar100(const fs::path& path, ByteSpan head) {
    const std::string name = path.filename();
    if (withoutBin(name) != "train" && withoutBin(name) != "test") return false;
    if (name == withoutBin(name)) return startsWithPickle(head);
    const auto file = File::openForReading(path);
    const std::uint64_t sizeBytes = file ? file->size().value_or(0) : 0;
    const std::uint64_t probes = std::min<std::uint64_t>((sizeBytes + cifarPictureBytes) / cifar100RecordBytes, 64);
    std::uint64_t possible = 0;
    for (std::uint64_t record = 0; record < probes; ++record) {
        std::array<std::uint8_t, 2> labels{};
        possible += file->readExactly(record * cifar100RecordBytes, std::as_writable_bytes(std::span(labels))) &&
                    requireCifarLabel("coarse_label", labels[0], 0) && requireCifarLabel("fine_label", labels[1], 0);
    }
    const bool isWhole = sizeBytes % cifar100RecordBytes == 0;
    return probes != 0 && (isWhole ? possible * 3 >= probes * 2 : possible == probes && probes > 1);
}

std::vector<std::string> nonBlankLinesOf(const fs::path& path) {
    constexpr std::string_view blanks = " \t\r\n";
    const Bytes file = readWholeFile(path, 64 * KiB).value_or(Bytes());
    std::string_view rest = asText(file);
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    std::vector<std::string> lines;
    for (std::size_t start = 0; (start = rest.find_first_not_of(blanks)) != rest.npos;) {
        const std::string_view line = rest.substr(start, rest.find_first_of("\r\n", start) - start);
        lines.emplace_back(line.substr(0, line.find_last_not_of(blanks) + 1));
        rest.remove_prefix(start + line.size());
    }
    return lines;
}

class CifarBinaryShard final : public PlainArrayShard {
public:
    CifarBinaryShard(const DataFile& file, ArrayLayout layout, std::uint64_t namedClasses, ReadCaches& caches)
        : PlainArrayShard(file, std::move(layout), caches), namedClasses_(namedClasses) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const auto head = readHead(arrays().front().file().path());
        if (!head) return {head.error()};
        if (const auto placeholder = explainPlaceholder(*head)) return {*placeholder};
        return PlainArrayShard::index(publish, stop);
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(std::vector<Field> fields, PlainArrayShard::read(sample));
        for (const Field& field : std::span(fields).first(fields.size() - 1))
            LS_TRY(requireCifarLabel(field.name, std::to_integer<int>(field.data[0]), namedClasses_));
        return fields;
    }

private:
    std::uint64_t namedClasses_;
};

bool isCifar100(const DataFile& file) {
    if (hasCifar10Name(file.path.filename().native())) return false;
    return file.stamp.sizeBytes % cifar10RecordBytes != 0 || file.stamp.sizeBytes % cifar100RecordBytes == 0;
}

/// No binary record starts like a pickle, whose first byte would be label 128.
bool isCifarPickle(const DataFile& file) {
    return file.path.extension().empty() || startsWithPickle(readHead(file.path).value_or(Bytes()));
}

Result<OpenedShards> openCifarFiles(const DatasetLocation& source, ReadCaches& caches) {
    OpenedShards contents;
    if (source.files.empty()) return contents;
    const DataFile& first = source.files.front();
    const fs::path folder = first.path.parent_path();
    contents.classes =
        isCifarPickle(first)
            ? readCifarPickleClasses(folder / (isCifar100(first) ? "meta" : "batches.meta"))
            : nonBlankLinesOf(folder / (isCifar100(first) ? "fine_label_names.txt" : "batches.meta.txt"));
    for (const DataFile& file : source.files) {
        if (isCifarPickle(file)) {
            contents.shards.push_back(openCifarPickle(file.path, contents.classes.size(), caches));
            continue;
        }
        ArrayLayout layout;
        if (isCifar100(file)) LS_TRY(layout.addColumn("coarse_label", DType::UInt8, {}));
        LS_TRY(layout.addColumn(isCifar100(file) ? "fine_label" : "label", DType::UInt8, {}));
        LS_TRY(layout.addColumn("image", DType::UInt8, {3, 32, 32}));
        layout.rows = (file.stamp.sizeBytes + layout.rowBytes - 1) / layout.rowBytes;
        contents.shards.push_back(
            std::make_unique<CifarBinaryShard>(file, std::move(layout), contents.classes.size(), caches));
    }
    return contents;
}

}  // namespace

const Format& cifarFormat() {
    static constexpr Format format{
        .name = "cifar",
        .title = "CIFAR",
        .description = "CIFAR-10 and CIFAR-100 (binary or Python)",
        .matchesName = hasCifar10Name,
        .open = openCifarFiles,
        .matchesFile =
            [](const fs::path& path, ByteSpan head) {
                return hasCifar10Name(path.filename().native()) ? startsWithPickle(head)
                                                                : looksLikeCifar100(path, head);
            },
    };
    return format;
}

}  // namespace loaderscope::inline datasets
