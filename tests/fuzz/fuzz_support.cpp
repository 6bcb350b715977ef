#include "tests/fuzz/fuzz_support.h"

#include "core/base/locations.h"
#include "core/datasets/field_summary.h"

#include <algorithm>
#include <cstdio>
#include <fstream>

namespace loaderscope::fuzz {
namespace {

void useSample(const Dataset& dataset, std::uint64_t index) {
    const auto origin = dataset.locate(index);
    require(origin.has_value(), "an indexed sample has a place");
    // Samples near the limit are slow, not wrong.
    if (origin->sizeBytes > 1'000'000) return;
    if (const auto sample = dataset.read(index))
        requireSound(sample->fields);
    else
        require(!sample.error().cause.empty() && !sample.error().file.empty(), "an error has a cause and a file");
    if (const auto ranges = dataset.framing(index)) requireSound(*ranges, origin->sizeBytes);
    if (const auto stored = dataset.readStored(index, 100)) require(stored->size() <= 100, "a read keeps to its limit");
}

}  // namespace

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "It is not true that %s.\n", what);
    std::abort();
}

void requireSound(const std::vector<Field>& fields) {
    for (const Field& field : fields) {
        if (field.dtype == DType::None) continue;
        if (isNumeric(field.dtype)) {
            require(byteCount(field.shape, field.dtype) == field.data.size(), "numbers fill their shape");
        } else {
            require(elementCount(field.shape) == field.ends.size() && std::ranges::is_sorted(field.ends) &&
                        (field.ends.empty() ? 0 : field.ends.back()) == field.data.size(),
                    "strings fill their shape");
        }
        previewOf(field);
    }
}

void requireSound(const std::vector<StoredRange>& ranges, std::uint64_t recordBytes) {
    std::uint64_t end = 0;
    for (const StoredRange& range : ranges) {
        require(range.offsetBytes >= end && range.offsetBytes <= recordBytes &&
                    range.sizeBytes <= recordBytes - range.offsetBytes,
                "ranges lie in order within their record");
        end = range.offsetBytes + range.sizeBytes;
    }
}

void readAsOneOf(const std::vector<FileKind>& kinds, ByteSpan input) {
    if (input.empty()) return;
    const FileKind& kind = kinds[std::to_integer<std::size_t>(input[0]) % kinds.size()];
    const std::filesystem::path path = scratchFolder() / kind.name;
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << asText(input.subspan(1));
    if (kind.companion) std::ofstream(scratchFolder() / kind.companion) << "sixteen letters.";

    const auto dataset = openDataset(kind.opensFolder ? scratchFolder() : path, kind.options);
    if (!dataset) return require(!dataset.error().cause.empty(), "a refusal has a cause");
    const std::uint64_t samples = (*dataset)->waitForIndex(UINT64_MAX, {}).samples;
    for (std::uint64_t index = 0; index < std::min<std::uint64_t>(samples, 4); ++index) useSample(**dataset, index);
    if (samples > 4) useSample(**dataset, samples - 1);
}

}  // namespace loaderscope::fuzz
