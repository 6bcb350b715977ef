#include "core/sources/record/symbols/source_file_policy.h"

#include "core/base/checksum.h"
#include "core/base/file.h"
#include "core/base/line_of_text.h"
#include "core/base/units.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline sources {

void SourceFilePolicy::noteFile(const std::string& shownPath) {
    constexpr std::uint64_t maxSourceBytes = 2 * MiB;
    const std::filesystem::path path = frames_.sourceOf(shownPath);
    if (path.empty() || !texts_.try_emplace(shownPath).second) return;
    const Result<Bytes> text = readWholeFile(path, maxSourceBytes);
    if (!text) return;
    if (keepsWholeFiles_) return out_(Event({}, event::SourceFileKept{shownPath, std::string(asText(*text))}));
    texts_[shownPath] = asText(*text);
    out_(Event({}, event::SourceFileSeen{shownPath, text->size(), crc32c(*text)}));
}

void SourceFilePolicy::keepLine(const std::string& shownPath, std::uint32_t line) {
    const auto text = texts_.find(shownPath);
    if (text == texts_.end() || !keptLines_.emplace(shownPath, line).second) return;
    if (const std::string_view kept = lineOfText(text->second, line); !kept.empty())
        out_(Event({}, event::SourceLineKept{shownPath, line, std::string(kept)}));
}

}  // namespace loaderscope::inline sources
