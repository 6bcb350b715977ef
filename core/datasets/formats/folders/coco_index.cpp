#include "core/datasets/formats/folders/coco_index.h"

#include "core/datasets/formats/tables/json_extents.h"
#include "core/datasets/formats/tables/text_syntax.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/text_window.h"
#include "core/datasets/opening/shard_names.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

class CocoScanner {
public:
    explicit CocoScanner(const StoredFile& file) : file_(file), window_(file) {}

    Result<CocoIndex> run() && {
        window_.extendTo(MiB);
        if (window_.text().starts_with(byteOrderMark)) window_.pass(byteOrderMark.size());
        if (!take('{')) return damaged("it does not start a JSON object with {");
        for (bool hasMore = true; hasMore;) {
            LS_TRY(scanMember());
            hasMore = take(',');
        }
        if (!take('}')) return damaged("a comma or a closing brace is missing");
        if (nextLetter() || window_.failure()) return damaged("more follows the end of its object");
        if (index_.pictures.empty()) {
            return fail({.cause = "it is empty of `images`, which a COCO file lists",
                         .fix = "open the file that has images, annotations and categories",
                         .kind = ErrorKind::Unsupported,
                         .file = file_.path()});
        }
        std::ranges::sort(index_.annotations, {},
                          [](const CocoIndex::Entry& entry) { return std::pair(entry.picture, entry.offsetBytes); });
        std::ranges::stable_sort(categories_, naturalLess, &Category::id);
        for (Category& category : categories_) {
            index_.labels.emplace(std::move(category.id), std::ssize(index_.classes));
            index_.classes.push_back(std::move(category.name));
        }
        return std::move(index_);
    }

private:
    struct Category {
        std::string id;
        std::string name;
    };

    tl::unexpected<Error> damaged(std::string_view detail) {
        const bool isCut = !nextLetter();
        Error error =
            window_.failure().value_or(Error{.cause = isCut ? "the file ends before its closing brace, as if cut short"
                                                            : fmt::format("it is not valid as a COCO file: {}", detail),
                                             .fix = "download or write this file again",
                                             .kind = ErrorKind::Damaged});
        error.file = file_.path();
        error.offsetBytes = file_.placeOf(window_.position());
        return fail(std::move(error));
    }

    /// Passes white space.
    std::optional<char> nextLetter() {
        for (;; window_.extendTo(MiB)) {
            window_.pass(std::min(window_.text().find_first_not_of(" \t\r\n\x1A"), window_.text().size()));
            if (!window_.text().empty()) return window_.text().front();
            if (window_.isLast()) return std::nullopt;
        }
    }

    bool take(char letter) {
        const bool isNext = nextLetter() == letter;
        if (isNext) window_.pass(1);
        return isNext;
    }

    /// The text of the value that comes next, which is not passed.
    Result<std::string_view> nextValue(char closer) {
        for (nextLetter();; window_.extendTo(std::max<std::size_t>(2 * window_.text().size(), MiB))) {
            const std::string_view text = window_.text();
            if (const std::size_t end = endOfJsonValue(text, closer); end != text.npos) return text.substr(0, end);
            if (text.size() > limits::sampleBytes / 2) return damaged("one value takes over 256 MiB, the limit");
            if (!window_.isLast()) continue;
            window_.pass(text.size());
            return damaged("");
        }
    }

    Result<void> scanMember() {
        nextLetter();
        if (window_.text().size() < 4 * KiB) window_.extendTo(MiB);
        std::string_view rest = window_.text();
        const std::optional<std::string> name(takeJsonName(rest));
        if (!name) return damaged("a member has no name");
        window_.pass(window_.text().size() - rest.size());
        if (!take('[')) {
            LS_ASSIGN(const std::string_view value, nextValue('}'));
            window_.pass(value.size());
            return {};
        }
        for (bool hasMore = nextLetter() != ']'; hasMore; hasMore = take(',')) {
            LS_ASSIGN(const std::string_view element, nextValue(']'));
            LS_TRY(addElement(*name, element));
            window_.pass(element.size());
        }
        if (!take(']')) return damaged("a closing bracket is missing");
        return {};
    }

    Result<void> addElement(std::string_view list, std::string_view element) {
        if (list == "categories") return addCategory(element);
        if (list != "images" && list != "annotations") return {};
        const bool isPicture = list == "images";
        const std::string_view id = jsonMemberOf(element, isPicture ? "id" : "image_id");
        if (id.empty()) return damaged(isPicture ? "an image has no `id`" : "an annotation has no `image_id`");
        if (index_.pictures.size() + index_.annotations.size() == limits::cocoEntries)
            return damaged(
                fmt::format("it has over {} images and annotations, the limit", formatCount(limits::cocoEntries)));
        if (!isPicture && index_.annotations.empty()) index_.firstAnnotation = element;
        (isPicture ? index_.pictures : index_.annotations)
            .push_back({std::hash<std::string_view>()(id), window_.position(), element.size()});
        return {};
    }

    Result<void> addCategory(std::string_view element) {
        const std::vector<Field> fields = decodeJsonObject(element, "category").value_or(std::vector<Field>());
        const auto name = std::ranges::find(fields, "name", &Field::name);
        const std::string_view id = jsonMemberOf(element, "id");
        if (name == fields.end() || id.empty()) return damaged("a category lacks its `id` or its `name`");
        if (categories_.size() == limits::fieldsPerSample) return damaged("it has over 100,000 categories, the limit");
        const bool isText = name->dtype == DType::String;
        categories_.push_back(
            {std::string(id), std::string(isText ? asText(name->data) : jsonMemberOf(element, "name"))});
        return {};
    }

    const StoredFile& file_;
    TextWindow window_;
    CocoIndex index_;
    std::vector<Category> categories_;
};

}  // namespace

Result<CocoIndex> CocoIndex::scan(const StoredFile& file) {
    return CocoScanner(file).run();
}

std::span<const CocoIndex::Entry> CocoIndex::annotationsOf(const Entry& picture) const {
    return std::ranges::equal_range(annotations, picture.picture, {}, &Entry::picture);
}

}  // namespace loaderscope::inline datasets
