#pragma once

#include "core/trace/state/catalog.h"
#include "core/views/inspector/inspection.h"
#include "core/workbench/builders/source_listing.h"

#include <filesystem>
#include <memory>

namespace loaderscope::inline workbench {

/// The source files that stacks name: as the trace kept them, or else from this machine's disk if they are unchanged,
/// or else the few lines that the trace has. What is read from disk stays here, out of the reach of saving and exports.
class SourceFiles {
public:
    /// `folder` is where relative paths start from.
    explicit SourceFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

    const std::filesystem::path& folder() const { return folder_; }
    /// Null if there is nothing to show or to say.
    std::shared_ptr<const SourceListing> find(const Catalog& catalog, const std::string& file);
    /// Each stack shows the source around `chosen`, if that is one of its frames. Returns whether any does.
    bool illustrate(Inspection& inspection, const Catalog& catalog, const std::optional<SourcePlace>& chosen);

private:
    struct Entry {
        std::size_t factsInTrace = 0;  ///< As it was made. A growing trace gains more.
        std::shared_ptr<const SourceListing> listing;
    };

    std::filesystem::path folder_;
    std::map<std::string, Entry> entries_;
};

/// The folder that the trace's relative paths start from.
std::filesystem::path sourceFolderOf(const Catalog& catalog, const std::filesystem::path& trace);

}  // namespace loaderscope::inline workbench
