#include "core/formats/format.h"

#include <array>

namespace loaderscope {

// Each is defined in readers/ or tables/.
const Format& tfRecordFormat();
const Format& ofRecordFormat();
const Format& imageFolderFormat();
const Format& npyFormat();
const Format& parquetFormat();
const Format& arrowFormat();
const Format& hdf5Format();
const Format& lmdbFormat();
const Format& jsonLinesFormat();
const Format& csvFormat();

std::span<const Format* const> registeredFormats() {
    static const std::array formats{&tfRecordFormat(),  &ofRecordFormat(), &imageFolderFormat(), &npyFormat(),
                                    &parquetFormat(),   &arrowFormat(),    &hdf5Format(),        &lmdbFormat(),
                                    &jsonLinesFormat(), &csvFormat()};
    return formats;
}

std::vector<std::string> formatNames() {
    std::vector<std::string> names;
    for (const Format* format : registeredFormats()) names.emplace_back(format->name);
    return names;
}

}  // namespace loaderscope
