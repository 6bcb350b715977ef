#include "core/datasets/formats/format.h"

#include <array>

namespace loaderscope::inline datasets {

// Each is defined in readers/ or tables/.
const Format& tfRecordFormat();
const Format& ofRecordFormat();
const Format& recordIoFormat();
const Format& idxFormat();
const Format& cifarFormat();
const Format& parquetFormat();
const Format& arrowFormat();
const Format& lmdbFormat();
const Format& imageFolderFormat();
const Format& webDatasetFormat();
const Format& hdf5Format();
const Format& npzFormat();
const Format& npyFormat();
const Format& jsonLinesFormat();
const Format& csvFormat();
const Format& tokensFormat();

std::span<const Format* const> registeredFormats() {
    static const std::array formats{&tfRecordFormat(),    &ofRecordFormat(),   &recordIoFormat(), &idxFormat(),
                                    &cifarFormat(),       &parquetFormat(),    &arrowFormat(),    &lmdbFormat(),
                                    &imageFolderFormat(), &webDatasetFormat(), &hdf5Format(),     &npzFormat(),
                                    &npyFormat(),         &jsonLinesFormat(),  &csvFormat(),      &tokensFormat()};
    return formats;
}

std::vector<std::string> formatNames() {
    std::vector<std::string> names;
    for (const Format* format : registeredFormats()) names.emplace_back(format->name);
    return names;
}

}  // namespace loaderscope::inline datasets
