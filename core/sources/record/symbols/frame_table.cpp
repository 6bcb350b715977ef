#include "core/sources/record/symbols/frame_table.h"

#include "core/sources/record/symbols/cell_copies.h"
#include "core/trace/events/frame_marks.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline sources {
namespace {

/// /usr as a whole would be too much: container images often keep the user's code in /usr/src.
bool isInstalled(std::string_view path) {
    constexpr std::string_view folders[] = {
        "/usr/include/",   "/usr/lib",        "/usr/bin/", "/usr/share/", "/usr/local/include/",
        "/usr/local/lib/", "/usr/local/cuda", "/lib/",     "/lib64/"};
    constexpr std::string_view parts[] = {"/site-packages/", "/dist-packages/", "/lib/python3",  "/include/c++/",
                                          "/include/torch/", "/include/ATen/",  "/include/c10/", "/libtorch/lib/",
                                          "/bin/python",     "/bin/torchrun",   "/libpython3",   "/conda/lib/"};
    return std::ranges::any_of(folders, [&](std::string_view folder) { return path.starts_with(folder); }) ||
           std::ranges::any_of(parts, [&](std::string_view part) { return path.find(part) != path.npos; });
}

/// Templates of these end up in the user's own program, where without lines only their names tell them apart.
bool isLibraryFunction(std::string_view name) {
    constexpr std::string_view scopes[] = {"std::", "__gnu_cxx::", "torch::", "at::", "c10::", "_"};
    return std::ranges::any_of(scopes, [&](std::string_view scope) { return name.starts_with(scope); });
}

/// The public headers are compiled into the user's own program, with or without lines.
bool isAnnotation(std::string_view function, std::string_view file, std::string_view module) {
    constexpr std::string_view headers[] = {"/annotate.hpp", "loaderscope/forwarding.h", "loaderscope/libtorch.hpp"};
    return function.starts_with("loaderscope::annotate::") || function.starts_with("loaderscope::libtorch::") ||
           (function.starts_with("ls_") && file.empty()) || module.starts_with("libloaderscope-annotate.") ||
           std::ranges::any_of(headers, [&](std::string_view header) { return file.ends_with(header); });
}

bool isAutogradNode(std::string_view function) {
    return function.starts_with("torch::autograd::") && function.ends_with("::apply");
}

/// The part of `path` after the folder; empty if it lies elsewhere.
std::string partAfter(const std::filesystem::path& folder, const std::string& path) {
    if (folder.empty()) return {};
    const std::string marker = "/" / folder / "";
    const std::size_t at = folder.is_absolute() ? path.rfind(marker, 0) : path.rfind(marker);
    return at == std::string::npos ? "" : path.substr(at + marker.size());
}

}  // namespace

const std::vector<const KnownFrame*>& FrameTable::nativeFrames(const std::string& path, std::uint64_t fileOffset) {
    auto known = modules_.find(path);
    if (known == modules_.end()) {
        const bool isUsers = !isInstalled(path) || !partAfter(sources_.programs, path).empty();
        known = modules_.try_emplace(path, path, isUsers).first;
    }
    Module& module = known->second;
    std::vector<const KnownFrame*>& frames = module.calls[fileOffset];
    if (!frames.empty()) return frames;

    const std::string name = std::filesystem::path(path).filename();
    for (const CodePlace& place : module.symbols.callsAt(fileOffset)) {
        const std::string& function = place.function.text;
        const Source& source = classify(place.file);
        const bool isUnnamedUsers =
            place.file.empty() && module.isUser && !name.starts_with("lib") && !isLibraryFunction(function);
        frames.push_back(intern({.shown = {source.shownPath, place.line, function, source.isUser || isUnnamedUsers},
                                 .module = name,
                                 .isCopyOrMoveConstructor = place.function.isCopyOrMoveConstructor,
                                 .isPlumbing = isAnnotation(function, place.file, name) ||
                                               function.starts_with("c10::cuda::CUDACachingAllocator::"),
                                 .isAutogradNode = isAutogradNode(function)}));
    }
    return frames;
}

const KnownFrame* FrameTable::pythonFrame(const std::string& file, std::uint32_t line, const std::string& function) {
    if (file.starts_with("<frozen importlib") && function == "_find_and_load")
        return intern({{.function = frame_mark::importing}});
    const bool isPlumbing = file.starts_with("<frozen importlib") || file == "<shim>" || file.empty() ||
                            !partAfter(hookFolder_, file).empty();
    if (isPlumbing) return intern({.isPlumbing = true});
    // A notebook's cell or a program on standard input has no file, but is the user's all the same.
    const bool isTyped = file == "<stdin>" || file.find("ipykernel_") != std::string::npos;
    const Source& source = classify(file);
    return intern({{source.shownPath, line, function, source.isUser || isTyped}});
}

const KnownFrame* FrameTable::intern(KnownFrame frame) {
    std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", frame.shown.file, frame.shown.line, frame.shown.function,
                                  frame.module, frame.isCopyOrMoveConstructor);
    return &frames_.try_emplace(std::move(key), std::move(frame)).first->second;
}

std::filesystem::path FrameTable::sourceOf(const std::string& shownPath) const {
    const auto found = readableSources_.find(shownPath);
    return found == readableSources_.end() ? std::filesystem::path() : found->second;
}

const FrameTable::Source& FrameTable::classify(const std::string& compiledPath) {
    const auto [entry, isNew] = files_.try_emplace(compiledPath, Source{compiledPath});
    Source& source = entry->second;
    if (!isNew || compiledPath.empty()) return source;
    if (const auto cell = sources_.cells.find(compiledPath); cell != sources_.cells.end()) {
        readableSources_.emplace(cell->second.name, keepCellCopy(cell->second.text));
        return source = {cell->second.name, true};
    }

    const std::string relative = partAfter(sources_.compiledAs, compiledPath);
    const bool isOwn = std::ranges::any_of(sources_.ownPackages, [&](const std::string& package) {
        return compiledPath.find("-packages/" + package + '/') != std::string::npos ||
               compiledPath.ends_with("-packages/" + package + ".py");
    });
    if (relative.empty() && !isOwn && isInstalled(compiledPath)) return source;
    if (!relative.empty()) source.shownPath = relative;
    const std::filesystem::path path = sources_.path / source.shownPath;
    std::error_code failure;
    const bool isThere = std::filesystem::is_regular_file(path, failure);
    if (isThere) readableSources_.emplace(source.shownPath, path);
    // Outside the folder, a file that is not there was compiled on someone else's machine.
    source.isUser = relative.empty()
                        ? isThere
                        : sources_.library.empty() || !relative.starts_with((sources_.library / "").string());
    return source;
}

}  // namespace loaderscope::inline sources
