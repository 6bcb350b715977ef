#pragma once

#include "core/sources/record/event_out.h"
#include "core/sources/record/symbols/frame_table.h"

#include <set>

namespace loaderscope::inline sources {

/// Decides what a trace gets of the program's source, which may hold secrets.
class SourceFilePolicy {
public:
    SourceFilePolicy(const FrameTable& frames, const NewEventOut& out, bool keepsWholeFiles)
        : frames_(frames), out_(out), keepsWholeFiles_(keepsWholeFiles) {}

    /// The first time, writes the file's checksum or its whole text.
    void noteFile(const std::string& shownPath);
    /// Writes the line once, as it was when its file was noted, unless the whole file is in the trace.
    void keepLine(const std::string& shownPath, std::uint32_t line);

private:
    const FrameTable& frames_;
    const NewEventOut& out_;
    bool keepsWholeFiles_;
    std::map<std::string, std::string> texts_;
    std::set<std::pair<std::string, std::uint32_t>> keptLines_;
};

}  // namespace loaderscope::inline sources
