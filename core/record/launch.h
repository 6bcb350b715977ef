#pragma once

#include "core/base/launcher.h"
#include "core/base/result.h"
#include "core/events/run_events.h"
#include "core/record/source_folder.h"

namespace loaderscope {

/// How a program that knows nothing of Loaderscope is watched: through the preload library and the Python hook.
struct Injection {
    bool allAllocations = false;  ///< Otherwise blocks of 4 KiB and more.
    bool guardsAliases = true;
    bool startsPaused = false;  ///< It is held at its first batch, for a window that is to come.
    bool keepsContents = false;
};

struct RecordedProgram {
    std::vector<std::string> command;
    std::vector<std::string> environment;  ///< NAME=VALUE entries to add to ours.
    SourceFolder sources;
    std::string mainSource;  ///< If set, this file of `sources` is kept even if no frame names it.
    /// What the trace says it is. The evidence is filled in from what the program turns out to log.
    event::SourceDeclared source;
    std::optional<Injection> injection;  ///< Without it, only the program's own annotations are recorded.
};

/// "python train.py", without folders or options.
std::string titleOfCommand(const std::vector<std::string>& command);

/// loaderscope-DATE-TIME.lstrace, under a name that nothing in the folder has.
std::filesystem::path freshTracePath(const std::filesystem::path& folder);

/// Where a launcher starts the recorder more than once, or torchrun is to span several machines: what tells this
/// recording from the others, as in "rank3" or "node1".
struct RunPartName {
    std::string name;
    std::optional<LauncherTask> task;
};
std::optional<RunPartName> partOfRun(const std::vector<std::string>& command);

/// Holds sitecustomize.py.
std::filesystem::path hookFolder();

/// The NAME=VALUE entries that make the program log into that folder.
Result<std::vector<std::string>> environmentFor(const RecordedProgram& program, const std::filesystem::path& logFolder);

/// Present if the command starts Python in a way that skips the hook.
std::optional<event::EvidenceMissed> whyHookIsSkipped(const std::vector<std::string>& command);

}  // namespace loaderscope
