#include "core/datasets/check/declared_pictures.h"

#include "core/datasets/formats/image_folder.h"
#include "core/datasets/images/image.h"
#include "core/datasets/opening/foreign_files.h"

#include <fmt/format.h>
#include <map>

namespace loaderscope::inline datasets {
namespace {

bool holdsOneBlob(const Field& field) {
    return field.dtype == DType::Bytes && field.shape.empty();
}

}  // namespace

DeclaredPictures::DeclaredPictures(const Dataset& dataset, const std::stop_token& stop)
    : fields_(dataset.info().pictureFields.begin(), dataset.info().pictureFields.end()),
      hasEndings_(dataset.info().format == "webdataset") {
    constexpr std::uint64_t mostSamples = 64;
    constexpr std::uint64_t mostBytes = 64 * MiB;
    const std::uint64_t samples = std::min(dataset.waitForIndex(mostSamples, stop).samples, mostSamples);
    std::map<std::string, int> leads;  // Of pictures over other values.
    for (std::uint64_t index = 0, bytes = 0; index < samples && bytes < mostBytes && !stop.stop_requested(); ++index) {
        for (const Field& field : dataset.read(index).value_or(Sample{}).fields) {
            bytes += field.data.size();
            if (holdsOneBlob(field)) leads[field.name] += isEncodedImage(field) ? 1 : -1;
        }
    }
    for (const auto& [name, lead] : leads) {
        if (lead > 0) fields_.insert(name);
    }
}

std::optional<Error> DeclaredPictures::faultOf(const Field& field) const {
    if (!holdsOneBlob(field) || isEncodedImage(field)) return std::nullopt;
    const bool isNamed = hasEndings_ && hasPictureName("." + field.name);
    // Writers that have no nulls leave a value empty instead.
    if (!isNamed && (!fields_.contains(field.name) || field.data.empty())) return std::nullopt;
    const ByteSpan head = ByteSpan(field.data).first(std::min<std::size_t>(field.data.size(), 4 * KiB));
    if (isUndecodedPicture(head)) return std::nullopt;
    Error fault = explainPlaceholder(head).value_or(Error{
        .cause = "it starts like no picture", .fix = "replace it, or remove the sample", .kind = ErrorKind::Damaged});
    fault.cause = fmt::format("{} should hold a picture, but {}", field.name, fault.cause);
    return fault;
}

}  // namespace loaderscope::inline datasets
