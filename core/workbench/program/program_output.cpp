#include "core/workbench/program/program_output.h"

#include "core/base/file.h"
#include "core/base/units.h"

namespace loaderscope::inline workbench {

std::filesystem::path outputPathFor(const std::filesystem::path& trace) {
    return std::filesystem::path(trace).replace_extension(".output.txt");
}

void ProgramOutput::look() {
    constexpr std::uint64_t keptBytes = 128 * KiB;
    const Result<File> file = File::openForReading(path_);
    const std::uint64_t size = file ? file->size().value_or(0) : 0;
    if (!file || (shown_ && size <= readBytes_)) return;
    if (size - readBytes_ > keptBytes) {
        readBytes_ = size - keptBytes;
        text_.clear();
    }
    Bytes added(size - readBytes_);
    added.resize(file->readUpTo(readBytes_, added).value_or(0));
    readBytes_ += added.size();
    for (const char letter : asText(added)) add(letter);
    // In large steps, since a view must then lay it all out again.
    if (text_.size() > 2 * keptBytes) text_.erase(0, text_.size() - keptBytes);
    shown_ = std::make_shared<const std::string>(text_);
}

void ProgramOutput::add(char letter) {
    if (escape_ == Escape::Begun) {
        escape_ = letter == '[' ? Escape::InSequence : Escape::None;
    } else if (escape_ == Escape::InSequence) {
        if (letter >= '@' || letter < ' ') escape_ = Escape::None;
    } else if (letter == '\x1b') {
        escape_ = Escape::Begun;
    } else if (letter == '\r') {
        hasReturned_ = true;
    } else if (letter == '\n' || letter == '\t' || static_cast<unsigned char>(letter) >= ' ') {
        if (std::exchange(hasReturned_, false) && letter != '\n') text_.erase(text_.rfind('\n') + 1);
        text_ += letter;
    }
}

}  // namespace loaderscope::inline workbench
