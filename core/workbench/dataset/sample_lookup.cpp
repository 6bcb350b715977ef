#include "core/workbench/dataset/sample_lookup.h"

#include "core/base/units.h"

#include <charconv>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

/// Digits, with any of the marks that the window itself prints around an index.
std::optional<std::uint64_t> indexIn(std::string text) {
    if (text.starts_with('#')) text.erase(0, 1);
    std::erase(text, ',');
    std::uint64_t index = 0;
    const std::from_chars_result parsed = std::from_chars(text.data(), text.data() + text.size(), index);
    const bool whole = parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
    return whole && index < UINT64_MAX ? std::optional(index) : std::nullopt;
}

Result<std::uint64_t> findSample(const Dataset& dataset, const std::string& text, const std::stop_token& stop) {
    const std::optional<std::uint64_t> index = indexIn(text);
    const auto indexExists = [&] { return index && dataset.waitForIndex(*index + 1, stop).samples > *index; };
    // "000123" is how keys look, and nobody writes an index so.
    const bool keyFirst = text.size() > 1 && text.starts_with('0');
    if (!keyFirst && indexExists()) return *index;
    const bool hasKeys =
        dataset.waitForIndex(1, stop).samples > 0 && !dataset.locate(0).value_or(SampleOrigin{}).key.empty();
    if (const std::optional<std::uint64_t> found = hasKeys ? dataset.findKey(text, stop) : std::nullopt) return *found;
    if (indexExists()) return *index;

    const std::uint64_t count = dataset.progress().samples;
    if (count == 0) return fail({.cause = "the dataset has no samples"});
    if (index)
        return fail({.cause = fmt::format("there is no sample {}: the last is {}", formatCount(*index),
                                          formatCount(count - 1))});
    if (!hasKeys)
        return fail({.cause = "these samples have no keys: enter an index, or use the filter to search a field"});
    return fail({.cause = fmt::format("no sample has the key \"{}\": keys look like \"{}\"", text,
                                      dataset.locate(0).value_or(SampleOrigin{}).key)});
}

}  // namespace

SampleLookup::SampleLookup(std::shared_ptr<const Dataset> dataset, std::string indexOrKey)
    : text_(std::move(indexOrKey)), thread_([this, dataset = std::move(dataset)](const std::stop_token& stop) {
          Result<std::uint64_t> found = findSample(*dataset, text_, stop);
          const std::lock_guard lock(mutex_);
          outcome_ = std::move(found);
      }) {}

std::optional<Result<std::uint64_t>> SampleLookup::outcome() const {
    const std::lock_guard lock(mutex_);
    return outcome_;
}

}  // namespace loaderscope::inline workbench
