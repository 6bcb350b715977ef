#include "core/sources/record/launch/temporary_folder.h"

#include "core/base/locations.h"

#include <cerrno>
#include <cstdlib>

namespace loaderscope::inline sources {

Result<TemporaryFolder> TemporaryFolder::create() {
    std::string path = std::filesystem::absolute(scratchFolder()) / (std::string(namePrefix) + "XXXXXX");
    if (::mkdtemp(path.data())) return TemporaryFolder(path);
    Error error = systemError("make a temporary folder there", scratchFolder(), errno);
    error.fix = "set TMPDIR to a folder that you can write to";
    return fail(std::move(error));
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code failure;
    if (!path_.empty()) std::filesystem::remove_all(path_, failure);
    if (failure) reportUnreturnable(systemError("remove it", path_, failure.value()));
}

}  // namespace loaderscope::inline sources
