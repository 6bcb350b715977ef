#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace loaderscope::inline workbench {

/// Where a program that the window has started prints.
std::filesystem::path outputPathFor(const std::filesystem::path& trace);

/// The end of that file as a terminal would show it: without colour codes, and with progress bars drawn over.
class ProgramOutput {
public:
    explicit ProgramOutput(std::filesystem::path path) : path_(std::move(path)) {}

    /// Takes in what has been added.
    void look();
    /// Null if there is no such file.
    const std::shared_ptr<const std::string>& text() const { return shown_; }
    const std::filesystem::path& path() const { return path_; }

private:
    enum class Escape { None, Begun, InSequence };

    void add(char letter);

    std::filesystem::path path_;
    std::uint64_t readBytes_ = 0;
    std::string text_;
    std::shared_ptr<const std::string> shown_;
    Escape escape_ = Escape::None;
    bool hasReturned_ = false;
};

}  // namespace loaderscope::inline workbench
