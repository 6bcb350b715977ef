#pragma once

#include "core/analysis/inspection.h"
#include "core/state/catalog.h"

#include <filesystem>
#include <memory>

namespace loaderscope {

struct SourceText {
    std::shared_ptr<const std::string> text;  ///< Null if there is none to show.
    bool isFromDisk = false;                  ///< So it may have changed since the run.
};

/// The source files that stacks name: as the trace kept them, or else as they are on this machine.
class SourceShelf {
public:
    const SourceText& find(const Catalog& catalog, const std::string& file);
    /// Each stack shows the source around `chosen`, if that is one of its frames. Returns whether any does.
    bool illustrate(Inspection& inspection, const Catalog& catalog, const std::optional<SourcePlace>& chosen);

private:
    std::map<std::string, SourceText> texts_;
};

/// The folder that the trace's relative paths start from.
std::filesystem::path sourceFolderOf(const Catalog& catalog, const std::filesystem::path& trace);

}  // namespace loaderscope
