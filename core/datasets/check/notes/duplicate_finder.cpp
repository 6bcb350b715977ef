#include "core/datasets/check/notes/duplicate_finder.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>
#include <xxhash.h>

namespace loaderscope::inline datasets {
namespace {

std::uint64_t hashOfField(const Field& field) {
    auto hash = static_cast<std::uint64_t>(field.dtype);
    for (const ByteSpan part : {asBytes(field.name), std::as_bytes(std::span(field.shape)),
                                std::as_bytes(std::span(field.ends)), ByteSpan(field.data)})
        hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
    return hash;
}

bool isOneNumber(const Field& field) {
    return isNumeric(field.dtype) && field.data.size() <= elementBytes(field.dtype);
}

}  // namespace

std::optional<SampleHash> hashOf(const Sample& sample) {
    if (sample.fields.empty() || (sample.fields.size() == 1 && isOneNumber(sample.fields.front()))) return std::nullopt;
    SampleHash hashed{.sample = sample.index};
    for (const Field& field : sample.fields) hashed.hash += hashOfField(field);
    return hashed;
}

void DuplicateFinder::add(SampleHash hashed) {
    if (hashed.hash > highestFollowed_) return;
    hashes_.push_back(hashed);
    // The slack keeps sorts far apart.
    if (hashes_.size() <= mostHashes_ + mostHashes_ / 4) return;
    removeRepeats();
    while (hashes_.size() > mostHashes_ && highestFollowed_ > 0) {
        highestFollowed_ /= 2;
        while (!hashes_.empty() && hashes_.back().hash > highestFollowed_) hashes_.pop_back();
    }
}

std::optional<CheckNote> DuplicateFinder::finish() {
    removeRepeats();
    if (repeats_.count() == 0) return std::nullopt;
    std::string message = repeats_.count() == 1
                              ? fmt::format("{} is identical to sample {}", repeats_.describe(), originalOfFirst_)
                              : fmt::format("{} are identical to earlier ones, the first to sample {}",
                                            repeats_.describe(), originalOfFirst_);
    if (shareCompared() < 1) message += ", and there may be more";
    return CheckNote{.kind = "duplicates",
                     .message = std::move(message),
                     .fix = "remove the repeats, unless they are meant to weigh more",
                     .count = repeats_.count(),
                     .samples = repeats_.lowest()};
}

double DuplicateFinder::shareCompared() const {
    return static_cast<double>(highestFollowed_) / 0x1p64;
}

void DuplicateFinder::removeRepeats() {
    std::sort(hashes_.begin(), hashes_.end(), [](const SampleHash& left, const SampleHash& right) {
        return left.hash != right.hash ? left.hash < right.hash : left.sample < right.sample;
    });
    std::size_t kept = 0;
    for (const SampleHash next : hashes_) {
        if (kept == 0 || hashes_[kept - 1].hash != next.hash) {
            hashes_[kept++] = next;
            continue;
        }
        repeats_.add(next.sample);
        if (repeats_.lowest().front() == next.sample) originalOfFirst_ = hashes_[kept - 1].sample;
    }
    hashes_.resize(kept);
}

}  // namespace loaderscope::inline datasets
