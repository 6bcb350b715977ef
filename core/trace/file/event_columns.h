#pragma once

#include "core/trace/events/event.h"

#include <memory>

/// Codes events so that one training step gives the same bytes as the step before, which a compressor then stores as
/// one match. What cannot repeat, such as times and the samples' indices, goes into columns of its own, where it breaks
/// no match. docs/contributing/trace-format.md has the layout.
///
/// Both sides remember the earlier events, so stretches must be decoded in the order in which they were encoded.
namespace loaderscope::inline trace {

class ColumnEncoder {
public:
    ColumnEncoder();
    ColumnEncoder(ColumnEncoder&& other) noexcept;
    ColumnEncoder& operator=(ColumnEncoder&& other) noexcept;
    ~ColumnEncoder();

    void add(const Event& event);
    /// Both are of the events since the last take(). The size is a close estimate.
    std::uint32_t count() const;
    std::size_t sizeBytes() const;
    /// Those events, in parts that follow one another, and are unlike enough to be compressed apart.
    std::vector<std::string> take();

private:
    class Coder;
    std::unique_ptr<Coder> coder_;
};

class ColumnDecoder {
public:
    ColumnDecoder();
    ~ColumnDecoder();

    /// Takes the parts of one take(), joined, which must outlive their events' decoding. False if they are malformed.
    bool begin(std::string_view stretch);
    bool isAtEnd() const;
    /// False if the stretch is malformed, or has no more.
    bool next(Event& event);

private:
    class Coder;
    std::unique_ptr<Coder> coder_;
};

}  // namespace loaderscope::inline trace
