#include "app/options/installation.h"

#include "core/base/locations.h"
#include "core/engine/device/device.h"

#include <fmt/format.h>

namespace loaderscope {

std::vector<OptionalPart> optionalParts() {
    const auto has = [](const std::filesystem::path& file) {
        std::error_code ignored;
        return std::filesystem::exists(installationFolder() / file, ignored);
    };
    const auto reader = [&](const char* name, const char* program, const std::string& step) {
        const std::filesystem::path path = installationFolder() / "libexec/loaderscope" / program;
        return OptionalPart{name, has(path), step + ", and build again", path};
    };
    return {{"window", has("bin/loaderscope-gui"), howToGetTheWindow},
            {"recorder", has("lib/libloaderscope-preload.so"), "install Loaderscope again"},
            {"CUDA", isCudaBuiltIn(), "build again with the CUDA toolkit's nvcc on PATH"},
            reader("Parquet and Arrow", "arrow-reader", "run scripts/fetch-arrow"),
            reader("HDF5", "hdf5-reader", "install libhdf5-dev"),
            reader("LMDB", "lmdb-reader", "install liblmdb-dev")};
}

std::string_view versionNumber() {
    return LOADERSCOPE_VERSION;
}

std::string versionText() {
    std::vector<std::string> present;
    std::vector<std::string> absent;
    for (const OptionalPart& part : optionalParts()) (part.isPresent ? present : absent).push_back(part.name);
    return fmt::format(
        "loaderscope {}\nWith: {}.{}", versionNumber(), fmt::join(present, ", "),
        absent.empty() ? "" : fmt::format(" Without: {}; see `loaderscope doctor`.", fmt::join(absent, ", ")));
}

}  // namespace loaderscope
