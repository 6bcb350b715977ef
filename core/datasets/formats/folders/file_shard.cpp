#include "core/datasets/formats/folders/file_shard.h"

#include "core/datasets/input_limits.h"

namespace loaderscope::inline datasets {

std::string fieldNameOf(Medium medium) {
    return medium == Medium::Picture ? "image" : "audio";
}

Result<std::vector<Field>> FileShard::read(std::uint64_t sample) const {
    LS_ASSIGN(const std::string key, keys_.at(sample));
    LS_ASSIGN(Bytes encoded, readMediaFile(root() / key, medium_));
    std::vector<Field> fields;
    fields.push_back(bytesField(fieldNameOf(medium_), std::move(encoded)));
    LS_TRY(addTargets(key, fields));
    return fields;
}

SampleOrigin FileShard::locate(std::uint64_t sample) const {
    std::string key = keys_.at(sample).value_or("");
    const std::filesystem::path path = root() / key;
    return {.file = path, .sizeBytes = stampOf(path).value_or(FileStamp{}).sizeBytes, .key = std::move(key)};
}

Result<Bytes> FileShard::readStored(std::uint64_t sample, std::uint64_t limitBytes) const {
    const SampleOrigin origin = locate(sample);
    LS_ASSIGN(const File file, File::openForReading(origin.file));
    Bytes bytes(std::min({origin.sizeBytes, limitBytes, limits::sampleBytes}));
    LS_TRY(file.readExactly(0, bytes));
    return bytes;
}

Result<std::vector<StoredRange>> FileShard::framing(std::uint64_t sample) const {
    return std::vector<StoredRange>{{RangeRole::Value, fieldNameOf(medium_), 0, locate(sample).sizeBytes}};
}

std::optional<std::uint64_t> FileShard::findKey(std::string_view key, const std::stop_token& /*stop*/) const {
    return keys_.visitWhile([&](std::string_view name) { return name != key; });
}

void FileShard::visitFoundFiles(const StampVisitor& visit) const {
    keys_.visitWhile([&](std::string_view key) {
        // A list's keys are as the user wrote them, and the same files may be reached by another path.
        visit(root_.empty() ? key.substr(key.rfind('/') + 1) : key, stampOf(root() / key).value_or(FileStamp{}));
        if (const std::string other = companionOf(key); !other.empty())
            visit(other, stampOf(root() / other).value_or(FileStamp{}));
        return true;
    });
}

bool FileShard::take(std::string_view key, const Publish& publish) {
    if (mediumOfName(key) != medium_) return false;
    keys_.add(key);
    if (const std::uint64_t samples = keys_.size(); samples == 1 || samples % 1024 == 0) publish(samples, 0);
    return true;
}

void FileShard::leaveOut(std::string_view key) {
    notes_.leaveOut(key);
}

std::uint64_t FileShard::finishIndex(const Publish& publish) {
    keys_.flush();
    publish(keys_.size(), 1);
    return keys_.size();
}

}  // namespace loaderscope::inline datasets
