#include "core/record/stack_table.h"

#include "core/base/units.h"
#include "core/events/event.h"
#include "core/events/field_codec.h"
#include "core/trace/trace_writer.h"

namespace loaderscope {
namespace {

constexpr std::uint64_t maxSourceBytes = 2 * MiB;

bool isAnnotation(const CodePlace& place) {
    return place.function.text.starts_with("loaderscope::annotate::") || place.file.ends_with("/annotate.hpp");
}

bool isInstalled(const std::string& path) {
    return path.starts_with("/usr/") || path.find("/site-packages/") != std::string::npos;
}

/// The part of `path` after the folder; empty if it lies elsewhere.
std::string partAfter(const std::filesystem::path& folder, const std::string& path) {
    if (folder.empty()) return {};
    const std::string marker = "/" / folder / "";
    const std::size_t at = folder.is_absolute() ? path.rfind(marker, 0) : path.rfind(marker);
    return at == std::string::npos ? "" : path.substr(at + marker.size());
}

}  // namespace

StackId StackTable::define(std::span<const std::uint64_t> returnAddresses, Symbolizer& symbols, bool makesCopy) {
    std::vector<StackFrame> frames;
    for (const std::uint64_t address : returnAddresses) {
        for (const CodePlace& place : symbols.callsAt(address)) {
            if (isAnnotation(place) || (frames.empty() && makesCopy && place.function.isCopyOrMoveConstructor))
                continue;
            const Source& source = sourceOf(place.file);
            frames.push_back({source.shownPath, place.line, place.function.text, source.isUser});
        }
        // What lies beyond is the C library's start-up.
        if (!frames.empty() && frames.back().function == "main") break;
    }
    if (frames.empty()) return StackId::None;

    std::string key;
    FieldWriter(key).write(frames);
    const auto [entry, isNew] = stacks_.try_emplace(std::move(key), static_cast<StackId>(stacks_.size() + 1));
    if (isNew) trace_.append(Event({}, event::StackDefined{entry->second, std::move(frames)}));
    return entry->second;
}

const StackTable::Source& StackTable::sourceOf(const std::string& compiledPath) {
    const auto [entry, isNew] = files_.try_emplace(compiledPath, Source{compiledPath});
    Source& source = entry->second;
    if (!isNew || compiledPath.empty()) return source;

    const std::string relative = partAfter(sources_.compiledAs, compiledPath);
    if (relative.empty() && isInstalled(compiledPath)) return source;
    if (!relative.empty()) source.shownPath = relative;
    const Result<Bytes> text = readWholeFile(sources_.path / source.shownPath, maxSourceBytes);
    if (text) trace_.append(Event({}, event::SourceFileKept{source.shownPath, std::string(asText(*text))}));
    // Outside the folder, a file that is not there was compiled on someone else's machine.
    source.isUser = relative.empty()
                        ? text.has_value()
                        : sources_.library.empty() || !relative.starts_with((sources_.library / "").string());
    return source;
}

}  // namespace loaderscope
