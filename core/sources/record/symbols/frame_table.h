#pragma once

#include "core/sources/record/symbols/source_folder.h"
#include "core/sources/record/symbols/symbolizer.h"
#include "core/trace/events/run_events.h"

#include <map>
#include <unordered_map>

namespace loaderscope::inline sources {

struct KnownFrame {
    StackFrame shown;
    std::string module;  ///< The name of the program or library; empty for Python.
    bool isCopyOrMoveConstructor = false;
    /// Loaderscope's own code, Python's machinery for importing, or the inside of PyTorch's GPU allocator.
    bool isPlumbing = false;
    bool isAutogradNode = false;  ///< It says which operation a backward pass is working on.
};

/// Each distinct frame of a recording, and whether it is the user's. Frames stay where they are.
class FrameTable {
public:
    /// `hookFolder` holds Loaderscope's own Python code.
    FrameTable(SourceFolder sources, std::filesystem::path hookFolder)
        : sources_(std::move(sources)), hookFolder_(std::move(hookFolder)) {}

    /// The call at that offset of the file, then the functions that it was inlined into.
    const std::vector<const KnownFrame*>& nativeFrames(const std::string& module, std::uint64_t fileOffset);
    const KnownFrame* pythonFrame(const std::string& file, std::uint32_t line, const std::string& function);
    /// Where the source that frames know by this name can be read; empty if it is not worth keeping.
    std::filesystem::path sourceOf(const std::string& shownPath) const;
    /// Returns the name that frames know the file by.
    std::string shownPathOf(const std::string& compiledPath) { return classify(compiledPath).shownPath; }

private:
    struct Source {
        std::string shownPath;
        bool isUser = false;
    };
    struct Module {
        Module(const std::filesystem::path& path, bool isUsers) : symbols(path, isUsers), isUser(isUsers) {}

        Symbolizer symbols;
        bool isUser;
        std::unordered_map<std::uint64_t, std::vector<const KnownFrame*>> calls;
    };

    const Source& classify(const std::string& compiledPath);
    const KnownFrame* intern(KnownFrame frame);

    SourceFolder sources_;
    std::filesystem::path hookFolder_;
    std::unordered_map<std::string, Source> files_;
    std::unordered_map<std::string, std::filesystem::path> readableSources_;
    std::map<std::string, Module> modules_;
    std::unordered_map<std::string, KnownFrame> frames_;
};

}  // namespace loaderscope::inline sources
