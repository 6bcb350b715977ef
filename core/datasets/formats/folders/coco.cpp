#include "core/datasets/formats/folders/boxes.h"
#include "core/datasets/formats/folders/coco_index.h"
#include "core/datasets/formats/folders/listed_files.h"
#include "core/datasets/formats/tables/json_extents.h"
#include "core/datasets/formats/tables/text_shard.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/splits.h"

#include <fmt/format.h>
#include <set>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

Error badCocoEntry(std::string cause) {
    return {.cause = std::move(cause), .fix = "correct or remove it", .kind = ErrorKind::Damaged};
}

const Field* fieldCalled(const std::vector<Field>& fields, std::string_view name) {
    const auto found = std::ranges::find(fields, name, &Field::name);
    return found == fields.end() ? nullptr : &*found;
}

/// "train2017" for instances_train2017.json.
std::string nameOfCocoSet(const fs::path& file) {
    const std::string stem(withoutEnding(withoutCompressionEnding(file.filename().native())));
    return stem.substr(stem.rfind('_') + 1);
}

class CocoShard final : public Shard {
public:
    CocoShard(const fs::path& file, Storage storage, ReadCaches& caches) : stored_(file, std::move(storage), caches) {}

    Result<void> open() {
        LS_ASSIGN(index_, CocoIndex::scan(stored_));
        hasCaptions_ = !jsonMemberOf(index_.firstAnnotation, "caption").empty();
        hasBoxes_ = !jsonMemberOf(index_.firstAnnotation, "bbox").empty();
        findPictureFolder();
        return {};
    }

    const std::vector<std::string>& classes() const { return index_.classes; }

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        publish(index_.pictures.size(), 0.5);
        noteUnreadMembers();
        noteStrayAnnotations();
        ListedFiles listed(folder_);
        for (std::uint64_t sample = 0; sample < index_.pictures.size() && !stop.stop_requested(); ++sample)
            listed.add(fileNameOf(sample).value_or(""));
        listed.leaveOutOthers(notes_, stop);
        return {};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const std::string name, fileNameOf(sample));
        LS_ASSIGN(Bytes picture, readMediaFile(folder_ / name, Medium::Picture));
        std::vector<Field> fields;
        fields.push_back(bytesField("image", std::move(picture)));
        Boxes boxes;
        Field captions{.name = "captions", .dtype = DType::String};
        for (const CocoIndex::Entry& entry : index_.annotationsOf(index_.pictures[sample])) {
            if (Result<void> added = addAnnotation(entry, boxes, captions); !added) {
                const std::optional<std::uint64_t> place = stored_.placeOf(entry.offsetBytes);
                added.error().cause = fmt::format("in an annotation of {}{}, {}", name,
                                                  place ? " at byte " + formatCount(*place) : "", added.error().cause);
                return fail(std::move(added.error()));
            }
        }
        if (hasBoxes_ || !hasCaptions_) boxes.addTo(fields);
        captions.shape = {std::ssize(captions.ends)};
        if (hasCaptions_) fields.push_back(std::move(captions));
        return fields;
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        const CocoIndex::Entry& entry = index_.pictures[sample];
        return {stored_.path(), stored_.placeOf(entry.offsetBytes), entry.sizeBytes, fileNameOf(sample).value_or("")};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        return bytesOf(index_.pictures[sample], limitBytes);
    }

    std::optional<std::uint64_t> findKey(std::string_view key, const std::stop_token& stop) const override {
        return scanForKey(*this, index_.pictures.size(), key, stop);
    }

    IndexNotes notes() const override { return notes_; }

private:
    Result<Bytes> bytesOf(const CocoIndex::Entry& entry, std::uint64_t limitBytes = limits::sampleBytes) const {
        Bytes bytes(std::min(entry.sizeBytes, limitBytes));
        LS_TRY(stored_.readExactly(entry.offsetBytes, bytes));
        return bytes;
    }

    /// LVIS gives only an address, which ends in the picture's folder and name.
    Result<std::string> fileNameOf(std::uint64_t sample) const {
        LS_ASSIGN(const Bytes text, bytesOf(index_.pictures[sample]));
        LS_ASSIGN(const std::vector<Field> fields, decodeJsonObject(asText(text), "entry of the image"));
        if (const Field* name = fieldCalled(fields, "file_name"); name && name->dtype == DType::String)
            return portablePath(asText(name->data));
        if (const Field* address = fieldCalled(fields, "coco_url"); address && address->dtype == DType::String) {
            const fs::path path(asText(address->data));
            return path.parent_path().filename() / path.filename();
        }
        return fail(badCocoEntry("the image's entry has no `file_name`"));
    }

    Result<void> addAnnotation(const CocoIndex::Entry& entry, Boxes& boxes, Field& captions) const {
        LS_ASSIGN(const Bytes text, bytesOf(entry));
        LS_ASSIGN(const std::vector<Field> fields, decodeJsonObject(asText(text), "annotation"));
        if (const Field* caption = fieldCalled(fields, "caption"); caption && caption->dtype == DType::String) {
            LS_TRY(requireReadableSize("the captions' text", captions.data.size() + caption->data.size()));
            captions.data.insert(captions.data.end(), caption->data.begin(), caption->data.end());
            captions.ends.push_back(captions.data.size());
        }
        const Field* box = fieldCalled(fields, "bbox");
        if (!box && !hasBoxes_) return {};
        if (!box || !isNumeric(box->dtype) || box->shape != Shape{4})
            return fail(badCocoEntry("`bbox` is not four numbers"));
        const std::string_view category = jsonMemberOf(asText(text), "category_id");
        const auto label = index_.labels.find(category);
        if (label == index_.labels.end())
            return fail(badCocoEntry(fmt::format("the `category_id` {:.40} is not among the categories", category)));
        const auto at = [&](std::size_t position) {
            return elementAsDouble(box->dtype, &box->data[position * elementBytes(box->dtype)]);
        };
        boxes.add({at(0), at(1), at(0) + at(2), at(1) + at(3)}, label->second);
        return {};
    }

    /// The usual place that has the most of the first few.
    void findPictureFolder() {
        constexpr std::uint64_t mostProbed = 32;
        const fs::path beside = stored_.path().parent_path();
        const fs::path above = beside.filename().empty() || beside.filename().native().starts_with('.')
                                   ? beside / ".."
                                   : beside.parent_path();
        const std::string set = nameOfCocoSet(stored_.path());
        std::vector<std::string> names;
        for (std::uint64_t sample = 0; sample < std::min(index_.pictures.size(), mostProbed); ++sample)
            if (auto name = fileNameOf(sample)) names.push_back(std::move(*name));
        folder_ = std::ranges::max({beside, beside / "images", beside / set, beside / "images" / set, beside / "data",
                                    above / set, above / "images" / set, above / "images", above},
                                   {}, [&](const fs::path& folder) {
                                       return std::ranges::count_if(names, [&](const std::string& name) {
                                           return stampOf(folder / name).has_value();
                                       });
                                   });
    }

    void noteUnreadMembers() {
        std::set<std::string> unread;
        for (const Field& field : decodeJsonObject(index_.firstAnnotation, "").value_or(std::vector<Field>()))
            if (!field.data.empty()) unread.insert(field.name.substr(0, field.name.find('.')));
        for (const char* name : {"id", "image_id", "category_id", "bbox", "caption", "area", "iscrowd"})
            unread.erase(name);
        if (unread.empty()) return;
        notes_.add(
            {.message = "of the annotations' members, these are left out: " + someOf({unread.begin(), unread.end()}),
             .fix = "to see them, give your own dataset class with --dataset",
             .file = stored_.path()});
    }

    void noteStrayAnnotations() {
        std::set<std::uint64_t> pictures;
        std::uint64_t stray = index_.annotations.size();
        for (const CocoIndex::Entry& picture : index_.pictures)
            if (pictures.insert(picture.picture).second) stray -= index_.annotationsOf(picture).size();
        if (stray == 0) return;
        notes_.add({.message = fmt::format("{} left out for an `image_id` that no image has",
                                           formatCount(stray, "annotation is", "annotations are")),
                    .fix = "list the images under `images`, with ids of the same type",
                    .file = stored_.path()});
    }

    StoredFile stored_;
    CocoIndex index_;
    fs::path folder_;
    bool hasCaptions_ = false;
    bool hasBoxes_ = false;
    IndexNotes notes_;
};

bool isJsonName(std::string_view name) {
    return hasExtension(withoutCompressionEnding(name), {".json"});
}

/// The lists come in any order, and each may be long. So one of them must start early, with entries of COCO's kind.
bool isCocoFile(const fs::path& file, ByteSpan head) {
    if (!isJsonName(file.native()) || !trimmedText(textOfHead(head)).starts_with('{')) return false;
    const auto opened = File::openForReading(file);
    Bytes start(MiB);
    start.resize(opened ? opened->readUpTo(0, start).value_or(0) : 0);
    const std::string text = textOfHead(start, MiB);
    for (std::string_view rest = trimmedText(text); rest.starts_with('{') || rest.starts_with(',');) {
        rest.remove_prefix(1);
        const std::optional<std::string_view> name = takeJsonName(rest);
        const std::string_view value = trimmedText(rest);
        const auto firstHas = [&](std::string_view member) {
            return value.starts_with('[') && value.find(fmt::format("\"{}\"", member)) != value.npos;
        };
        if (name == "images") return firstHas("id") && (firstHas("file_name") || firstHas("coco_url"));
        if (name == "annotations" && firstHas("image_id")) return firstHas("category_id") || firstHas("caption");
        rest.remove_prefix(name ? std::min(endOfJsonValue(rest, '}'), rest.size()) : rest.size());
    }
    return false;
}

Paths cocoFilesAmong(Paths files) {
    constexpr std::size_t mostProbed = 16;
    std::erase_if(files, [](const fs::path& file) { return !isJsonName(file.native()); });
    // Some folders have a JSON file beside each picture.
    std::ranges::stable_partition(files, [](const fs::path& file) {
        const std::string name = lowerCase(file.filename().native());
        return std::ranges::any_of(std::array{"coco", "annot", "instances"},
                                   [&](const char* word) { return name.find(word) != name.npos; });
    });
    files.resize(std::min(files.size(), mostProbed));
    std::erase_if(files,
                  [](const fs::path& file) { return !isCocoFile(file, readHeadToDetect(file).value_or(Bytes())); });
    const auto isOfObjects = [](const fs::path& file) { return file.filename().native().starts_with("instances"); };
    if (std::ranges::any_of(files, isOfObjects)) std::erase_if(files, std::not_fn(isOfObjects));
    std::ranges::sort(files);
    return files;
}

std::optional<Paths> findCoco(const FolderView& view) {
    Paths files = cocoFilesAmong(view.files);
    if (const auto folder = view.folderNamed({"annotations"}); folder && files.empty())
        files = cocoFilesAmong(FolderView::of(view.path / *folder, 1).value_or(FolderView{}).files);
    return files.empty() ? std::nullopt : std::optional(std::move(files));
}

/// Such as its captions and keypoints.
std::optional<OpeningNote> noteOnOtherAnnotations(const DatasetLocation& source) {
    const fs::path& file = source.files.front().path;
    if (source.path == file || source.path == file.parent_path()) return std::nullopt;
    std::vector<std::string> others = listFolder(file.parent_path()).value_or(FolderListing{}).files;
    std::erase_if(others, [&](const std::string& name) {
        return std::ranges::count(source.files, file.parent_path() / name, &DataFile::path) > 0 ||
               splitWordIn(name) != splitWordIn(file.filename().native());
    });
    if (others.empty()) return std::nullopt;
    return OpeningNote{.message = "other annotations are left out: " + someOf(others),
                       .fix = "to read one, open it by its name",
                       .file = file.parent_path()};
}

Result<OpenedShards> openCoco(const DatasetLocation& source, ReadCaches& caches) {
    if (source.options.encoding) LS_TRY(makeTranscoder({}, *source.options.encoding));
    OpenedShards contents{.declared = {.boxes = Boxes::fieldName}};
    for (const DataFile& file : source.files) {
        LS_ASSIGN(const Bytes head, readHead(file.path));
        auto shard = std::make_unique<CocoShard>(
            file.path, Storage{detectSignedCompression(head), source.options.encoding.value_or("")}, caches);
        LS_TRY(shard->open());
        if (contents.shards.empty()) contents.classes = shard->classes();
        if (contents.classes != shard->classes()) {
            return fail(
                {.cause = fmt::format("{} and {} are not shards of one dataset: their categories differ",
                                      source.files.front().path.filename().native(), file.path.filename().native()),
                 .fix = "open one of the files",
                 .kind = ErrorKind::Unsupported,
                 .file = source.path});
        }
        contents.shards.push_back(std::move(shard));
    }
    if (auto others = source.files.empty() ? std::nullopt : noteOnOtherAnnotations(source))
        contents.notes.push_back(std::move(*others));
    return contents;
}

}  // namespace

const Format& cocoFormat() {
    static constexpr Format format{
        .name = "coco",
        .title = "COCO",
        .description = "COCO's JSON file",
        .open = openCoco,
        .matchesFile = isCocoFile,
        .rank = Rank::LastResort,
        .isText = true,
        .findInFolder = findCoco,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
