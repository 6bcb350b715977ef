#include "core/datasets/formats/cifar_pickle.h"

#include "core/datasets/formats/pickle/pickle.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/name_list.h"
#include "core/datasets/opening/foreign_files.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

/// Protocol 2 has no bytes, so Python 3 writes them as a call that encodes a text as Latin-1.
bool isEncodedText(PickleValue value) {
    return value.kind() == PickleKind::Object && value.calledName() == "encode";
}

/// Of text or bytes, in either form.
std::optional<std::string> stringIn(PickleValue value) {
    const auto text = isEncodedText(value) ? value.at(1).at(0).text() : value.text();
    if (!text || !isEncodedText(value)) return text ? std::optional(std::string(*text)) : std::nullopt;
    std::string bytes;
    bytes.reserve(text->size());
    for (std::size_t at = 0; at < text->size(); ++at) {
        const char byte = (*text)[at];
        const bool startsPair = (byte & 0x80) != 0 && at + 1 < text->size();
        bytes += startsPair ? static_cast<char>((byte & 3) << 6 | ((*text)[++at] & 0x3F)) : byte;
    }
    return bytes;
}

PickleValue entryOf(PickleValue dictionary, std::string_view key) {
    const auto items = dictionary.kind() == PickleKind::Dict ? dictionary.items() : std::span<const PickleValue>();
    for (std::size_t at = 0; at < items.size(); at += 2)
        if ((isEncodedText(items[at]) ? items[at].at(1).at(0) : items[at]).text() == key) return items[at + 1];
    return {};
}

/// The values of a NumPy array of uint8 in C order, with a picture in each row. None for anything else.
PickleValue picturesIn(PickleValue array) {
    const bool isFromBuffer = array.calledName() == "_frombuffer";
    const PickleValue parts = array.at(isFromBuffer ? 1 : 2);
    const PickleValue dtype = parts.at(isFromBuffer ? 1 : 2);
    const PickleValue shape = parts.at(isFromBuffer ? 2 : 1);
    const bool isCOrder = isFromBuffer ? parts.at(3).text() == "C" : parts.at(3).integer() == 0;
    const bool fits = dtype.at(1).at(0).text() == "u1" && isCOrder && shape.items().size() == 2 &&
                      shape.at(1).integer() == cifarPictureBytes;
    return fits ? parts.at(isFromBuffer ? 0 : 4) : PickleValue();
}

tl::unexpected<Error> notACifarBatch(std::string_view detail) {
    return fail({.cause = fmt::format("the pickle is not a CIFAR batch: {}", detail),
                 .fix = "download it again; no other pickles are read as datasets",
                 .kind = ErrorKind::Damaged});
}

class CifarPickleShard final : public Shard {
public:
    CifarPickleShard(fs::path path, std::uint64_t namedClasses, ReadCaches& caches)
        : path_(std::move(path)), namedClasses_(namedClasses), caches_(caches), fileNames_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        const auto samples = load();
        if (!samples) return {samples.error()};
        publish(*samples, 1);
        return {};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(Bytes picture, readStored(sample, cifarPictureBytes));
        std::vector<Field> fields;
        for (const auto& [name, labels] : labels_) {
            LS_TRY(requireCifarLabel(name, labels[sample], namedClasses_));
            fields.push_back(numberField(name, {}, std::vector{static_cast<std::uint8_t>(labels[sample])}));
        }
        fields.push_back({"image", DType::UInt8, {3, 32, 32}, std::move(picture)});
        return fields;
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        return {path_, isSpilled_ ? std::nullopt : std::optional(offsetOf(sample)), cifarPictureBytes,
                sample < fileNames_.size() ? fileNames_.at(sample).value_or("") : ""};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        Bytes picture(std::min(cifarPictureBytes, limitBytes));
        LS_TRY(isSpilled_ ? caches_.readSpilled(offsetOf(sample), picture)
                          : caches_.readExactly(path_, offsetOf(sample), picture));
        return picture;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t /*sample*/) const override {
        return std::vector<StoredRange>{{RangeRole::Value, "image", 0, cifarPictureBytes}};
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& /*stop*/) const override {
        return fileNames_.visitWhile([&](std::string_view name) { return name != key; });
    }

private:
    std::uint64_t offsetOf(std::uint64_t sample) const { return picturesOffset_ + sample * cifarPictureBytes; }

    /// Returns the count of samples.
    Result<std::uint64_t> load() {
        LS_ASSIGN(const Bytes file, readWholeFile(path_, limits::cifarPickleBytes));
        if (const auto placeholder = explainPlaceholder(file)) return fail(*placeholder);
        LS_ASSIGN(const Pickle pickle, Pickle::parse(file, limits::cifarPickleValues));
        LS_ASSIGN(const std::uint64_t samples, placePictures(picturesIn(entryOf(pickle.root(), "data")), file));
        for (const std::string name : {"label", "coarse_label", "fine_label"}) {
            const PickleValue list = entryOf(pickle.root(), name + 's');
            if (list.isNone()) continue;
            std::vector<std::int64_t>& labels = labels_[name];
            for (const PickleValue label : list.items())
                if (label.integer()) labels.push_back(*label.integer());
            if (labels.size() != samples || list.items().size() != samples)
                return notACifarBatch(
                    fmt::format("its {}s are not a list of {}", name, formatCount(samples, "integer")));
        }
        if (labels_.empty()) return notACifarBatch("it has no labels");
        if (const auto names = entryOf(pickle.root(), "filenames").items(); names.size() == samples)
            addFileNames(names);
        return samples;
    }

    /// Notes where the pictures can be read from, and returns their count.
    Result<std::uint64_t> placePictures(PickleValue pictures, ByteSpan file) {
        isSpilled_ = isEncodedText(pictures);
        const std::string decoded = isSpilled_ ? stringIn(pictures).value_or("") : "";
        const std::string_view bytes = isSpilled_ ? decoded : pictures.text().value_or("");
        if (bytes.empty() || bytes.size() % cifarPictureBytes != 0)
            return notACifarBatch("its `data` is not a uint8 array of 3,072 columns");
        LS_ASSIGN(picturesOffset_, isSpilled_ ? caches_.spill(asBytes(bytes))
                                              : Result<std::uint64_t>(bytes.data() - asText(file).data()));
        return bytes.size() / cifarPictureBytes;
    }

    void addFileNames(std::span<const PickleValue> names) {
        for (const PickleValue name : names) {
            // One long text may be referred to many times.
            const bool isShort = (isEncodedText(name) ? name.at(1).at(0) : name).text().value_or("").size() <= 255;
            fileNames_.add(isShort ? stringIn(name).value_or("") : "");
        }
    }

    const fs::path path_;
    const std::uint64_t namedClasses_;
    ReadCaches& caches_;
    bool isSpilled_ = false;  ///< The pictures had to be decoded, and lie in the scratch file.
    std::uint64_t picturesOffset_ = 0;
    std::map<std::string, std::vector<std::int64_t>> labels_;
    NameList fileNames_;
};

}  // namespace

Result<void> requireCifarLabel(std::string_view field, std::int64_t label, std::uint64_t namedClasses) {
    const std::uint64_t usual = field == "label" ? 10 : field == "coarse_label" ? 20 : 100;
    const std::uint64_t classes = field == "coarse_label" ? usual : std::clamp<std::uint64_t>(namedClasses, usual, 256);
    if (static_cast<std::uint64_t>(label) < classes) return {};
    return fail({.cause = fmt::format("its {} is {}, but there are only {} classes", field, label, classes),
                 .fix = "download this file again, or leave this sample out",
                 .kind = ErrorKind::Damaged});
}

std::unique_ptr<Shard> openCifarPickle(fs::path path, std::uint64_t namedClasses, ReadCaches& caches) {
    return std::make_unique<CifarPickleShard>(std::move(path), namedClasses, caches);
}

std::vector<std::string> readCifarPickleClasses(const fs::path& path) {
    const Bytes file = readWholeFile(path, 64 * KiB).value_or(Bytes());
    const auto pickle = Pickle::parse(file, 4000);
    std::vector<std::string> classes;
    for (const char* key : {"label_names", "fine_label_names"}) {
        if (!pickle) break;
        for (const PickleValue name : entryOf(pickle->root(), key).items())
            classes.push_back(stringIn(name).value_or(""));
    }
    return classes;
}

}  // namespace loaderscope::inline datasets
