#include "core/datasets/opening/partitions.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace loaderscope::inline datasets {
namespace {

constexpr std::string_view nullPartition = "__HIVE_DEFAULT_PARTITION__";

bool isPartitionName(std::string_view name) {
    const std::size_t sign = name.find('=');
    return sign != name.npos && sign > 0;
}

std::string percentDecoded(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view digits = text.substr(at + 1, 2);
        std::uint8_t byte = 0;
        const bool isEscape = text[at] == '%' && digits.size() == 2 &&
                              std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
        decoded += isEscape ? static_cast<char>(byte) : text[at];
        at += isEscape ? 2 : 0;
    }
    return decoded;
}

/// Not of "007", whose zeros a number would lose.
std::optional<std::int64_t> wholeNumberIn(const std::string& text) {
    std::int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

std::vector<std::pair<std::string, std::string>> partitionsOf(const std::filesystem::path& file,
                                                              const std::filesystem::path& root) {
    std::vector<std::pair<std::string, std::string>> partitions;
    for (const std::filesystem::path& folder : file.parent_path().lexically_relative(root)) {
        const std::string_view name = folder.native();
        if (isPartitionName(name))
            partitions.emplace_back(percentDecoded(name.substr(0, name.find('='))),
                                    percentDecoded(name.substr(name.find('=') + 1)));
    }
    return partitions;
}

class PartitionShard final : public WrappedShard {
public:
    PartitionShard(std::unique_ptr<Shard> shard, std::vector<Field> fields)
        : WrappedShard(std::move(shard)), fields_(std::move(fields)) {}

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(std::vector<Field> fields, WrappedShard::read(sample));
        for (const Field& field : fields_) {
            if (std::ranges::find(fields, field.name, &Field::name) == fields.end()) fields.push_back(field);
        }
        return fields;
    }

private:
    std::vector<Field> fields_;
};

}  // namespace

Paths filesInPartitions(const std::filesystem::path& folder, const std::vector<std::string>& subfolders) {
    // Spark keeps its logs and unfinished files in folders that start so.
    const auto isWritersOwn = [](std::string_view name) { return name.starts_with('_') && !isPartitionName(name); };
    Paths folders;
    for (const std::string& name : subfolders) {
        if (isPartitionName(name))
            folders.push_back(folder / name);
        else if (!isWritersOwn(name))
            return {};
    }
    // A Delta table keeps the files of its earlier versions, and only its log tells which are current.
    if (std::ranges::count(subfolders, "_delta_log") > 0) return {};
    Paths files;
    for (std::size_t next = 0; next < folders.size(); ++next) {
        const std::filesystem::path partition = folders[next];
        bool isTable = true;
        const Result<void> listed = visitFolder(partition, [&](std::string_view name, bool isFolder) {
            if (!isWritersOwn(name)) (isFolder ? folders : files).push_back(partition / name);
            return isTable = isFolder ? isPartitionName(name) || isWritersOwn(name) : !mediumOfName(name);
        });
        if (!listed || !isTable || files.size() + folders.size() > limits::patternPaths) return {};
    }
    return files;
}

void addPartitionFields(const DatasetLocation& source, std::vector<std::unique_ptr<Shard>>& shards) {
    std::set<std::string> keysOfText;
    for (const DataFile& file : source.files) {
        for (const auto& [key, value] : partitionsOf(file.path, source.path)) {
            if (value != nullPartition && !wholeNumberIn(value)) keysOfText.insert(key);
        }
    }
    for (std::size_t at = 0; at < source.files.size(); ++at) {
        std::vector<Field> fields;
        for (const auto& [key, value] : partitionsOf(source.files[at].path, source.path)) {
            fields.push_back(value == nullPartition ? nullField(key)
                             : keysOfText.contains(key)
                                 ? stringField(key, value)
                                 : numberField(key, {}, std::vector{wholeNumberIn(value).value_or(0)}));
        }
        shards[at] = std::make_unique<PartitionShard>(std::move(shards[at]), std::move(fields));
    }
}

}  // namespace loaderscope::inline datasets
