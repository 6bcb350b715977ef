#include "core/datasets/formats/tables/manifest.h"

#include "core/base/file.h"
#include "core/datasets/formats/tables/text_syntax.h"
#include "core/datasets/images/image.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/foreign_files.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <map>
#include <mutex>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t manifestProbedRows = 32;

bool holdsPicturePath(const Field& field) {
    return field.dtype == DType::String && field.shape.empty() && isPicturePath(asText(field.data));
}

/// Manifests written on Windows have backslashes.
fs::path listedPath(const fs::path& folder, const Field& field) {
    std::string path(trimmedText(asText(field.data)));
    std::ranges::replace(path, '\\', '/');
    return folder / path;
}

class ManifestShard final : public WrappedShard {
public:
    ManifestShard(std::unique_ptr<Shard> table, fs::path file)
        : WrappedShard(std::move(table)), file_(std::move(file)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        // Nothing is read before all rows to be probed can be, so that timing plays no part in what a sample holds.
        auto problems = WrappedShard::index(
            [&](std::uint64_t samples, double fraction) {
                rows_ = samples;
                if (samples >= manifestProbedRows) publish(samples, fraction);
            },
            stop);
        if (rows_ < manifestProbedRows) publish(rows_, 1);
        return problems;
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(std::vector<Field> fields, WrappedShard::read(sample));
        if (std::ranges::none_of(fields, holdsPicturePath) || std::ranges::any_of(fields, isEncodedImage))
            return fields;
        std::call_once(probing_, [this] { findPictureFolders(); });
        std::uint64_t pictureBytes = 0;
        for (std::size_t at = 0, count = fields.size(); at < count; ++at) {
            const auto column = pictureFolders_.find(fields[at].name);
            if (column == pictureFolders_.end() || !holdsPicturePath(fields[at])) continue;
            LS_ASSIGN(Bytes picture, readPicture(listedPath(column->second, fields[at]), column->first));
            LS_TRY(requireReadableSize("the row with its pictures", pictureBytes += picture.size()));
            addPicture(fields, column->first, std::move(picture));
        }
        return fields;
    }

private:
    /// Hugging Face's pictures are a struct of a path and bytes, of which the bytes may be null.
    static void addPicture(std::vector<Field>& fields, std::string_view column, Bytes picture) {
        if (column.ends_with(".path")) column.remove_suffix(5);
        Field field = bytesField(fmt::format("{}.bytes", column), std::move(picture));
        auto taken = std::ranges::find(fields, field.name, &Field::name);
        for (; taken != fields.end() && taken->dtype != DType::None;
             taken = std::ranges::find(fields, field.name, &Field::name))
            field.name += '_';
        (taken == fields.end() ? fields.emplace_back() : *taken) = std::move(field);
    }

    static Result<Bytes> readPicture(const fs::path& path, const std::string& column) {
        Result<Bytes> picture = readWholeFile(path, limits::sampleBytes);
        if (picture && detectImage(*picture)) return picture;
        Error error =
            picture ? explainPlaceholder(*picture).value_or(readImageHeader(*picture).error()) : picture.error();
        error.cause = fmt::format("the picture {} in column {} cannot be read: {}", path.native(), column, error.cause);
        return fail(std::move(error));
    }

    void findPictureFolders() const {
        const fs::path beside = file_.parent_path();
        const std::string name = file_.filename();
        const std::string stem = name.substr(0, name.find('.'));
        const std::array folders{beside, beside / stem, beside / (stem + "_images"), beside / "images"};
        for (std::uint64_t row = 0; row < std::min(rows_.load(), manifestProbedRows); ++row) {
            for (const Field& field : WrappedShard::read(row).value_or(std::vector<Field>{})) {
                if (!holdsPicturePath(field) || pictureFolders_.contains(field.name)) continue;
                const auto found = std::ranges::find_if(
                    folders, [&](const fs::path& folder) { return stampOf(listedPath(folder, field)).has_value(); });
                if (found != folders.end()) {
                    pictureFolders_.emplace(field.name, *found);
                } else if (listedPath({}, field).has_parent_path() && stampOf(listedPath(beside / "..", field))) {
                    // A bare name could meet its like up there by chance.
                    pictureFolders_.emplace(field.name, beside / "..");
                }
            }
        }
    }

    const fs::path file_;
    std::atomic<std::uint64_t> rows_ = 0;
    mutable std::once_flag probing_;
    mutable std::map<std::string, fs::path> pictureFolders_;  ///< By column: what its paths are relative to.
};

}  // namespace

bool isPicturePath(std::string_view text) {
    constexpr std::size_t longestPath = 4096;
    return text.size() < longestPath && hasExtension(trimmedText(text), {".jpg", ".jpeg", ".png", ".webp", ".bmp"}) &&
           text.find("://") == text.npos && text.find('\0') == text.npos;
}

std::unique_ptr<Shard> withListedPictures(std::unique_ptr<Shard> table, fs::path tableFile) {
    return std::make_unique<ManifestShard>(std::move(table), std::move(tableFile));
}

}  // namespace loaderscope::inline datasets
