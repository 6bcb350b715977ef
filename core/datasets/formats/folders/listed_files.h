#pragma once

#include "core/datasets/opening_note.h"

#include <stop_token>
#include <unordered_set>

namespace loaderscope::inline datasets {

/// A path as a list has it, which on Windows is with backslashes.
std::string portablePath(std::string_view listed);

/// The pictures or sounds that a file of metadata names, so that the others beside them can be told.
class ListedFiles {
public:
    explicit ListedFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

    /// By its path from the folder.
    void add(const std::string& path);
    /// Looks only in the folders that hold a listed one, since others may be those of another split.
    void leaveOutOthers(IndexNotes& notes, const std::stop_token& stop) const;

private:
    std::filesystem::path folder_;
    std::unordered_set<std::size_t> hashes_;
    std::unordered_set<std::string> subfolders_;
};

}  // namespace loaderscope::inline datasets
