#pragma once

#include "core/datasets/formats/folders/folder_view.h"
#include "core/datasets/formats/shard.h"
#include "core/datasets/io/read_caches.h"

namespace loaderscope::inline datasets {

struct DataFile {
    std::filesystem::path path;
    FileStamp stamp;
};

/// What a path was found to name, before any reader has looked at it.
struct DatasetLocation {
    std::filesystem::path path;        ///< Where the data was found: the path that was given, or a folder below it.
    std::vector<DataFile> files;       ///< The format's own, in reading order. None is empty.
    std::vector<std::string> folders;  ///< The subfolders, if the path is a folder.
    std::vector<Error> problems;       ///< Shards that are missing or empty.
    OpenOptions options;
    std::vector<std::string> splits;  ///< Those that the names of files and folders show.
    std::string split;                ///< The one that the files belong to.
    std::filesystem::path givenPath;
    std::vector<std::string> mediaFiles;  ///< Where the path names pictures or sounds, those, and no `files`.
    Paths otherFiles;                     ///< In the folder or on the way to it, but not of the dataset.
    Paths otherFolders;                   ///< Likewise.
    bool isPartitioned = false;
};

/// What a reader makes of a location.
struct OpenedShards {
    std::vector<std::unique_ptr<Shard>> shards;  ///< One for each of the location's files, if it has any.
    std::vector<std::string> classes;
    /// For a format that has splits inside a file, where the location has none.
    std::vector<std::string> splits;
    std::string split;
    std::vector<DataFile> companions;  ///< Other files that samples are read from.
    std::vector<OpeningNote> notes;
    DeclaredFields declared;
    /// Where the reader takes only some of the location's folders, those.
    std::optional<std::vector<std::string>> usedFolders;
    bool findsItsFiles = false;  ///< The location's files only describe the samples, and are not shards.
};

/// Which of the formats in one folder is its dataset.
enum class Rank {
    Dataset,
    /// Such files often lie beside a dataset, as its labels, statistics or download. They yield to one, and to pictures
    /// that outnumber them.
    SideFile,
    LastResort,  ///< Such files lie anywhere, so they yield to all else, in subfolders too.
};

/// One dataset format.
struct Format {
    std::string_view name;         ///< "tfrecord"
    std::string_view title;        ///< "TFRecord"
    std::string_view description;  ///< For the list of what is supported.
    /// Decides where the content cannot, as when it is empty or damaged.
    bool (*matchesName)(std::string_view fileName) = nullptr;
    /// Given a file's first few KiB.
    bool (*matchesContent)(ByteSpan head) = nullptr;
    /// Must be quick: long work belongs in Shard::index(). The caches outlive the shards.
    Result<OpenedShards> (*open)(const DatasetLocation& source, ReadCaches& caches) = nullptr;
    /// In the place of matchesContent, for a format with no signature. It may read the file.
    bool (*matchesFile)(const std::filesystem::path& file, ByteSpan head) = nullptr;
    /// Picks out the files in a folder that the reader finds by itself, and that are not shards.
    bool (*isCompanion)(std::string_view fileName) = nullptr;
    Rank rank = Rank::Dataset;
    bool isText = false;
    /// For a format that shows in how a folder is laid out: its files there, of which it need not have any.
    std::optional<Paths> (*findInFolder)(const FolderView& view) = nullptr;
    /// The names of the shards, where a file in the folder lists them.
    std::optional<std::vector<std::string>> (*listedShards)(const std::filesystem::path& folder) = nullptr;

    bool isOftenSideFile() const { return rank != Rank::Dataset; }
};

std::span<const Format* const> registeredFormats();

}  // namespace loaderscope::inline datasets
