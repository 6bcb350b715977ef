#include "core/datasets/check/declared_media.h"

#include "core/base/units.h"
#include "core/datasets/opening/foreign_files.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {

DeclaredMedia::DeclaredMedia(const Dataset& dataset, const std::stop_token& stop) : declared_(dataset.info().declared) {
    constexpr std::uint64_t mostSamples = 64;
    constexpr std::uint64_t mostBytes = 64 * MiB;
    const std::uint64_t samples = std::min(dataset.waitForIndex(mostSamples, stop).samples, mostSamples);
    std::map<std::pair<std::string, Medium>, std::int64_t> leads;  // Of that medium over other values.
    for (std::uint64_t index = 0, bytes = 0; index < samples && bytes < mostBytes && !stop.stop_requested(); ++index) {
        for (const Field& field : dataset.read(index).value_or(Sample{}).fields) {
            bytes += field.data.size();
            if (field.dtype != DType::Bytes) continue;
            for (const Medium medium : {Medium::Picture, Medium::Sound}) {
                std::int64_t& lead = leads[{columnOfField(field.name), medium}];
                for (std::size_t at = 0; at < field.ends.size(); ++at)
                    lead += mediumOfContent(field.stringAt(at)) == medium ? 1 : -1;
            }
        }
    }
    for (const auto& [column, lead] : leads) {
        if (lead > 0) declared_.media.insert(column);
    }
}

std::optional<Medium> DeclaredMedia::mediumDeclaredFor(const Field& field, ByteSpan value) const {
    if (auto named = declared_.areNamedByEnding ? mediumOfName("." + field.name) : std::nullopt) return named;
    // Writers that have no nulls leave a value empty instead.
    if (value.empty() || declared_.media.empty()) return std::nullopt;
    const auto found = declared_.media.find(columnOfField(field.name));
    return found == declared_.media.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Error> DeclaredMedia::faultOf(const Field& field, ByteSpan value) const {
    const std::optional<Medium> medium = mediumDeclaredFor(field, value);
    const ByteSpan head = value.first(std::min<std::size_t>(value.size(), 4 * KiB));
    if (!medium || mediumOfContent(value) == medium || isUndecodedMedia(head)) return std::nullopt;
    Error fault = explainPlaceholder(head).value_or(Error{.cause = fmt::format("it starts like no {}", nameOf(*medium)),
                                                          .fix = "replace it, or remove the sample",
                                                          .kind = ErrorKind::Damaged});
    fault.cause = fmt::format("{} should hold {}, but {}", field.name, oneOf(*medium), fault.cause);
    return fault;
}

std::string DeclaredMedia::key() const {
    std::string key;
    for (const auto& [column, medium] : declared_.media) key += fmt::format("/{:?}{}", column, nameOf(medium));
    return key;
}

}  // namespace loaderscope::inline datasets
