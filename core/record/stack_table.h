#pragma once

#include "core/events/run_events.h"
#include "core/record/source_folder.h"
#include "core/record/symbolizer.h"

#include <span>

namespace loaderscope {

class TraceWriter;

/// Writes each distinct stack, and each source file that one names, into a trace once.
class StackTable {
public:
    StackTable(SourceFolder sources, TraceWriter& trace) : sources_(std::move(sources)), trace_(trace) {}

    /// Leaves out the annotation header's own frames. For an object's copy it leaves out the copy constructors too,
    /// which say nothing of who asked for it.
    StackId define(std::span<const std::uint64_t> returnAddresses, Symbolizer& symbols, bool makesCopy);
    /// Returns the name that frames know the file by.
    std::string keepSource(const std::string& compiledPath) { return sourceOf(compiledPath).shownPath; }

private:
    struct Source {
        std::string shownPath;
        bool isUser = false;
    };

    const Source& sourceOf(const std::string& compiledPath);

    SourceFolder sources_;
    TraceWriter& trace_;
    std::map<std::string, Source> files_;
    std::map<std::string, StackId> stacks_;  ///< By their encoded frames.
};

}  // namespace loaderscope
