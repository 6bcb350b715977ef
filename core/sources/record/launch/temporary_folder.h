#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace loaderscope::inline sources {

/// A private folder under scratchFolder() that is removed with all it holds.
class TemporaryFolder {
public:
    static constexpr std::string_view namePrefix = "loaderscope-";

    static Result<TemporaryFolder> create();
    /// Takes charge of one that a killed process has left.
    explicit TemporaryFolder(std::filesystem::path path) : path_(std::move(path)) {}
    TemporaryFolder(TemporaryFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
    TemporaryFolder& operator=(TemporaryFolder&&) = delete;
    ~TemporaryFolder();

    /// Absolute.
    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace loaderscope::inline sources
