#pragma once

#include "core/formats/io/read_caches.h"
#include "core/formats/shard.h"

namespace loaderscope {

struct DataFile {
    std::filesystem::path path;
    FileStamp stamp;
};

/// What a path was found to name, before any reader has looked at it.
struct Source {
    std::filesystem::path path;
    std::vector<DataFile> files;       ///< The format's own, in reading order. None is empty.
    std::vector<std::string> folders;  ///< The subfolders, if the path is a folder.
    std::vector<Error> problems;       ///< Shards that are missing or empty.
    OpenOptions options;
    std::vector<std::string> splits;  ///< Those that the names of files and folders show.
    std::string split;                ///< The one that the files belong to.
};

/// What a reader makes of a source.
struct OpenedShards {
    std::vector<std::unique_ptr<Shard>> shards;  ///< One for each of the source's files, if it has any.
    std::vector<std::string> classes;
    /// For a format that has splits inside a file, where the source has none.
    std::vector<std::string> splits;
    std::string split;
};

using Contents = OpenedShards;

/// One dataset format. It has either the two tests for files or the one for folders.
struct Format {
    std::string_view name;         ///< "tfrecord"
    std::string_view title;        ///< "TFRecord"
    std::string_view description;  ///< For the list of what is supported.
    /// Decides where the content cannot, as when it is empty or damaged.
    bool (*matchesName)(std::string_view fileName) = nullptr;
    /// Given a file's first few KiB.
    bool (*matchesContent)(ByteSpan head) = nullptr;
    bool (*matchesFolder)(const std::filesystem::path& folder, const std::vector<std::string>& subfolders) = nullptr;
    /// Must be quick: long work belongs in Shard::index(). The caches outlive the shards.
    Result<Contents> (*open)(const Source& source, ReadCaches& caches) = nullptr;
};

/// Where a folder holds several formats, the first of these is read.
std::span<const Format* const> registeredFormats();

}  // namespace loaderscope
