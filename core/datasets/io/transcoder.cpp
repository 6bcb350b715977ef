#include "core/base/units.h"
#include "core/datasets/io/inflater.h"

#include <cerrno>
#include <fmt/format.h>
#include <iconv.h>

namespace loaderscope::inline datasets {
namespace {

class Transcoder final : public PiecewiseInflater {
public:
    Transcoder(ReadAt input, iconv_t converter, std::string encoding)
        : input_(std::move(input)), converter_(converter), encoding_(std::move(encoding)) {}
    ~Transcoder() override { ::iconv_close(converter_); }

    std::uint64_t consumedBytes() const override { return fetchedBytes_ - stored_.size(); }

private:
    static constexpr std::size_t pieceBytes = 32 * KiB;

    Result<bool> produce(Bytes& text) override {
        const std::size_t held = stored_.size();
        stored_.resize(std::max(held, pieceBytes));
        LS_ASSIGN(const std::size_t added,
                  input_(fetchedBytes_, std::as_writable_bytes(std::span(stored_)).subspan(held)));
        fetchedBytes_ += added;
        stored_.resize(held + added);
        text.resize(2 * pieceBytes);
        char* from = stored_.data();
        char* to = reinterpret_cast<char*>(text.data());
        std::size_t left = stored_.size();
        std::size_t room = text.size();
        // With no input, the call gives a character that the converter was still holding back.
        ::iconv(converter_, stored_.empty() ? nullptr : &from, &left, &to, &room);
        const bool hasMoved = left < stored_.size() || room < text.size();
        text.resize(text.size() - room);
        stored_.erase(0, stored_.size() - left);
        if (hasMoved || (added > 0 && errno == EINVAL)) return true;
        if (stored_.empty()) return false;
        return fail({.cause = fmt::format("the text is not {} at its byte {}", encoding_, formatCount(consumedBytes())),
                     .fix = "give --encoding the name of the encoding that it was saved in",
                     .kind = ErrorKind::Damaged});
    }

    ReadAt input_;
    iconv_t converter_;
    std::string encoding_;
    std::string stored_;
    std::uint64_t fetchedBytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<Inflater>> makeTranscoder(ReadAt input, const std::string& encoding) {
    iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        return fail({.cause = fmt::format("there is no encoding named \"{}\"", encoding),
                     .fix = "give --encoding one that `iconv --list` has, such as windows-1252 or utf-16"});
    }
    return std::make_unique<Transcoder>(std::move(input), converter, encoding);
}

}  // namespace loaderscope::inline datasets
