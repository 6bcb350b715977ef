#include "core/workbench/dataset/sample_saving.h"

#include "core/datasets/field_summary.h"
#include "core/datasets/images/image.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/sounds/clip.h"
#include "core/datasets/writers/npz_writer.h"
#include "core/output/output_guard.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

/// A new picture or array there could become part of the dataset.
Result<void> checkNotInFolderOf(const Dataset& dataset, const std::filesystem::path& output) {
    std::error_code ignored;
    std::filesystem::path folder =
        std::filesystem::weakly_canonical(std::filesystem::absolute(output, ignored).parent_path(), ignored);
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
        if (!std::filesystem::equivalent(folder, dataset.info().path, ignored)) continue;
        return fail({.cause = "it would be inside the dataset's folder, which is only ever read",
                     .fix = "choose another folder",
                     .file = output});
    }
    return {};
}

Result<void> saveAsNpz(std::span<const Field> fields, const std::filesystem::path& path) {
    LS_ASSIGN(AtomicFile file, AtomicFile::create(path));
    NpzWriter writer(std::move(file));
    for (const Field& field : fields) {
        if (isNumeric(field.dtype)) LS_TRY(writer.add(field.name, field.dtype, field.shape, field.data));
        for (std::size_t position = 0; position < field.ends.size(); ++position) {
            const ByteSpan string = field.stringAt(position);
            const std::string name = field.ends.size() == 1 ? field.name : fmt::format("{}[{}]", field.name, position);
            LS_TRY(writer.add(name, field.dtype, {std::ssize(string)}, string));
        }
    }
    return writer.commit();
}

Result<void> saveField(const Field& field, const std::filesystem::path& path) {
    if (!isNumeric(field.dtype) && field.ends.size() != 1) return saveAsNpz({&field, 1}, path);
    LS_ASSIGN(AtomicFile file, AtomicFile::create(path));
    if (isNumeric(field.dtype)) LS_TRY(file.append(asBytes(npyHeader(field.dtype, field.shape))));
    LS_TRY(file.append(field.data));
    LS_TRY(file.commit());
    return {};
}

}  // namespace

Result<void> saveSample(const Dataset& dataset, const SaveRequest& request) {
    LS_TRY(checkNotInFolderOf(dataset, request.path));
    LS_TRY(checkNotInDataset(request.path, dataset));
    if (request.part == SaveRequest::Part::Record) {
        LS_ASSIGN(const Bytes stored, dataset.readStored(request.sample, limits::sampleBytes + 1));
        if (stored.size() > limits::sampleBytes)
            return fail(
                {.cause = "the record is larger than " + formatBytes(limits::sampleBytes), .sample = request.sample});
        return writeFileAtomically(request.path, stored);
    }
    LS_ASSIGN(const Sample sample, dataset.read(request.sample));
    if (request.part == SaveRequest::Part::Sample) return saveAsNpz(sample.fields, request.path);
    const auto field = std::ranges::find(sample.fields, request.field, &Field::name);
    if (field == sample.fields.end())
        return fail({.cause = "it has no field " + request.field, .sample = request.sample});
    return saveField(*field, request.path);
}

std::string_view fileSuffixFor(const Field& field) {
    if (isNumeric(field.dtype)) return "npy";
    if (field.ends.size() != 1) return "npz";
    if (const auto codec = isEncodedImage(field) ? detectImage(field.data) : std::nullopt) return endingOf(*codec);
    if (isEncodedSound(field)) return detectSound(field.data)->ending;
    return field.isJson ? "json" : showsAsText(field.dtype, asText(field.data)) ? "txt" : "bin";
}

}  // namespace loaderscope::inline workbench
