#include "core/datasets/formats/format.h"

#include <array>

// clang-format off
/// Each is a function that its format's own file defines. Where a folder holds several formats, the first is read.
#define LOADERSCOPE_EACH_FORMAT(X) \
    X(tfRecordFormat) \
    X(ofRecordFormat) \
    X(recordIoFormat) \
    X(idxFormat) \
    X(cifarFormat) \
    X(megatronFormat) \
    X(parquetFormat) \
    X(arrowFormat) \
    X(lmdbFormat) \
    X(mdsFormat) \
    X(webDatasetFormat) \
    X(hdf5Format) \
    X(npzFormat) \
    X(npyFormat) \
    X(jsonLinesFormat) \
    X(csvFormat) \
    X(tokensFormat) \
    X(yoloFormat) \
    X(cocoFormat) \
    X(jsonArrayFormat) \
    X(safetensorsFormat) \
    X(imageFolderFormat) \
    X(audioFolderFormat) \
    X(zipFormat) \
    X(textFormat)
// clang-format on

namespace loaderscope::inline datasets {

#define LOADERSCOPE_DECLARE(format) const Format& format();
LOADERSCOPE_EACH_FORMAT(LOADERSCOPE_DECLARE)
#undef LOADERSCOPE_DECLARE

std::span<const Format* const> registeredFormats() {
#define LOADERSCOPE_LIST(format) &format(),
    static const std::array formats{LOADERSCOPE_EACH_FORMAT(LOADERSCOPE_LIST)};
#undef LOADERSCOPE_LIST
    return formats;
}

std::vector<std::string> formatNames() {
    std::vector<std::string> names;
    for (const Format* format : registeredFormats()) names.emplace_back(format->name);
    return names;
}

}  // namespace loaderscope::inline datasets
