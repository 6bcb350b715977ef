#pragma once

#include "core/base/file.h"

#include <sys/stat.h>

namespace loaderscope::inline base {

/// False once the file has been removed, moved or replaced.
inline bool isStillAtItsPath(const File& file) {
    struct stat opened{};
    struct stat named{};
    return ::fstat(file.descriptor(), &opened) == 0 && ::stat(file.path().c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

}  // namespace loaderscope::inline base
