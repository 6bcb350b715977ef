#include "core/sources/snapshot/opening.h"

#include "core/base/bytes.h"
#include "core/findings/rule_set.h"
#include "core/sources/snapshot/importer.h"
#include "core/trace/events/relay.h"
#include "core/trace/file/trace_writer.h"

#include <algorithm>
#include <array>

namespace loaderscope::inline sources {
namespace {

/// The first bytes of a file, or none.
std::string headOfFile(const std::filesystem::path& path) {
    std::array<std::byte, 512> head{};
    const Result<File> file = File::openForReading(path);
    return file ? std::string(asText(std::span(head).first(file->readUpTo(0, head).value_or(0)))) : "";
}

/// It is judged while it is written, so that a long one opens from its history chunks, with no second pass.
Result<File> traceOfSnapshot(const Snapshot& snapshot, const std::string& title, const ImportProgress& progress) {
    LS_ASSIGN(const auto writer, TraceWriter::createScratch());
    RuleSet rules;
    EventRelay toWriter([&](const Event& event) { writer->append(event); });
    const auto take = [&](const Event& event) {
        rules.apply(event);
        toWriter.push(event);
    };
    LS_TRY(importSnapshot(snapshot, title, take, progress));
    toWriter.drain();
    LS_TRY(writer->finish(rules.verdict()));
    return writer->reopen();
}

}  // namespace

bool looksLikeSnapshot(const std::filesystem::path& path) {
    const std::string head = headOfFile(path);
    const auto holds = [&](std::string_view key) { return head.find(key) != std::string::npos; };
    constexpr std::string_view keys[] = {"segments", "device_traces", "total_size", "allocator_settings"};
    std::error_code ignored;
    if (path.extension() == ".pickle") return std::filesystem::is_regular_file(path, ignored);
    const bool named = path.filename().string().find("snapshot") != std::string::npos;
    return head.starts_with('\x80') && head.size() > 1 && head[1] >= 2 && head[1] <= 5 &&
           (named || std::ranges::any_of(keys, holds));
}

Result<TraceReader> openTraceOrSnapshot(const std::filesystem::path& path, const ImportProgress& progress) {
    if (looksLikeTrace(path) || !(looksLikeSnapshot(path) || headOfFile(path).starts_with('\x80')))
        return TraceReader::open(path);
    const auto half = [&](double from) -> ImportProgress {
        return [&progress, from](double fraction) { return !progress || progress(from + fraction / 2); };
    };
    LS_ASSIGN(const File file, File::openForReading(path));
    LS_ASSIGN(const Snapshot snapshot, readSnapshot(file, half(0)));
    LS_ASSIGN(File trace, traceOfSnapshot(snapshot, path.filename(), half(0.5)));
    return TraceReader::open(std::move(trace));
}

}  // namespace loaderscope::inline sources
