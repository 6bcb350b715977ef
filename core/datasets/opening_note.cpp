#include "core/datasets/opening_note.h"

#include "core/base/units.h"
#include "core/datasets/opening/foreign_files.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t mostNamedInList = 8;

}  // namespace

void IndexNotes::leaveOut(std::string_view path) {
    if (isAboutDataset(path.substr(path.rfind('/') + 1))) return;
    if (leftOut_++ <= mostNamedInList) firstLeftOut_.emplace_back(path);
}

void IndexNotes::add(OpeningNote note) {
    if (std::ranges::count(others_, note.message, &OpeningNote::message) == 0) others_.push_back(std::move(note));
}

void IndexNotes::merge(const IndexNotes& other) {
    leftOut_ += other.leftOut_;
    for (const std::string& path : other.firstLeftOut_)
        if (firstLeftOut_.size() <= mostNamedInList) firstLeftOut_.push_back(path);
    for (const OpeningNote& note : other.others_) add(note);
}

std::vector<OpeningNote> IndexNotes::after(std::vector<OpeningNote> opening,
                                           const std::filesystem::path& dataset) const {
    if (leftOut_ > 0) {
        opening.push_back(
            {.message = fmt::format("{} left out, being part of no sample: {}",
                                    formatCount(leftOut_, "file is", "files are"), someOf(firstLeftOut_, leftOut_)),
             .fix = "if one is meant as data, check its name, its folder and what should refer to it",
             .file = dataset});
    }
    opening.insert(opening.end(), others_.begin(), others_.end());
    return opening;
}

std::string someOf(const std::vector<std::string>& names, std::uint64_t count) {
    count = std::max(count, names.size());
    if (names.size() < 2) return names.empty() ? "" : names.front();
    const bool isCut = count > mostNamedInList + 1;
    const std::span named = std::span(names).first(std::min(mostNamedInList, names.size() - 1));
    return fmt::format("{} and {}", fmt::join(named, ", "),
                       isCut ? formatCount(count - named.size()) + " more" : names.back());
}

}  // namespace loaderscope::inline datasets
