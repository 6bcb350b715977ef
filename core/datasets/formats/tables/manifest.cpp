#include "core/datasets/formats/tables/manifest.h"

#include "core/datasets/formats/folders/listed_files.h"
#include "core/datasets/formats/tables/text_syntax.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <map>
#include <mutex>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

constexpr std::uint64_t manifestProbedRows = 32;

struct ListedPath {
    std::string name;  ///< Of its field, with its position if that is a list.
    std::string path;
};

/// None where the row holds its own pictures or sounds, whose paths only say where they came from.
std::vector<ListedPath> mediaPathsIn(const std::vector<Field>& fields) {
    std::vector<ListedPath> paths;
    for (const Field& field : fields) {
        if (mediumOf(field)) return {};
        for (std::size_t at = 0; field.dtype == DType::String && at < field.ends.size(); ++at) {
            if (const std::string_view text = asText(field.stringAt(at)); isMediaPath(text))
                paths.push_back(
                    {field.shape.empty() ? field.name : fmt::format("{}.{}", field.name, at), portablePath(text)});
        }
    }
    return paths;
}

class ManifestShard final : public WrappedShard {
public:
    ManifestShard(std::unique_ptr<Shard> table, fs::path file, bool isFirst)
        : WrappedShard(std::move(table)), file_(std::move(file)), isFirst_(isFirst) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        // Nothing is read before all rows to be probed can be, so that timing plays no part in what a sample holds.
        auto problems = WrappedShard::index(
            [&](std::uint64_t samples, double fraction) {
                rows_ = samples;
                if (samples >= manifestProbedRows) publish(samples, fraction);
            },
            stop);
        if (rows_ < manifestProbedRows) publish(rows_, 1);
        if (isFirst_ && !stop.stop_requested()) takeNotes(stop);
        return problems;
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(std::vector<Field> fields, WrappedShard::read(sample));
        std::uint64_t mediaBytes = 0;
        for (const ListedPath& listed : mediaPathsIn(fields)) {
            const auto column = columns().folders.find(columnOfField(listed.name));
            if (column == columns().folders.end()) continue;
            LS_ASSIGN(Bytes encoded, readListed(column->second / listed.path, listed.name));
            LS_TRY(requireReadableSize("the row with its files", mediaBytes += encoded.size()));
            addContent(fields, listed.name, std::move(encoded));
        }
        return fields;
    }

    IndexNotes notes() const override { return notes_; }

private:
    struct Columns {
        std::map<std::string, fs::path> folders;  ///< What each one's paths are relative to.
        std::map<std::string, std::string> firstPaths;
    };

    /// Hugging Face's pictures are a struct of a path and bytes, of which the bytes may be null.
    static void addContent(std::vector<Field>& fields, std::string_view column, Bytes encoded) {
        if (column.ends_with(".path")) column.remove_suffix(5);
        Field field = bytesField(fmt::format("{}.bytes", column), std::move(encoded));
        auto taken = std::ranges::find(fields, field.name, &Field::name);
        for (; taken != fields.end() && taken->dtype != DType::None;
             taken = std::ranges::find(fields, field.name, &Field::name))
            field.name += '_';
        (taken == fields.end() ? fields.emplace_back() : *taken) = std::move(field);
    }

    static Result<Bytes> readListed(const fs::path& path, const std::string& column) {
        const Medium medium = mediumOfName(path.native()).value_or(Medium::Picture);
        return readMediaFile(path, medium).map_error([&](Error error) {
            error.cause = fmt::format("the {} {} in column {} cannot be read: {}", nameOf(medium), path.native(),
                                      column, error.cause);
            return error;
        });
    }

    std::vector<ListedPath> pathsInRow(std::uint64_t row) const {
        return mediaPathsIn(WrappedShard::read(row).value_or(std::vector<Field>{}));
    }

    std::optional<fs::path> folderHolding(const fs::path& listed) const {
        const fs::path beside = file_.parent_path();
        const std::string name = file_.filename();
        const std::string stem = name.substr(0, name.find('.'));
        for (const std::string& below : {""s, stem, stem + "_images", "images"s, "audio"s, "clips"s, "wavs"s})
            if (stampOf(beside / below / listed)) return below.empty() ? beside : beside / below;
        // A bare name could meet its like up there by chance.
        return listed.has_parent_path() && stampOf(beside / ".." / listed) ? std::optional(beside / "..")
                                                                           : std::nullopt;
    }

    const Columns& columns() const {
        std::call_once(probing_, [this] {
            for (std::uint64_t row = 0; row < std::min(rows_.load(), manifestProbedRows); ++row) {
                for (const ListedPath& listed : pathsInRow(row)) {
                    const std::string column = columnOfField(listed.name);
                    if (columns_.folders.contains(column)) continue;
                    columns_.firstPaths.emplace(column, listed.path);
                    if (auto folder = folderHolding(listed.path)) columns_.folders.emplace(column, std::move(*folder));
                }
            }
        });
        return columns_;
    }

    void takeNotes(const std::stop_token& stop) {
        for (const auto& [column, path] : columns().firstPaths) {
            if (columns().folders.contains(column)) continue;
            notes_.add(
                {.message = fmt::format("column {} stays text: no file that its first rows name, such as {}, is found",
                                        column.ends_with(".#") ? column.substr(0, column.size() - 2) : column, path),
                 .fix = "to have those files read, write their paths from the table's folder",
                 .file = file_});
        }
        // Hugging Face's metadata is meant to list all that its folder holds. Other tables often list a part.
        if (file_.stem() != "metadata" || columns().folders.empty()) return;
        ListedFiles listed(file_.parent_path() / ".");
        for (std::uint64_t row = 0; row < rows_ && !stop.stop_requested(); ++row)
            for (const ListedPath& one : pathsInRow(row)) listed.add(one.path);
        listed.leaveOutOthers(notes_, stop);
    }

    const fs::path file_;
    const bool isFirst_;
    std::atomic<std::uint64_t> rows_ = 0;
    mutable std::once_flag probing_;
    mutable Columns columns_;
    IndexNotes notes_;
};

}  // namespace

bool isMediaPath(std::string_view text) {
    constexpr std::size_t longestPath = 4096;
    return text.size() < longestPath && mediumOfName(trimmedText(text)) && text.find("://") == text.npos &&
           text.find('\0') == text.npos;
}

std::unique_ptr<Shard> withListedMedia(std::unique_ptr<Shard> table, fs::path tableFile, bool isFirst) {
    return std::make_unique<ManifestShard>(std::move(table), std::move(tableFile), isFirst);
}

}  // namespace loaderscope::inline datasets
