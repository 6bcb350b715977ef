#include "core/datasets/formats/tables/text_shard.h"

#include "core/datasets/formats/tables/manifest.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/index_cache.h"
#include "core/datasets/io/text_window.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/shard_names.h"

#include <fmt/format.h>
#include <set>

namespace loaderscope::inline datasets {
namespace {

/// A smaller file is scanned about as quickly as its index would load.
constexpr std::uint64_t leastCachedTextBytes = 4 * MiB;

std::optional<Error> explainUnreadableText(const TextFormat& format, ByteSpan head, const OpenOptions& options) {
    if (auto placeholder = explainPlaceholder(head)) return placeholder;
    if (options.encoding) return std::nullopt;
    const std::string text = textOfHead(head);
    const bool isWide = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
                        (text.size() >= 4 && (text[0] == 0) != (text[1] == 0) && (text[0] == 0) == (text[2] == 0) &&
                         (text[1] == 0) == (text[3] == 0));
    if (isWide) {
        return Error{.cause = "the text is UTF-16 or UTF-32, not UTF-8",
                     .fix = "give --encoding utf-16 or utf-32, or save it as UTF-8",
                     .kind = ErrorKind::Unsupported};
    }
    if (text.find('\0') != std::string::npos) {
        if (auto foreign = explainForeignFile(asBytes(text))) return foreign;
    }
    return format.explainOtherText ? format.explainOtherText(text) : std::nullopt;
}

class TextShard final : public Shard {
public:
    TextShard(const TextFormat& format, DataFile file, std::shared_ptr<const OpenOptions> options, ReadCaches& caches)
        : format_(format), file_(std::move(file)), options_(std::move(options)), caches_(caches),
          syntax_(format.syntaxOf(file_.path, *options_)) {}

    /// Reads the file's start, once, to tell whether it is such text and how it is stored.
    Result<void> openStored() {
        if (stored_) return {};
        LS_ASSIGN(const Bytes head, readHeadToDetect(file_.path));
        if (auto unreadable = explainUnreadableText(format_, head, *options_)) return fail(std::move(*unreadable));
        stored_.emplace(file_.path, Storage{detectSignedCompression(head), options_->encoding.value_or("")}, caches_);
        return {};
    }

    /// Null if the file cannot be read, which index() reports.
    const TextSyntax* learnedSyntax() { return openStored() && learn() ? syntax_.get() : nullptr; }

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        if (const Result<void> opened = openStored(); !opened) return {opened.error()};
        const IndexCache cache(file_.path, file_.stamp, indexName());
        const bool isCached = file_.stamp.sizeBytes >= leastCachedTextBytes;
        if (auto cached = isCached ? cache.load() : std::nullopt) {
            bounds_ = std::move(*cached);
            publish(bounds_.size() - 1, 1);
            return {};
        }
        // A damaged file is not cached, so that its problem is found each time.
        if (auto scanned = scan(publish, stop); !scanned) return {std::move(scanned.error())};
        if (isCached && !stop.stop_requested()) cache.store(bounds_);
        return {};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes row, readRow(sample));
        return syntax_->decode(asText(row));
    }

    SampleOrigin locate(std::uint64_t sample) const override {
        const auto [begin, end] = boundsOf(sample);
        return {file_.path, stored_->placeOf(begin), end - begin};
    }

    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override {
        const auto [begin, end] = boundsOf(sample);
        Bytes bytes(std::min({end - begin, limitBytes, limits::sampleBytes}));
        LS_TRY(stored_->readExactly(begin, bytes));
        return bytes;
    }

    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes row, readRow(sample));
        return syntax_->framing(asText(row));
    }

private:
    /// It names all that the rows' bounds depend on.
    std::string indexName() const {
        constexpr int guessesRevision = 2;
        const std::string facts = fmt::format("{}/{}", guessesRevision, options_->textKey());
        return fmt::format("{:x}.{}", std::hash<std::string>()(facts), format_.name);
    }

    /// Moves the window past what precedes the samples, and says where that is.
    Result<std::uint64_t> learnFrom(TextWindow& window) const {
        window.extendTo(syntax_->headBytes());
        if (window.text().starts_with(byteOrderMark)) window.pass(byteOrderMark.size());
        const auto start = syntax_->learn(window.text(), window.reachesEnd());
        if (!start) return fail(window.failure().value_or(start.error()));
        window.pass(*start);
        return window.position();
    }

    Result<std::uint64_t> learn() const {
        std::call_once(learning_, [this] {
            TextWindow window(*stored_);
            learned_ = learnFrom(window);
        });
        return learned_;
    }

    std::pair<std::uint64_t, std::uint64_t> boundsOf(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        return {bounds_[sample], bounds_[sample + 1]};
    }

    Result<Bytes> readRow(std::uint64_t sample) const {
        // With a cached index this is put off until now, so that many shards reopen quickly.
        LS_TRY(learn());
        return readStored(sample, limits::sampleBytes);
    }

    /// Notes the start of each row that ends in the window. Returns whether there may be more.
    Result<bool> scanWindow(TextWindow& window, std::vector<std::uint64_t>& starts) const {
        const std::uint64_t groupEnd = window.position() + MiB;
        while (window.position() < groupEnd) {
            const std::string_view text = window.text();
            const TextRow row = syntax_->firstRow(text, window.reachesEnd());
            if (!row.isEnded && !window.isLast()) {
                if (text.size() > limits::sampleBytes) {
                    return fail({.cause = fmt::format("a row does not end within {}, the limit for one sample",
                                                      formatBytes(limits::sampleBytes)),
                                 .fix = "look for a quote that is not closed, or store the data as smaller samples",
                                 .kind = ErrorKind::Unsupported});
                }
                window.extendTo(std::clamp<std::size_t>(2 * text.size(), MiB, limits::sampleBytes + 1));
                continue;
            }
            if (!row.isEnded && window.failure()) return fail(*window.failure());
            if (!row.isEnded && !row.isBlank) LS_TRY(requireWholeRow(text));
            if (!row.isBlank) starts.push_back(window.position());
            window.pass(row.sizeBytes);
            if (row.isEnded) continue;
            if (syntax_->mayEndWith(text)) return false;
            return fail({.cause = "the file ends before its closing bracket, as if cut short",
                         .fix = "download or write this file again; the rows before this place still read",
                         .kind = ErrorKind::Damaged});
        }
        return true;
    }

    Result<void> requireWholeRow(std::string_view lastRow) const {
        const auto fields = syntax_->decode(lastRow);
        if (fields || fields.error().kind != ErrorKind::Damaged) return {};
        return fail({.cause = fmt::format("the file ends inside a row, as if cut short: {}", fields.error().cause),
                     .fix = "download or write this file again; the rows before this one still read",
                     .kind = ErrorKind::Damaged});
    }

    Result<void> scan(const Publish& publish, const std::stop_token& stop) {
        TextWindow window(*stored_);
        std::call_once(learning_, [&] { learned_ = learnFrom(window); });
        LS_ASSIGN(const std::uint64_t start, Result<std::uint64_t>(learned_));
        if (window.position() < start) {
            window.extendTo(start);
            window.pass(std::min(start, window.text().size()));
        }

        Result<bool> hasMore = true;
        std::vector<std::uint64_t> starts;
        while (hasMore == true && !stop.stop_requested()) {
            starts.clear();
            hasMore = scanWindow(window, starts);
            if (hasMore == true && bounds_.size() > limits::spareCompressedRecords + window.consumedBytes()) {
                hasMore = fail({.cause = "the file inflates to more rows than it has bytes, which is over the limit",
                                .fix = "if it is real data, decompress it and open that",
                                .kind = ErrorKind::Unsupported});
            }
            // A row reaches to the next one's start, so the last so far waits for that.
            if (hasMore != true) starts.push_back(window.position());
            {
                const std::scoped_lock lock(mutex_);
                bounds_.insert(bounds_.end(), starts.begin(), starts.end());
                if (hasMore != true) bounds_.shrink_to_fit();
            }
            publish(std::max<std::size_t>(bounds_.size(), 1) - 1,
                    static_cast<double>(window.consumedBytes()) / static_cast<double>(file_.stamp.sizeBytes));
        }
        if (!hasMore) {
            Error& problem = hasMore.error();
            if (stored_->isCompressed())
                problem.cause += fmt::format(" (after {})", formatCount(bounds_.size() - 1, "whole row"));
            else
                problem.offsetBytes = window.position();
            return fail(std::move(problem));
        }
        if (bounds_.size() > 1 || stop.stop_requested()) return {};
        return fail(
            {.cause = "the file is empty of rows of data", .fix = "write it again", .kind = ErrorKind::Damaged});
    }

    const TextFormat& format_;
    const DataFile file_;
    const std::shared_ptr<const OpenOptions> options_;
    ReadCaches& caches_;
    const std::unique_ptr<TextSyntax> syntax_;
    std::optional<StoredFile> stored_;  ///< Set before any sample is published.
    mutable std::once_flag learning_;
    mutable Result<std::uint64_t> learned_;  ///< Where the samples start.
    mutable std::mutex mutex_;
    /// Row i lies from bound i to bound i + 1. Only the indexing thread writes it, so that one reads it unlocked.
    std::vector<std::uint64_t> bounds_;
};

/// Features and labels, say, are not shards of one table. Files that are named alike are taken to be alike.
Result<void> requireSameColumns(const DatasetLocation& source, std::span<const std::unique_ptr<TextShard>> shards) {
    constexpr std::size_t mostCompared = 16;
    std::set<std::string> patterns;
    std::optional<std::pair<std::string, std::set<std::string>>> first;
    for (std::size_t at = 0; at < shards.size() && patterns.size() < mostCompared; ++at) {
        const std::string name = source.files[at].path.filename();
        const TextSyntax* syntax = patterns.insert(namePattern(name)).second ? shards[at]->learnedSyntax() : nullptr;
        if (!syntax) continue;
        const std::vector<std::string> columns = syntax->columns();
        const std::set<std::string> names(columns.begin(), columns.end());
        if (!first) first.emplace(name, names);
        if (first->second == names) continue;
        return fail(
            {.cause = fmt::format(
                 "{} and {} are not shards of one table: the first has the columns {}, and the second {}", first->first,
                 name, someOf({first->second.begin(), first->second.end()}), someOf({names.begin(), names.end()})),
             .fix = "open one of the files; if they have no header, give --header no",
             .kind = ErrorKind::Unsupported,
             .file = source.path});
    }
    return {};
}

}  // namespace

std::string textOfHead(ByteSpan head, std::size_t mostInflatedBytes) {
    std::string text(detectSignedCompression(head) != Compression::None ? asText(inflateHead(head, mostInflatedBytes))
                                                                        : asText(head));
    if (text.starts_with(byteOrderMark)) text.erase(0, byteOrderMark.size());
    return text;
}

Result<OpenedShards> openTextFiles(const TextFormat& format, const DatasetLocation& source, ReadCaches& caches) {
    if (source.options.encoding) LS_TRY(makeTranscoder({}, *source.options.encoding));
    const auto options = std::make_shared<const OpenOptions>(source.options);
    std::vector<std::unique_ptr<TextShard>> shards;
    shards.reserve(source.files.size());
    for (const DataFile& file : source.files)
        shards.push_back(std::make_unique<TextShard>(format, file, options, caches));
    if (shards.size() == 1) {
        if (Result<void> opened = shards.front()->openStored(); !opened) {
            opened.error().file = source.files.front().path;
            return fail(std::move(opened.error()));
        }
    }
    OpenedShards contents;
    if (format.hasColumns && !shards.empty()) {
        LS_TRY(requireSameColumns(source, shards));
        // Shards are alike, so the first speaks for all.
        if (const TextSyntax* syntax = shards.front()->learnedSyntax()) contents.notes = syntax->notes();
        for (OpeningNote& note : contents.notes) note.file = source.files.front().path;
    }
    for (std::size_t at = 0; at < shards.size(); ++at)
        contents.shards.push_back(withListedMedia(std::move(shards[at]), source.files[at].path, at == 0));
    return contents;
}

}  // namespace loaderscope::inline datasets
