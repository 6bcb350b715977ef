#pragma once

#include "core/datasets/open_options.h"
#include "core/trace/events/fields.h"

#include <filesystem>
#include <vector>

namespace loaderscope::inline datasets {

/// Something that opening has guessed, or has left out. It is no problem.
struct OpeningNote {
    enum class Kind { Guessed, LeftOut };
    /// Another way to read the same path.
    struct Alternative {
        std::string label;  ///< "Read the first row as a sample"
        OpenOptions options;
    };

    Kind kind = Kind::LeftOut;
    std::string message;  ///< Clauses like an Error's cause and fix.
    std::string fix;
    std::string file;
    std::optional<Alternative> alternative;

    LOADERSCOPE_FIELDS(kind, message, fix, file)
};

/// The notes that come to light only as a dataset is indexed. Those of its shards add up.
class IndexNotes {
public:
    /// A file that no sample is read from. One that only describes the dataset does not count.
    void leaveOut(std::string_view path);
    /// Of notes that say the same, the first is kept.
    void add(OpeningNote note);
    void merge(const IndexNotes& other);

    /// `opening` are the notes that were known at once, which come first.
    std::vector<OpeningNote> after(std::vector<OpeningNote> opening, const std::filesystem::path& dataset) const;

private:
    std::uint64_t leftOut_ = 0;
    std::vector<std::string> firstLeftOut_;
    std::vector<OpeningNote> others_;

public:
    LOADERSCOPE_FIELDS(leftOut_, firstLeftOut_, others_)
};

/// "a, b and c", or for a long list its first few "and 12 more". `count` is of all, if `names` are only the first.
std::string someOf(const std::vector<std::string>& names, std::uint64_t count = 0);

}  // namespace loaderscope::inline datasets
