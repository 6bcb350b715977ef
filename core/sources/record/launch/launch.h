#pragma once

#include "core/base/result.h"
#include "core/sources/record/symbols/source_folder.h"
#include "core/trace/events/run_events.h"

namespace loaderscope::inline sources {

/// How a program that knows nothing of Loaderscope is watched: through the preload library and the Python hook.
struct Injection {
    bool allAllocations = false;  ///< Otherwise blocks of 4 KiB and more.
    bool guardsAliases = true;
    bool startsPaused = false;  ///< It is held at its first batch, for a window that is to come.
    bool keepsContents = false;
    /// The program is our parent, and runs already. It loads a library that sees only what the hook tells it.
    bool isForBlock = false;
};

struct RecordedProgram {
    std::vector<std::string> command;
    std::vector<std::string> environment;  ///< NAME=VALUE entries to add to ours.
    SourceFolder sources;
    std::string mainSource;  ///< If set, this file of `sources` is kept even if no frame names it.
    /// Whether the trace gets the whole of each source file that a stack names, and not only its checksum.
    bool keepsSource = false;
    /// What the trace says it is. The evidence is filled in from what the program turns out to log.
    event::SourceDeclared source;
    std::optional<Injection> injection;  ///< Without it, only the program's own annotations are recorded.

    bool isBlock() const { return injection && injection->isForBlock; }
};

/// loaderscope-DATE-TIME.lstrace, under a name that nothing in the folder has.
std::filesystem::path freshTracePath(const std::filesystem::path& folder);

/// With the packages that its command makes the user's own.
SourceFolder sourcesOf(const RecordedProgram& program);

/// Holds sitecustomize.py.
std::filesystem::path hookFolder();

/// The NAME=VALUE entries that make the program log into that folder.
Result<std::vector<std::string>> environmentFor(const RecordedProgram& program, const std::filesystem::path& logFolder);

}  // namespace loaderscope::inline sources
