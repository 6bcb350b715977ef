#pragma once

#include "core/base/file.h"
#include "core/base/wire/log.h"

#include <memory>

namespace loaderscope::inline sources {

/// A recording's control file, open and mapped. See core/base/wire/log.h.
class ControlFile {
public:
    /// The file is locked before it has its name, so that it is never taken for an orphan's.
    static Result<ControlFile> create(const std::filesystem::path& logFolder, ls_log_control initial);
    /// Refuses a folder that anyone but this user can enter.
    static Result<ControlFile> open(const std::filesystem::path& logFolder);

    /// Other processes change it, so its members are for std::atomic_ref.
    ls_log_control* operator->() const { return mapping_.get(); }
    ls_log_control& operator*() const { return *mapping_; }
    int descriptor() const { return file_.get(); }
    /// Takes the lock that a recorder holds for as long as it lives. False if one has it.
    bool takeRecordersLock();

private:
    struct Unmap {
        void operator()(ls_log_control* control) const;
    };

    static Result<ControlFile> map(Descriptor file, const std::filesystem::path& logFolder);
    ControlFile(Descriptor file, ls_log_control* mapping) : file_(std::move(file)), mapping_(mapping) {}

    Descriptor file_;
    std::unique_ptr<ls_log_control, Unmap> mapping_;
};

/// What says that a log folder is not the one that was looked for.
Error foreignLogFolder(const std::filesystem::path& logFolder);

}  // namespace loaderscope::inline sources
