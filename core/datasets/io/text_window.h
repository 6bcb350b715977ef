#pragma once

#include "core/datasets/io/stored_file.h"

namespace loaderscope::inline datasets {

/// The part of a text that is being looked at, which moves forwards only.
class TextWindow {
public:
    explicit TextWindow(const StoredFile& file) : input_(file) {}

    std::string_view text() const { return std::string_view(buffer_).substr(passed_); }
    std::uint64_t position() const { return start_ + passed_; }
    /// How much of the file it has taken to get there.
    std::uint64_t consumedBytes() const { return input_.consumedBytes(position()); }
    /// Whether there is no more to be had, for whatever reason.
    bool isLast() const { return isLast_; }
    bool reachesEnd() const { return isLast_ && !failure_; }
    const std::optional<Error>& failure() const { return failure_; }

    void pass(std::size_t bytes) { passed_ += bytes; }

    void extendTo(std::size_t bytes) {
        buffer_.erase(0, passed_);
        start_ += std::exchange(passed_, 0);
        while (buffer_.size() < bytes && !isLast_) {
            const std::size_t held = buffer_.size();
            buffer_.resize(std::min(bytes, std::max(2 * held, 64 * KiB)));
            auto added = input_.readAt(start_ + held, std::as_writable_bytes(std::span(buffer_)).subspan(held));
            buffer_.resize(held + added.value_or(0));
            isLast_ = buffer_.size() == held;
            if (!added) failure_ = std::move(added.error());
        }
    }

private:
    StoredFile::Pass input_;
    std::string buffer_;
    std::uint64_t start_ = 0;
    std::size_t passed_ = 0;
    bool isLast_ = false;
    std::optional<Error> failure_;
};

}  // namespace loaderscope::inline datasets
